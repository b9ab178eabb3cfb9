// What `migrate` asks of a ledger of any version.
import type { Timestamp } from '../core/time.ts';
import type { Queryable } from './database.ts';

/** The version that `migrate` last finished for. Null for a ledger of 0.3.0 or earlier. */
export async function installedVersion(db: Queryable): Promise<string | null> {
  const table = await db.query(`select to_regclass('countersign.installation') as found`);
  if (table.rows[0].found === null) return null;
  const { rows } = await db.query<{ version: string }>('select version from countersign.installation');
  return rows[0]?.version ?? null;
}

export async function saveInstalledVersion(db: Queryable, version: string): Promise<void> {
  await db.query(
    'insert into countersign.installation (version) values ($1) on conflict (only_row) do update set version = $1',
    [version],
  );
}

export async function lastWorkerHeartbeat(db: Queryable): Promise<{ at: Timestamp; age_ms: number } | undefined> {
  const { rows } = await db.query(
    `select seen_at as at, extract(epoch from now() - seen_at)::float8 * 1000 as age_ms
     from countersign.workers order by seen_at desc limit 1`,
  );
  return rows[0];
}
