import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, refuse } from '../../core/errors.ts';
import { count } from '../../core/text.ts';
import { VERSION } from '../../core/version.ts';
import type { Services } from '../../runtime/services.ts';
import {
  readMigrations,
  registerSearchAttributes,
  requireCompleteSchema,
  requireSuitablePostgres,
  requireWritable,
} from '../../runtime/setup.ts';
import type { Queryable } from '../../store/database.ts';
import { WORKER_SILENCE_MS } from '../../store/health.ts';
import { installedVersion, lastWorkerHeartbeat, saveInstalledVersion } from '../../store/installation.ts';
import { migrate } from '../../store/migrate.ts';
import { restartWorkflows } from './restart.ts';
import { renameTimeZones } from './time-zones.ts';

export interface Migrated {
  applied: string[];
  /** The number of open workflows that go on in a new run. */
  restarted: number;
  /** What an upgrade has done, for the operator. */
  notes: string[];
}

/** Makes Postgres and Temporal ready for this version. Safe to repeat, and to run twice at once. */
export async function setUp(services: Services): Promise<Migrated> {
  const { db, settings } = services;
  const before = await readMigrations(db);
  await requireWritable(db);
  const isNew = before.applied.length === 0;
  const isUpgrade = !isNew && (await installedVersion(db)) !== VERSION;
  // Check only a new database: a ledger already in use keeps working as before, and `doctor` reports its faults.
  if (isNew) await requireSuitablePostgres(db);
  if (isUpgrade) await requireWorkersStopped(db);
  const applied = await migrate(settings.databaseUrl).catch((error) =>
    refuse('unavailable', `No migration was applied: ${messageOf(error)}`, { cause: error }),
  );
  await requireCompleteSchema(db, { indexes: false });
  await registerSearchAttributes(services);
  const upgraded = isUpgrade ? await upgrade(services) : { restarted: 0, notes: [] };
  // Last, since servers and workers of this version do nothing until the ledger names it.
  await saveInstalledVersion(db, VERSION);
  return { applied, ...upgraded };
}

async function upgrade(services: Services): Promise<Omit<Migrated, 'applied'>> {
  const renamed = await renameTimeZones(services.db);
  const restarted = await restartWorkflows(services);
  const done = `Upgraded to ${VERSION}, and restarted ${count(restarted, 'open workflow')}.`;
  return { restarted, notes: [...renamed, `${done} Once the workers run, see what "countersign doctor" says.`] };
}

/** A worker of the old version would take up the new runs. One that was killed leaves its row, so watch for a new heartbeat. */
async function requireWorkersStopped(db: Queryable): Promise<void> {
  const first = await lastWorkerHeartbeat(db);
  if (!first || first.age_ms >= WORKER_SILENCE_MS) return;
  await sleep(WORKER_SILENCE_MS - Math.max(first.age_ms, 0));
  const last = await lastWorkerHeartbeat(db);
  // Another `migrate` may have finished meanwhile, and the new workers begun.
  if (!last || last.at <= first.at || (await installedVersion(db)) === VERSION) return;
  refuse(
    'unavailable',
    'A worker of another version is still running. Stop all workers and servers, and migrate again.',
  );
}
