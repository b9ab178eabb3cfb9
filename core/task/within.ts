// `within`: a check that may take a while to pass.
import type { Check } from '../contract/responses.ts';
import { durationMs, type Timestamp } from '../time.ts';
import type { Task } from './task.ts';
import type { StoredCriterion } from './traits.ts';

const [MIN_PAUSE_MS, MAX_PAUSE_MS] = [1000, 5 * 60_000];

/** Whether this failure is one that the criterion's author said to wait out. */
export function mayPassLater(criterion: StoredCriterion, check: Check): boolean {
  return criterion.within !== undefined && check.status === 'fail' && !check.permanent;
}

/** A check that still has time has not failed, so it gives the agent no feedback to act on. */
export function notYet({ within }: StoredCriterion, check: Check): Check {
  const observed = `not yet (it has ${within} after the submission): ${check.observed}`;
  return { ...check, status: 'skipped', observed };
}

/** When a criterion's time is up, in epoch milliseconds. */
export function endOfWait({ within = '0s' }: StoredCriterion, reviewStartedAt: Timestamp): number {
  return Date.parse(reviewStartedAt) + durationMs(within);
}

/** The pause before the next look grows with the wait, so a long wait needs few looks. */
export function pauseAfter(waitedMs: number): number {
  return Math.min(Math.max(Math.round(waitedMs / 10), MIN_PAUSE_MS), MAX_PAUSE_MS);
}

/** The next time at which a waiting check runs out of time. Null if no check waits. */
export function waitingUntil({ review }: Task): Timestamp | null {
  return review?.waiting ? review.due_at : null;
}
