import { readdir } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import type { Queryable } from './database.ts';

// The same path from src/store and from dist/store.
const MIGRATIONS = fileURLToPath(new URL('../../src/schema', import.meta.url));

/** Applies the migrations that are new to this database, in one transaction, and returns their names. */
export async function migrate(databaseUrl: string): Promise<string[]> {
  const { runner } = await import('node-pg-migrate');
  const applied = await runner({
    databaseUrl: { connectionString: databaseUrl, connectionTimeoutMillis: 10_000 },
    dir: MIGRATIONS,
    direction: 'up',
    migrationsSchema: 'countersign',
    migrationsTable: 'migrations',
    createMigrationsSchema: true,
    singleTransaction: true,
    advisoryLockMode: 'wait',
    log: () => {},
  });
  return applied.map(({ name }) => name);
}

export async function compareMigrations(db: Queryable): Promise<{ pending: string[]; unknown: string[] }> {
  const ours = (await readdir(MIGRATIONS)).map((file) => file.replace(/\.sql$/, ''));
  const isSetUp = (await db.query(`select to_regclass('countersign.migrations') as found`)).rows[0].found !== null;
  const { rows } = isSetUp ? await db.query<{ name: string }>('select name from countersign.migrations') : { rows: [] };
  const applied = rows.map(({ name }) => name);
  return {
    pending: ours.filter((name) => !applied.includes(name)),
    unknown: applied.filter((name) => !ours.includes(name)),
  };
}
