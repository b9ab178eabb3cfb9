import { readdir } from 'node:fs/promises';
import type pg from 'pg';
import { packagePath } from '../core/package.ts';
import { PostgresClient } from './connection.ts';
import { ALLOW_PAUSES, BEGIN, FIND_PGVECTOR, type Queryable } from './database.ts';
import { NOTE_PUBLISHED, REFUSE_NEWLY_PUBLISHED } from './publications.ts';

const MIGRATIONS = packagePath('schema');

/** Replaces node-pg-migrate's session-level lock: behind a pooler, a session may still hold that lock from 0.2.0. */
const LOCK = `select pg_advisory_xact_lock(hashtextextended('countersign.migrations', 0))`;

/** The reader of `dev` gets every new table by default privileges, and criteria must not read the ledger's claim ids. */
export const HIDE_LEDGER_FROM_READERS = `do $$
declare
  statement text;
begin
  for statement in
    select distinct format('revoke all on %s from %I', c.oid::regclass, rolname)
    from pg_catalog.pg_class c, aclexplode(relacl) join pg_catalog.pg_roles r on r.oid = grantee
    where relnamespace = to_regnamespace('countersign') and starts_with(rolname, 'countersign_reader_')
      and grantee <> relowner and relname not in ('agent_tasks', 'agent_task_verifications', 'health')
  loop
    execute statement;
  end loop;
end $$;`;

export interface MigrationState {
  applied: string[];
  pending: string[];
  unknown: string[];
}

/** Applies the migrations that are new to this database, in one transaction, and returns their names. */
export async function migrate(databaseUrl: string): Promise<string[]> {
  const { runner } = await import('node-pg-migrate');
  const client = new PostgresClient({ connectionString: databaseUrl, connectionTimeoutMillis: 10_000 });
  client.on('error', () => {});
  await client.connect();
  try {
    await client.query(`${BEGIN}; ${ALLOW_PAUSES}; ${LOCK}; ${FIND_PGVECTOR}; ${NOTE_PUBLISHED}`);
    // The runner's own "begin" does nothing inside this transaction, and its "commit" is put off until the checks below.
    const query = (sql: string, values?: unknown[]): Promise<unknown> =>
      /^commit;?$/i.test(sql) ? Promise.resolve({ rows: [] }) : client.query(withReplicaIdentity(sql), values);
    const applied = await runner({
      dbClient: { query } as pg.ClientBase,
      dir: MIGRATIONS,
      direction: 'up',
      migrationsSchema: 'countersign',
      migrationsTable: 'migrations',
      createMigrationsSchema: true,
      singleTransaction: true,
      noLock: true,
      log: () => {},
    });
    await client.query(
      applied.length > 0 ? `${REFUSE_NEWLY_PUBLISHED} ${HIDE_LEDGER_FROM_READERS} commit` : 'rollback',
    );
    return applied.map(({ name }) => name);
  } finally {
    await client.end();
  }
}

/** Released migrations recount before `counters` has a replica identity, and under a publication that delete would fail. */
function withReplicaIdentity(sql: string): string {
  return sql.replace(
    /^select countersign\.recount\(\);/gm,
    'alter table countersign.counters replica identity full; $&',
  );
}

export async function compareMigrations(db: Queryable): Promise<MigrationState> {
  const ours = (await readdir(MIGRATIONS)).map((file) => file.replace(/\.sql$/, ''));
  const isSetUp = (await db.query(`select to_regclass('countersign.migrations') as found`)).rows[0].found !== null;
  const { rows } = isSetUp ? await db.query<{ name: string }>('select name from countersign.migrations') : { rows: [] };
  const applied = rows.map(({ name }) => name);
  return {
    applied,
    pending: ours.filter((name) => !applied.includes(name)),
    unknown: applied.filter((name) => !ours.includes(name)),
  };
}

/** Whether the tasks table exists with no migration recorded, as after a restore that stopped before the rows. */
export async function lacksMigrationRecords(db: Queryable): Promise<boolean> {
  const { rows } = await db.query(`select to_regclass('countersign.tasks') as found`);
  // Read the migrations second: a concurrent migrate may commit the table and its records at any moment.
  return rows[0].found !== null && (await compareMigrations(db)).applied.length === 0;
}
