import { isFinal } from '../task/states.ts';
import type { Task } from '../task/task.ts';
import { note, type StepBuilder } from './step-builder.ts';

/** When the task becomes overdue, in epoch milliseconds. Null if it never will, or is already. */
export function dueDeadline({ due_at, overdue, state }: Task): number | null {
  return due_at && !overdue && !isFinal(state) ? Date.parse(due_at) : null;
}

/** Being overdue only escalates: the task can still be claimed, completed and verified. */
export function markIfOverdue(step: StepBuilder): void {
  const { task, now } = step;
  const deadline = dueDeadline(task);
  if (deadline === null || now < deadline) return;
  task.overdue = true;
  note(step, 'overdue', `Not verified by ${task.due_at}`, { due_at: task.due_at });
}
