import type { Health, HealthCheck } from '../../core/contract/responses.ts';
import { messageOf } from '../../core/errors.ts';
import { roundTimeoutMs } from '../../core/task/messages.ts';
import { listSome } from '../../core/text.ts';
import { temporalAheadMs } from '../../runtime/clocks.ts';
import { explainFailure } from '../../runtime/failures.ts';
import { startStopwatch } from '../../runtime/pauses.ts';
import type { Services } from '../../runtime/services.ts';
import { requireWritable } from '../../runtime/setup.ts';
import {
  type HealthName,
  type LateReview,
  lateReviews,
  readHealth,
  sessionsHoldingDependencies,
} from '../../store/health.ts';

const DEADLINE_MS = 3000;
/** A worker polls again every minute, but Temporal still lists a poller for five minutes after it has stopped. */
const POLLER_SILENCE_MS = 90_000;
const WORKFLOW_TASKS = 1;

const FIXES: Record<HealthName, string> = {
  workers: 'Run "countersign worker" with the same Temporal namespace and COUNTERSIGN_TASK_QUEUE.',
  surveillance: 'Run "countersign surveillance run", which also fixes a paused or missing schedule.',
  canaries: 'Trust no verdict until this is fixed. "countersign task show <canary>" has the checks; then sweep again.',
};

/** Longer than Postgres's idle-transaction timeout, so that a dead lock holder is gone first. */
const LOCK_HELD_MS = 30_000;
/** No review counts as stalled before this, however short its checks' timeouts. */
const MIN_REVIEW_MS = 120_000;
const REVIEWS_READ = 200;

const PROGRESS_ADVICE =
  'End the Postgres session, if one is named. Otherwise see the workers\' logs and "countersign task list --state pending_review", and add a worker if all are busy.';

export async function checkHealth(services: Services): Promise<Health> {
  const { db, temporal, settings } = services;
  const watched: HealthCheck[] = [];
  const connections = await Promise.all([
    runHealthCheck('postgres', 'Start Postgres, or correct DATABASE_URL.', async () => {
      for (const row of await readHealth(db)) watched.push({ ...row, mend: row.ok ? null : FIXES[row.name] });
      await requireWritable(db);
    }),
    runHealthCheck('temporal', 'Start Temporal, or correct TEMPORAL_ADDRESS and TEMPORAL_NAMESPACE.', async () => {
      await temporal.withDeadline(Date.now() + DEADLINE_MS, () =>
        temporal.workflowService.describeNamespace({ namespace: settings.namespace }),
      );
    }),
  ]);
  // A service that is down explains any stall.
  const canMove = connections.every(({ ok }) => ok) && watched.some(({ name, ok }) => name === 'workers' && ok);
  const progress = canMove ? [await runHealthCheck('progress', PROGRESS_ADVICE, () => findStall(services))] : [];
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
  const polledAt = Math.max(...pollers.map((poller) => Number(poller.lastAccessTime?.seconds ?? 0))) * 1000;
  // A poll that began before the machine slept is still open after it.
  const silenceMs = startStopwatch(polledAt).awakeMs();
  // Allow for clock skew: a worker whose clock is minutes ahead must still report, or the skew would go unnoticed.
  return silenceMs < POLLER_SILENCE_MS || silenceMs + (await temporalAheadMs(services)) < POLLER_SILENCE_MS;
}

/** `check` reports a fault by throwing, or by returning a string. */
export async function runHealthCheck(name: string, mend: string, check: () => Promise<unknown>): Promise<HealthCheck> {
  const cause = await check().catch((error) => messageOf(explainFailure(error) ?? error));
  return typeof cause === 'string' ? { name, ok: false, cause, mend } : { name, ok: true, cause: null, mend: null };
}

export function healthOf(checks: HealthCheck[]): Health {
  return { ok: checks.every((check) => check.ok), checks };
}

/**
 * Says what is stalled: every service can answer, and every worker poll, while no task gets any further. The text names
 * no task, since /healthz needs no token.
 */
async function findStall({ db, settings }: Services): Promise<string | undefined> {
  const sessions = await sessionsHoldingDependencies(db, LOCK_HELD_MS);
  if (sessions.length > 0) {
    return `Tasks with dependencies wait for a lock of the Postgres session ${listSome(sessions, 3)}, whose transaction began over ${LOCK_HELD_MS / 1000} seconds ago.`;
  }
  const allowedMs = (task: LateReview): number =>
    // A judge may be told to wait for many minutes, several times over.
    task.criteria.some((criterion) => criterion.traits.judge)
      ? settings.stuckAfterMs
      : Math.min(settings.stuckAfterMs, roundTimeoutMs(task));
  const late = await lateReviews(db, MIN_REVIEW_MS, REVIEWS_READ);
  const oldest = late.find((task) => task.late_ms > allowedMs(task));
  return oldest && `The checks of a task were due at ${oldest.review?.due_at}, and should have ended by now.`;
}
