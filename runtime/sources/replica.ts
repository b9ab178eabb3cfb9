import { setTimeout as sleep } from 'node:timers/promises';
import type { SourceFailure } from '../../criteria/sql/sources.ts';
import type { Queryable } from '../../store/database.ts';

const POLL_MS = 50;

/** Excludes Aurora readers: they share the writer's storage and lack the functions that report replay progress. */
export const IS_REPLICA = `pg_catalog.pg_is_in_recovery() and pg_catalog.to_regproc('aurora_version') is null`;

/** Waits until a replica has replayed the WAL that it has received so far. WAL still in transit cannot be detected. */
export async function awaitReplay(client: Queryable, timeoutMs: number): Promise<SourceFailure | undefined> {
  const giveUpAt = performance.now() + timeoutMs;
  let target: string | null = null;
  for (;;) {
    const { rows }: { rows: { received: string | null; streams: boolean; replayed: boolean | null }[] } =
      await client.query(
        `select received, exists (select from pg_stat_wal_receiver) as streams, pg_last_wal_replay_lsn() >= received as replayed
         from coalesce($1::pg_lsn, pg_last_wal_receive_lsn()) received`,
        [target],
      );
    const [{ received, streams, replayed }] = rows as [(typeof rows)[number]];
    if (streams && replayed) return undefined;
    if (performance.now() > giveUpAt) {
      const state = streams ? 'is behind its primary' : 'is not connected to its primary';
      const message = `the source is a replica that ${state}, so it may lack the latest changes. Let it catch up, or point the source at the primary`;
      return { problem: 'unreachable', message };
    }
    target = streams ? received : null;
    await sleep(POLL_MS);
  }
}
