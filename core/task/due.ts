import { hasRule, type Policy } from './policy.ts';
import { isFinal } from './states.ts';
import type { Task } from './task.ts';

/** When the task becomes overdue, in epoch milliseconds. Null if it never will, or is already. */
export function dueDeadline({ due_at, overdue, state }: Task, policy: Policy): number | null {
  return hasRule(policy, 'due_dates') && due_at && !overdue && !isFinal(state) ? Date.parse(due_at) : null;
}
