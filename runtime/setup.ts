import { setTimeout as sleep } from 'node:timers/promises';
import type { Connection } from '@temporalio/client';
import { refuse } from '../core/errors.ts';
import { SEARCH_ATTRIBUTE_NAMES } from '../core/task/messages.ts';
import { listSome } from '../core/text.ts';
import { VERSION } from '../core/version.ts';
import { missingSchemaObjects, type PostgresFacts, readPostgresFacts } from '../store/catalog.ts';
import type { Queryable } from '../store/database.ts';
import { installedVersion } from '../store/installation.ts';
import { compareMigrations, lacksMigrationRecords, type MigrationState } from '../store/migrate.ts';
import { GRPC, grpcCode, READ_ONLY_ADVICE } from './failures.ts';
import type { Services } from './services.ts';

const KEYWORD = 2;
const REGISTRATION_WAIT_MS = 60_000;

const LOWEST_POSTGRES = 14;
/** The first version with `hnsw.iterative_scan`. */
const LOWEST_PGVECTOR = '0.8';
const OBJECTS_SHOWN = 8;

const RESTORE_ADVICE = 'Finish the restore, or restore the backup again into a database with no schema "countersign".';

/** The one check that keeps servers and workers of another version away from the ledger and its workflows. */
export async function requireCurrentSchema({ db }: Services, { indexes = false } = {}): Promise<void> {
  const { pending } = await readMigrations(db);
  if (pending.length > 0) refuse('unavailable', `The database lacks ${listSome(pending)}. Run: countersign migrate`);
  await requireCompleteSchema(db, { indexes });
  const installed = await installedVersion(db);
  if (installed === VERSION) return;
  refuse(
    'unavailable',
    `This is Countersign ${VERSION}, and the ledger is set up for ${installed ?? 'an earlier version'}. Run that version, or stop its workers and run: countersign migrate`,
  );
}

// Tests each attribute with a search, because Temporal's attribute list includes those still being registered.
export async function registerSearchAttributes({ temporal, settings: { namespace } }: Services): Promise<void> {
  const giveUpAt = Date.now() + REGISTRATION_WAIT_MS;
  const isSearchable = (name: string): Promise<boolean> =>
    temporal.workflow.count(`${name} = 'none'`).then(
      () => true,
      (error) => (grpcCode(error) === GRPC.invalidArgument ? false : Promise.reject(error)),
    );

  for (const name of SEARCH_ATTRIBUTE_NAMES) {
    if (await isSearchable(name)) continue;
    await (temporal.connection as Connection).operatorService
      .addSearchAttributes({ namespace, searchAttributes: { [name]: KEYWORD } })
      .catch((error) => {
        if (grpcCode(error) === GRPC.alreadyExists) return;
        refuse(
          'unavailable',
          `Add the Keyword search attribute ${name} to the namespace ${namespace}: ${error.message}`,
        );
      });
    while (!(await isSearchable(name))) {
      if (Date.now() > giveUpAt) refuse('unavailable', `Temporal has not finished registering ${name}. Try again.`);
      await sleep(200);
    }
  }
}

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

/** Call after all migrations. Non-unique indexes are optional: without them the ledger is slow but correct. */
export async function requireCompleteSchema(db: Queryable, { indexes }: { indexes: boolean }): Promise<void> {
  const missing = (await missingSchemaObjects(db)).filter((name) => indexes || !name.startsWith('index '));
  if (missing.length === 0) return;
  refuse(
    'unavailable',
    `Countersign's schema is incomplete. Missing or disabled: ${listSome(missing, OBJECTS_SHOWN)}. ${RESTORE_ADVICE}`,
  );
}

/** Refuses a database that no migration can make current. */
export async function readMigrations(db: Queryable): Promise<MigrationState> {
  const state = await compareMigrations(db);
  refuseNewer(state);
  if (state.applied.length === 0 && (await lacksMigrationRecords(db))) {
    refuse(
      'unavailable',
      `Countersign's schema is incomplete: it has tables, and no record of a migration. ${RESTORE_ADVICE}`,
    );
  }
  return state;
}

/** Refuses a database migrated by a newer version: either version could misread what the other writes. */
function refuseNewer({ unknown }: { unknown: string[] }): void {
  if (unknown.length === 0) return;
  refuse(
    'invalid',
    `The database is newer than this version of Countersign (${VERSION}): it has ${listSome(unknown)}. Run the newer version, or restore a backup from before the upgrade.`,
  );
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
