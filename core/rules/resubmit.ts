// `retry` with `recheck`: an earlier result is submitted again, so that nobody does the work again.
import { refuse } from '../errors.ts';
import type { Resubmission } from '../task/commands.ts';
import { awaitsFirstClaim, type Task } from '../task/task.ts';
import { timestamp } from '../time.ts';
import { requireNoBaseline } from './baseline.ts';
import { suspendLease } from './leases.ts';
import { startReview } from './review.ts';
import { moveTo, type StepBuilder } from './step-builder.ts';

/** The attempt counts as its agent's. The operator did no work, and so may still approve or amend the task. */
export function resubmit(step: StepBuilder, earlier: Resubmission): void {
  const { task, actor, now } = step;
  const { agent, result, task_id, new_claim_id } = earlier;
  requireResubmittable(task, earlier);
  task.started_at ??= earlier.started_at;
  // The ledger wants a claim on every task that passes through `in_progress`. This one holds nothing.
  task.claim ??= { id: new_claim_id, agent, held_since: timestamp(now), expires_at: null, ended: true, overdue: false };
  suspendLease(step);
  task.attempts += 1;
  const attempt = task.attempts;
  step.submission = { attempt, agent, result };
  const same_as = { task_id, attempt: earlier.attempt };
  moveTo(step, 'in_progress', 'resumed', `Resumed by ${actor} for a recheck of the work as it is now`);
  const summary = `${actor} submits the result of ${task_id}, attempt ${earlier.attempt}, again (attempt ${attempt})`;
  moveTo(step, 'done', 'submitted', summary, { attempt, same_as });
  startReview(step);
}

/** In the same step as the correction task's creation, so that no agent can claim that task in between. */
export function resubmitToCorrection(step: StepBuilder, correction: Task, earlier: Resubmission): void {
  const { actor, now, policy } = step;
  const first: StepBuilder = {
    task: { ...correction, revision: correction.revision + 1 },
    events: [],
    actor,
    now,
    policy,
  };
  resubmit(first, earlier);
  step.correctionStep = {
    task: first.task,
    events: first.events,
    submission: first.submission,
    opened: [],
    closed: [],
  };
}

export function requireLatest(task: Task, { task_id, attempt }: Resubmission): void {
  if (task.attempts === 0 || (task_id === task.id && attempt === task.attempts)) return;
  refuse('wrong_state', `${task.id} has had another attempt meanwhile. Look at it again.`);
}

function requireResubmittable(task: Task, earlier: Resubmission): void {
  const { id, state, claim, criteria, waiting_for } = task;
  if (state === 'in_progress') {
    refuse('wrong_state', `${claim?.agent} is working on ${id}. Wait for its result, or reassign the task first.`);
  }
  requireLatest(task, earlier);
  if (criteria.length === 0)
    refuse('wrong_state', `${id} has no criteria to check. Retry it without recheck, and amend it.`);
  if (waiting_for.length > 0) refuse('not_ready', `${id} waits for ${waiting_for.join(', ')}. Recheck it after that.`);
  if (awaitsFirstClaim(task)) requireNoBaseline(task);
}
