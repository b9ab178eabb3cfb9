import { once } from 'node:events';
import { createServer } from 'node:net';
import getPort from 'get-port';
import { messageOf, refuse } from '../../core/errors.ts';

export const LOOPBACK = '127.0.0.1';

const FLAGS = { api: '--port', postgres: '--postgres-port', temporal: '--temporal-port', ui: '--ui-port' };

export type PortName = keyof typeof FLAGS;

/** Any free port will do for one that is left out. */
export type WantedPorts = Partial<Record<PortName, number | undefined>>;

export async function choosePort(name: PortName, wanted: WantedPorts): Promise<number> {
  const port = wanted[name];
  if (!port) return getPort({ host: LOOPBACK });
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
