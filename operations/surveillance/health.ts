import type { Health, HealthCheck } from '../../core/contract/responses.ts';
import { messageOf } from '../../core/errors.ts';
import { temporalAheadMs } from '../../runtime/clocks.ts';
import { explainFailure } from '../../runtime/failures.ts';
import type { Services } from '../../runtime/services.ts';
import { requireWritable } from '../../runtime/setup.ts';
import { type HealthName, readHealth } from '../../store/health.ts';
import { findStall, PROGRESS_ADVICE } from './progress.ts';

const DEADLINE_MS = 3000;
/** A worker polls again every minute, but Temporal still lists a poller for five minutes after it has stopped. */
const POLLER_SILENCE_MS = 90_000;
const WORKFLOW_TASKS = 1;

const FIXES: Record<HealthName, string> = {
  workers: 'Run "countersign worker" with the same Temporal namespace and COUNTERSIGN_TASK_QUEUE.',
  surveillance: 'Run "countersign surveillance run", which also fixes a paused or missing schedule.',
  canaries: 'Trust no verdict until this is fixed. "countersign task show <canary>" has the checks; then sweep again.',
};

export async function checkHealth(services: Services): Promise<Health> {
  const { db, temporal, settings } = services;
  const watched: HealthCheck[] = [];
  const connections = await Promise.all([
    probe('postgres', 'Start Postgres, or correct DATABASE_URL.', async () => {
      for (const row of await readHealth(db)) watched.push({ ...row, mend: row.ok ? null : FIXES[row.name] });
      await requireWritable(db);
    }),
    probe('temporal', 'Start Temporal, or correct TEMPORAL_ADDRESS and TEMPORAL_NAMESPACE.', async () => {
      await temporal.withDeadline(Date.now() + DEADLINE_MS, () =>
        temporal.workflowService.describeNamespace({ namespace: settings.namespace }),
      );
    }),
  ]);
  // A service that is down explains any stall.
  const canMove = connections.every(({ ok }) => ok) && watched.some(({ name, ok }) => name === 'workers' && ok);
  const progress = canMove ? [await probe('progress', PROGRESS_ADVICE, () => findStall(services))] : [];
  return healthOf([...connections, ...watched, ...progress]);
}

export async function isPolled(services: Services): Promise<boolean> {
  const { temporal, settings } = services;
  const { namespace, taskQueue } = settings;
  const request = { namespace, taskQueue: { name: taskQueue }, taskQueueType: WORKFLOW_TASKS };
  const { pollers } = await temporal.withDeadline(Date.now() + DEADLINE_MS, () =>
    temporal.workflowService.describeTaskQueue(request),
  );
  if (pollers.length === 0) return false;
  const silenceMs =
    Date.now() - Math.max(...pollers.map((poller) => Number(poller.lastAccessTime?.seconds ?? 0))) * 1000;
  // Allow for clock skew: a worker whose clock is minutes ahead must still report, or the skew would go unnoticed.
  return silenceMs < POLLER_SILENCE_MS || silenceMs + (await temporalAheadMs(services)) < POLLER_SILENCE_MS;
}

/** `check` reports a fault by throwing, or by returning a string. */
export async function probe(name: string, mend: string, check: () => Promise<unknown>): Promise<HealthCheck> {
  const cause = await check().catch((error) => messageOf(explainFailure(error) ?? error));
  return typeof cause === 'string' ? { name, ok: false, cause, mend } : { name, ok: true, cause: null, mend: null };
}

export function healthOf(checks: HealthCheck[]): Health {
  return { ok: checks.every((check) => check.ok), checks };
}
