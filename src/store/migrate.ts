import { fileURLToPath } from 'node:url';
import { runner } from 'node-pg-migrate';

// The same path from src/store and from dist/store.
const MIGRATIONS = fileURLToPath(new URL('../../src/schema', import.meta.url));

/** Applies the migrations that are new to this database, in one transaction, and returns their names. */
export async function migrate(databaseUrl: string): Promise<string[]> {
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
