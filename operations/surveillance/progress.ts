// Whether work is moving. Every service can answer, and every worker poll, while no task gets any further.
import { roundTimeoutMs } from '../../core/task/messages.ts';
import { listSome } from '../../core/text.ts';
import type { Services } from '../../runtime/services.ts';
import { type LateReview, lateReviews, sessionsHoldingDependencies } from '../../store/health.ts';

/** Three times what a silent session is allowed. */
const LOCK_HELD_MS = 30_000;
/** No review counts as stalled before this, however short its checks' timeouts. */
const MIN_REVIEW_MS = 120_000;
const REVIEWS_READ = 200;

export const PROGRESS_ADVICE =
  'End the Postgres session, if one is named. Otherwise see the workers\' logs and "countersign task list --state pending_review", and add a worker if all are busy.';

/** Says what is stalled. It names no task, since /healthz needs no token. */
export async function findStall({ db, settings }: Services): Promise<string | undefined> {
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
