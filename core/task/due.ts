import { durationMs, type Timestamp, timestamp } from '../time.ts';
import { hasRule, type Policy } from './policy.ts';
import { isFinal } from './states.ts';
import type { Task } from './task.ts';

/** `due` is a time, or a duration from `createdAt`. */
export function dueAt(due: string | null | undefined, createdAt: number): Timestamp | null {
  if (!due) return null;
  const length = durationMs(due);
  return timestamp(Number.isNaN(length) ? Date.parse(due) : createdAt + length);
}

/** When the task becomes overdue, in epoch milliseconds. Null if it never will, or is already. */
export function dueDeadline({ due_at, overdue, state }: Task, policy: Policy): number | null {
  return hasRule(policy, 'due_dates') && due_at && !overdue && !isFinal(state) ? Date.parse(due_at) : null;
}
