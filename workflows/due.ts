import { condition } from '@temporalio/workflow';
import { dueDeadline } from '../core/task/due.ts';
import type { TaskState } from './task-state.ts';

/** Temporal refuses a timer of centuries. */
const LONGEST_TIMER_MS = 365 * 86_400_000;

/**
 * Runs beside the task's main loop, so that a long check cannot delay `overdue`. It needs no `patched()`: under the
 * rules of an earlier history there is no deadline, and so no timer.
 */
export async function watchDue(state: TaskState, mustClose: () => boolean): Promise<void> {
  while (!mustClose()) {
    const deadline = dueDeadline(state.task, state.policy);
    const mustWake = (): boolean => mustClose() || dueDeadline(state.task, state.policy) !== deadline;
    if (deadline === null) await condition(mustWake);
    else if (deadline <= Date.now()) await state.apply({ type: 'tick', actor: null });
    else await condition(mustWake, Math.min(deadline - Date.now(), LONGEST_TIMER_MS), { summary: 'Until it is due' });
  }
}
