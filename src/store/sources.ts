import type { PoolClient } from 'pg';
import type { Logger } from 'pino';
import { messageOf } from '../core/errors.ts';
import type { Sources } from '../core/sources.ts';
import { createPool, socketOf } from './database.ts';
import { runSandboxed } from './sandbox.ts';

export const SOURCE_VARIABLE_PREFIX = 'COUNTERSIGN_SOURCE_';

/** `urls` is keyed by the variables' names. Nothing connects until a query needs it. */
export function openSources(urls: Record<string, string>, log: Logger): Sources & { close(): Promise<void> } {
  const pools = new Map(Object.entries(urls).map(([name, url]) => [name, createPool({ connectionString: url }, log)]));
  const busy = new Set<PoolClient>();
  for (const pool of pools.values()) {
    pool.on('acquire', (client) => busy.add(client));
    pool.on('release', (_, client) => busy.delete(client));
  }
  return {
    async query(query) {
      const variable = SOURCE_VARIABLE_PREFIX + query.source.toUpperCase().replaceAll('-', '_');
      const pool = pools.get(variable);
      if (!pool) {
        return { problem: 'misconfigured', message: `there is no source "${query.source}"; set ${variable} to add it` };
      }
      return pool.connect().then(
        (client) => runSandboxed(client, query),
        (error) => ({ problem: 'unreachable', message: `cannot reach source "${query.source}": ${messageOf(error)}` }),
      );
    },
    async close() {
      const ending = [...pools.values()].map((pool) => pool.end());
      // A pool waits for its queries, and a criterion's may be allowed an hour.
      for (const client of busy) socketOf(client).destroy();
      await Promise.all(ending);
    },
  };
}
