// The first process inside bubblewrap, and the worker's end of its two channels.
import type { ChildProcess } from 'node:child_process';
import type { Server } from 'node:net';
import type { Readable } from 'node:stream';
import type { Layout, Supervision } from './confinement.ts';
import type { Endpoint } from './destinations.ts';
import type { Gateway } from './gateway.ts';

/** A port inside the sandbox, and where its connections go. The proxy has no endpoint. */
export interface Port {
  address: string;
  port: number;
  endpoint?: Endpoint;
}

/**
 * Opens ports in the new network and hands them to the worker, which accepts their connections from outside. Then it
 * runs the command, and names the signal that ends it: bubblewrap alone reports a crash as an ordinary exit code.
 * Descriptor 6 takes the reports of the script's probes.
 */
const SUPERVISOR = `
process.title = 'countersign';
const opened = JSON.parse(process.argv[1]).map(([host, port], index) => new Promise((done) => {
  const server = require('node:net').createServer().on('error', done);
  server.listen(port, host, () => process.send(index, server, () => done(server.close())));
}));
Promise.all(opened).then(() => process.send('ready'));
process.once('message', ({ command: [program, ...args], env }) => {
  process.disconnect();
  require('node:child_process').spawn(program, args, { env, stdio: [0, 1, 2, 'ignore', 'ignore', 'ignore', 6], detached: true })
    .on('error', () => process.exit(127))
    .on('exit', (code, signal) => {
      if (signal) require('node:fs').writeSync(5, signal);
      process.exit(code ?? 1);
    });
});`;

export function supervisorCommand(ports: Port[]): string[] {
  return [process.execPath, '--eval', SUPERVISOR, JSON.stringify(ports.map(({ address, port }) => [address, port]))];
}

/** The IPC channel is closed before the agent's code starts, since a malformed message would end the worker. */
export function supervise(
  child: ChildProcess,
  order: Pick<Layout, 'command' | 'env'>,
  ports: Port[],
  gateway: Gateway,
): Supervision {
  const state: Supervision = { hasStarted: false, signal: null };
  child.on('message', (index, listener) => {
    if (listener) return gateway.serve(listener as Server, ports[index as number]?.endpoint);
    state.hasStarted = true;
    child.send(order, () => child.connected && child.disconnect());
  });
  (child.stdio.at(5) as Readable).setEncoding('utf8').on('data', (name: string) => {
    state.signal = /^SIG\w{1,8}$/.test(name) ? name : null;
  });
  return state;
}
