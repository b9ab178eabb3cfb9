import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { messageOf, refuse } from '../core/errors.ts';
import { serverJobs } from '../operations/jobs.ts';
import { startJobs } from '../runtime/jobs.ts';
import type { Services } from '../runtime/services.ts';
import { requireCurrentSchema } from '../runtime/setup.ts';
import { createApp } from './app.ts';

const SHUTDOWN_GRACE_MS = 2000;
const MAX_CONNECTIONS = 10_000;
/** A search's text is in the URL. It has up to 10,000 characters, and each takes up to twelve bytes there. */
const MAX_HEADER_BYTES = 128 * 1024;

interface ServerOptions {
  host: string;
  port: number;
  /** How long a request may take to arrive, with its body. The answer may take longer. */
  arrivalMs?: number;
}

interface RunningServer {
  url: string;
  stop(): Promise<void>;
}

export async function startServer(
  services: Services,
  { host, port, arrivalMs = 30_000 }: ServerOptions,
): Promise<RunningServer> {
  // Start even if Postgres is down or unmigrated, and tell each caller. Refuse a newer schema: waiting cannot fix it.
  await requireCurrentSchema(services).catch((error) => error.code === 'invalid' && Promise.reject(error));
  const server = createServer(
    {
      maxHeaderSize: MAX_HEADER_BYTES,
      requestTimeout: arrivalMs,
      headersTimeout: arrivalMs,
      connectionsCheckingInterval: Math.ceil(arrivalMs / 10),
      // A caller whose machine has vanished then counts as having hung up.
      keepAlive: true,
      keepAliveInitialDelay: 15_000,
    },
    getRequestListener(createApp(services).fetch),
  );
  server.maxConnections = MAX_CONNECTIONS;
  await once(server.listen(port, host), 'listening').catch((error) =>
    refuse(
      'invalid',
      `Cannot serve on ${host}:${port} (${messageOf(error)}). Free that port, or choose another with --port.`,
    ),
  );
  const url = `http://${host.includes(':') ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`;
  // For the links in tasks and alerts. The port may be known only now.
  services.settings.dashboardUrl ??= url.replace(/0\.0\.0\.0|\[::\]/, '127.0.0.1');
  const stopJobs = startJobs(services, serverJobs(services));
  return {
    url,
    async stop() {
      // A caller who is cut off while waiting for a verdict loses nothing: a retry returns the verdict.
      const forceClose = setTimeout(() => server.closeAllConnections(), SHUTDOWN_GRACE_MS);
      await Promise.all([once(server.close(), 'close'), stopJobs()]);
      clearTimeout(forceClose);
    },
  };
}
