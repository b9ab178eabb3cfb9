import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import getPort from 'get-port';
import { messageOf, refuse } from '../../core/errors.ts';

export const LOOPBACK = '127.0.0.1';

/** Below the ephemeral range, where an outgoing connection could take our port before we bind it. */
const PORT_RANGE = [15_000, 32_000] as const;

const FLAGS = { api: '--port', postgres: '--postgres-port', temporal: '--temporal-port', ui: '--ui-port' };

type PortName = keyof typeof FLAGS;

/** A port that is left out can be any free port. */
export type WantedPorts = Partial<Record<PortName, number | undefined>>;

export async function choosePort(name: PortName, wanted: WantedPorts): Promise<number> {
  const port = wanted[name];
  if (!port) return getPort({ host: LOOPBACK, port: Array.from({ length: 20 }, () => randomInt(...PORT_RANGE)) });
  const probe = createServer();
  try {
    await once(probe.listen(port, LOOPBACK), 'listening');
  } catch (error) {
    const cause =
      (error as NodeJS.ErrnoException).code === 'EADDRINUSE' ? 'is in use' : `cannot be used (${messageOf(error)})`;
    refuse(
      'invalid',
      `Port ${port} ${cause}. Stop what is using it, choose another with ${FLAGS[name]}, or add --random-ports (npm start -- --random-ports).`,
    );
  }
  await once(probe.close(), 'close');
  return port;
}
