import { CancellationScope, condition } from '@temporalio/workflow';
import { lookRequest } from '../core/task/check-request.ts';
import { checksOf } from '../core/task/round.ts';
import type { Review } from '../core/task/task.ts';
import { pauseAfter } from '../core/task/within.ts';
import { look } from './checks.ts';
import { historyIsFull } from './history.ts';
import type { TaskState } from './task-state.ts';

/**
 * Looks at the checks that wait under `within` until they pass, their time is up, or an operator changes the task.
 * A look writes nothing to the ledger, and decides nothing: the verdict comes from the full round that follows.
 */
export async function waitForChecks(state: TaskState, review: Review, mustClose: () => boolean): Promise<void> {
  const { round, waiting = [] } = review;
  const { attempts: attempt } = state.task;
  const [since, until] = [Date.parse(review.started_at ?? ''), Date.parse(review.due_at ?? '')];
  const request = lookRequest(state.task, waiting);
  const hasChanged = (): boolean => state.task.review?.round !== round || state.task.attempts !== attempt;

  for (let retryAfterMs = 0; Date.now() < until; ) {
    const pause = Math.min(Math.max(pauseAfter(Date.now() - since), retryAfterMs), until - Date.now());
    const isOver = await condition(() => hasChanged() || mustClose(), pause, { summary: 'Pause before looking again' });
    if (isOver || Date.now() >= until) return;

    const scope = new CancellationScope();
    const checks = await Promise.race([
      scope.run(() => look(request, `Look again at attempt ${attempt}`).then(checksOf)),
      condition(() => hasChanged() || historyIsFull()),
    ]);
    if (!checks) return scope.cancel();
    // An error that only an operator can fix also ends the wait, so that it escalates at once.
    if (checks.every(({ status }) => status === 'pass') || checks.some(({ lasting }) => lasting)) {
      await state.apply({ type: 'end_wait', actor: null, round });
      return;
    }
    retryAfterMs = Math.max(...checks.map(({ retry_after_ms = 0 }) => retry_after_ms));
  }
}
