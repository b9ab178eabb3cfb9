// Old work was finished before anybody checked it. A check made today may fail for a cause that arose since.
import { nextRound, type Review, type Task } from '../task/task.ts';
import { describeChecks } from '../task/verdict.ts';
import { note, type StepBuilder } from './step-builder.ts';

/** Whether criteria that are given to the task now would be about old work. An imported submission has no start. */
export function holdsOldWork({ state, criteria, import_id, started_at }: Task): boolean {
  return state === 'pending_review' && (criteria.length === 0 || (import_id !== null && started_at === null));
}

/** The mark lasts until the review ends, through retries and further amendments. */
export function markOldWork({ task }: StepBuilder): void {
  if (task.review) task.review = { ...task.review, old_work: true };
}

/** Takes the place of a FAIL or a PARTIAL, either of which would hand the task to an agent. */
export function referToOperator(step: StepBuilder, review: Review): void {
  const { task } = step;
  task.review = nextRound(review, { due_at: null, errors: 0 });
  const summary = `Old work fails a check made today, so an operator decides: ${describeChecks(task.feedback)}`;
  note(step, 'approval_requested', summary, { attempt: task.attempts, feedback: task.feedback });
}
