import { dueDeadline } from '../task/due.ts';
import { note, type StepBuilder } from './step-builder.ts';

/** Being overdue only escalates: the task can still be claimed, completed and verified. */
export function markIfOverdue(step: StepBuilder): void {
  const { task, now, policy } = step;
  const deadline = dueDeadline(task, policy);
  if (deadline === null || now < deadline) return;
  task.overdue = true;
  note(step, 'overdue', `Not verified by ${task.due_at}`, { due_at: task.due_at });
}
