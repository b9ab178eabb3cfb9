import type { PoolClient } from 'pg';
import type { Logger } from 'pino';
import { messageOf } from '../../core/errors.ts';
import type { Sources } from '../../criteria/sql/sources.ts';
import { createPool, socketOf } from '../../store/database.ts';
import { LEDGER_SOURCE, SWEEP_CRITERIA } from '../../store/sweeps.ts';
import { runSandboxed } from './sandbox.ts';

export const SOURCE_VARIABLE_PREFIX = 'COUNTERSIGN_SOURCE_';

/** The variable that holds a source's URL. Names that differ only in letter case, or in - and _, are one source. */
export function sourceVariable(source: string): string {
  return SOURCE_VARIABLE_PREFIX + source.toUpperCase().replaceAll('-', '_');
}

/** The pool size per source. Other queries wait only if this many slow queries run at once. */
const CONNECTIONS = 40;

/** `sourceUrls` is keyed by the variables' names. Nothing connects until a query needs it. */
export function openSources(
  sourceUrls: Record<string, string>,
  ledgerUrl: string,
  log: Logger,
): Sources & { close(): Promise<void> } {
  const urls = { ...sourceUrls, [LEDGER_SOURCE]: ledgerUrl };
  const pools = new Map(
    Object.entries(urls).map(([name, url]) => [name, createPool({ connectionString: url, max: CONNECTIONS }, log)]),
  );
  const busy = new Set<PoolClient>();
  for (const pool of pools.values()) {
    pool.on('acquire', (client) => busy.add(client));
    pool.on('release', (_, client) => busy.delete(client));
  }
  return {
    async query(query) {
      const variable = sourceVariable(query.source);
      // The ledger's role can write, so it runs the criteria of a sweep and no other query.
      const ours = query.source === LEDGER_SOURCE && SWEEP_CRITERIA.some((criterion) => criterion.query === query.sql);
      const pool = pools.get(ours ? LEDGER_SOURCE : variable);
      if (!pool) {
        return { problem: 'misconfigured', message: `there is no source "${query.source}"; set ${variable} to add it` };
      }
      const option = rowSecurityOption(sourceUrls[variable]);
      if (option !== 'on' && option !== 'off') {
        return { problem: 'misconfigured', message: `row_security in ${variable} has to be "on" or "off"` };
      }
      return pool.connect().then(
        (client) => runSandboxed(client, { ...query, ours, seesPart: option === 'on' }),
        (error) => ({ problem: 'unreachable', message: `cannot reach source "${query.source}": ${messageOf(error)}` }),
      );
    },
    async close() {
      const ending = [...pools.values()].map((pool) => pool.end());
      // `pool.end()` waits for running queries, and a criterion's timeout can be an hour.
      for (const client of busy) socketOf(client).destroy();
      await Promise.all(ending);
    },
  };
}

/** With `row_security=on` in its URL, a source's role is meant to see only what the policies show it. */
export function rowSecurityOption(url = ''): string {
  return new URLSearchParams(url.split('?')[1]).get('row_security') ?? 'off';
}

/** The tables that a source's own role may change, which should be none. */
export const WRITABLE_TABLES = `
  select oid::regclass::text from pg_class
  where relkind in ('r', 'p') and has_table_privilege(oid, 'insert, update, delete, truncate')`;
