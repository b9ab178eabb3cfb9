import { refuse } from '../core/errors.ts';
import { listSome } from '../core/text.ts';
import { missingSchemaObjects, type PostgresFacts, readPostgresFacts } from '../store/catalog.ts';
import type { Queryable } from '../store/database.ts';
import { READ_ONLY_ADVICE } from './failures.ts';

const LOWEST_POSTGRES = 14;
/** The first with `hnsw.iterative_scan`. */
const LOWEST_PGVECTOR = '0.8';
const OBJECTS_SHOWN = 8;

export const RESTORE_ADVICE =
  'Finish the restore, or restore the backup again into a database with no schema "countersign".';

export async function requireWritable(db: Queryable): Promise<void> {
  const { is_standby, is_read_only } = await readPostgresFacts(db);
  if (!is_read_only) return;
  const why = is_standby ? 'this Postgres is a standby' : 'default_transaction_read_only is on';
  refuse('unavailable', `The ledger is read-only: ${why}. ${READ_ONLY_ADVICE}`);
}

/** Refuses a Postgres that is too old, or is set up in a way that Countersign cannot work with. */
export async function requireSuitablePostgres(db: Queryable): Promise<void> {
  const faults = faultsOf(await readPostgresFacts(db));
  if (faults.length > 0) refuse('unavailable', faults.join(' '));
}

function faultsOf({ major, encoding, pgvector, closed_schema, role, skips_triggers }: PostgresFacts): string[] {
  const needsPgvector = `Countersign needs pgvector ${LOWEST_PGVECTOR} or later`;
  return [
    major < LOWEST_POSTGRES && `Countersign needs Postgres ${LOWEST_POSTGRES} or later, and this is ${major}.`,
    encoding !== 'UTF8' &&
      `The database's encoding is ${encoding}, which cannot hold every result. Use one made with: create database … encoding 'UTF8' template template0.`,
    pgvector === null &&
      `${needsPgvector}. Install it, and have a superuser run "create extension vector" in this database.`,
    pgvector !== null &&
      pgvector.localeCompare(LOWEST_PGVECTOR, 'en', { numeric: true }) < 0 &&
      `${needsPgvector}, and this is ${pgvector}. Install a newer one, and run "alter extension vector update" if the database has it.`,
    closed_schema !== null &&
      `pgvector is in a schema that this role may not use. Run: grant usage on schema ${closed_schema} to ${role}.`,
    skips_triggers &&
      'session_replication_role is "replica", so the triggers that guard the ledger do not fire. Reset it for this role and database.',
  ].filter((fault) => fault !== false);
}

/** For a database that has every migration on record. Without a plain index the ledger is slow, and still right. */
export async function requireWholeSchema(db: Queryable, { indexes }: { indexes: boolean }): Promise<void> {
  const missing = (await missingSchemaObjects(db)).filter((name) => indexes || !name.startsWith('index '));
  if (missing.length === 0) return;
  refuse(
    'unavailable',
    `Countersign's schema is not whole. Missing or disabled: ${listSome(missing, OBJECTS_SHOWN)}. ${RESTORE_ADVICE}`,
  );
}
