import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { LOOPBACK } from '../../cli/dev/ports.ts';

/**
 * - `cut`: open connections are reset, and so are new ones.
 * - `stall`: nothing gets through, and all of it arrives late.
 * - `silence`: nothing gets through, and those connections stay silent for good. Neither end is told, even if the other closes.
 */
export type Outage = 'cut' | 'stall' | 'silence';

export interface Link {
  port: number;
  /** Starts an outage, and returns the function that ends it. */
  interrupt(outage: Outage): () => void;
  close(): void;
}

/** A TCP proxy on loopback, in front of one of the run's own ports. */
export async function startLink(targetPort: number): Promise<Link> {
  /** Each socket that is forwarded, with the socket that it is forwarded to. */
  const peers = new Map<Socket, Socket>();
  const sockets = new Set<Socket>();
  let current: Outage | undefined;

  function apply(outage: Outage, socket: Socket): void {
    if (outage === 'cut') socket.destroy();
    else socket.unpipe();
    if (outage !== 'silence') return;
    peers.delete(socket);
    socket.resume();
  }

  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ port: targetPort, host: LOOPBACK, noDelay: true });
    for (const [from, to] of [
      [near, far],
      [far, near],
    ] as const) {
      sockets.add(from);
      peers.set(from, to);
      from
        .on('error', () => {})
        .on('close', () => {
          sockets.delete(from);
          if (peers.delete(from)) to.destroySoon();
        });
      from.pipe(to);
      if (current) apply(current, from);
    }
  });
  await once(server.listen(0, LOOPBACK).unref(), 'listening');

  return {
    port: (server.address() as AddressInfo).port,
    interrupt(outage) {
      current = outage;
      for (const socket of peers.keys()) apply(outage, socket);
      return () => {
        current = undefined;
        if (outage === 'stall') for (const [from, to] of peers) from.pipe(to);
      };
    },
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
