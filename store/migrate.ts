// The schema has two parts. Tables, indexes and data change by the numbered files in schema/, each applied once.
// Functions, views and triggers stand in schema/current/, which is applied after those whenever it has changed.
import { createHash } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type pg from 'pg';
import { packagePath } from '../core/package.ts';
import { PostgresClient } from './connection.ts';
import { ALLOW_PAUSES, BEGIN, FIND_PGVECTOR, type Queryable } from './database.ts';
import { NOTE_PUBLISHED, REFUSE_NEWLY_PUBLISHED } from './publications.ts';

const MIGRATIONS = packagePath('schema');
const DEFINITIONS = join(MIGRATIONS, 'current');

/** How schema/current/ is listed among the pending or applied migrations. */
export const DEFINITIONS_NAME = "this version's functions and views";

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
      /^commit;?$/i.test(sql) ? Promise.resolve({ rows: [] }) : client.query(forReplication(sql), values);
    const numbered = await runner({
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
    const applied = numbered.map(({ name }) => name);
    // A numbered migration may have dropped a function or a trigger together with its table.
    if (applied.length > 0 || !(await hasCurrentDefinitions(client))) {
      await applyDefinitions(client);
      applied.push(DEFINITIONS_NAME);
    }
    await client.query(
      applied.length > 0 ? `${REFUSE_NEWLY_PUBLISHED} ${HIDE_LEDGER_FROM_READERS} commit` : 'rollback',
    );
    return applied;
  } finally {
    await client.end();
  }
}

/**
 * Released migrations never change, but two of their statements fail under logical replication. One recounts before
 * `counters` has a replica identity. The other updates `alerts`, which a subscriber no longer has; 0033 does its work.
 */
function forReplication(sql: string): string {
  return sql
    .replace(/^select countersign\.recount\(\);/gm, 'alter table countersign.counters replica identity full; $&')
    .replace(/^update countersign\.alerts a set task_id[^;]*;/m, '');
}

/** The files of schema/current/, in the order of their names. */
export async function readDefinitions(): Promise<{ sql: string; sha256: string }> {
  const files = await Promise.all(
    (await listSql(DEFINITIONS)).map((file) => readFile(join(DEFINITIONS, file), 'utf8')),
  );
  const sql = files.join('\n');
  return { sql, sha256: createHash('sha256').update(sql).digest('hex') };
}

/** Each definition says "create or replace", which keeps users' grants and whatever they have built on the object. */
async function applyDefinitions(tx: Queryable): Promise<void> {
  const { sql, sha256 } = await readDefinitions();
  // The files' "revoke" is meant for a new function. It must not undo a user's grant to public.
  const open = await tx.query<{ oid: number }>(
    `select oid from pg_proc where pronamespace = 'countersign'::regnamespace and has_function_privilege('public', oid, 'execute')`,
  );
  await tx.query(sql);
  const closed = await tx.query<{ name: string }>(
    `select oid::regprocedure::text as name from pg_proc where oid = any ($1) and not has_function_privilege('public', oid, 'execute')`,
    [open.rows.map(({ oid }) => oid)],
  );
  for (const { name } of closed.rows) await tx.query(`grant execute on function ${name} to public`);
  await tx.query(
    'insert into countersign.definitions (sha256) values ($1) on conflict (only_row) do update set sha256 = $1',
    [sha256],
  );
}

async function hasCurrentDefinitions(db: Queryable): Promise<boolean> {
  const { rows } = await db.query<{ sha256: string }>('select sha256 from countersign.definitions');
  return rows[0]?.sha256 === (await readDefinitions()).sha256;
}

async function listSql(folder: string): Promise<string[]> {
  return (await readdir(folder)).filter((file) => file.endsWith('.sql')).sort();
}

export async function compareMigrations(db: Queryable): Promise<MigrationState> {
  const ours = (await listSql(MIGRATIONS)).map((file) => file.replace(/\.sql$/, ''));
  const isSetUp = (await db.query(`select to_regclass('countersign.migrations') as found`)).rows[0].found !== null;
  const { rows } = isSetUp ? await db.query<{ name: string }>('select name from countersign.migrations') : { rows: [] };
  const applied = rows.map(({ name }) => name);
  const pending = ours.filter((name) => !applied.includes(name));
  if (pending.length === 0 && !(await hasCurrentDefinitions(db))) pending.push(DEFINITIONS_NAME);
  return { applied, pending, unknown: applied.filter((name) => !ours.includes(name)) };
}

/** Whether the tasks table exists with no migration recorded, as after a restore that stopped before the rows. */
export async function lacksMigrationRecords(db: Queryable): Promise<boolean> {
  const { rows } = await db.query(`select to_regclass('countersign.tasks') as found`);
  // Read the migrations second: a concurrent migrate may commit the table and its records at any moment.
  return rows[0].found !== null && (await compareMigrations(db)).applied.length === 0;
}
