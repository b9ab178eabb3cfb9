// `redo: manual`: work that must not be done twice unless an operator says so.
import type { RedoCause } from '../contract/enums.ts';
import { refuse } from '../errors.ts';
import type { Task } from '../task/task.ts';
import type { StepBuilder } from './step-builder.ts';

/** Keeps a `redo: manual` task from every agent until an operator's retry. */
export function stopUntilRetry(step: StepBuilder, cause: RedoCause): void {
  if (step.task.redo === 'manual') step.task.redo_cause = cause;
}

/** The agent whose lease ended may still report its work: that repeats nothing, and lets the checks settle it. */
export function isLateCompletion(
  task: Task,
  { actor, claim_id }: { actor: string; claim_id?: string | undefined },
): boolean {
  return task.redo_cause === 'lease_ended' && (claim_id ? claim_id === task.claim?.id : actor === task.claim?.agent);
}

export function refuseUntilRetry({ id, redo_cause }: Task): void {
  if (!redo_cause) return;
  const cause = redo_cause === 'lease_ended' ? 'a lease has ended' : 'an attempt has failed';
  refuse('not_ready', `${id} has redo: manual and ${cause}, so it waits for an operator's retry.`);
}
