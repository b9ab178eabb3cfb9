import { refuse } from '../errors.ts';
import { isOversized } from '../limits.ts';
import type { Command } from '../task/commands.ts';
import {
  awaitsFirstClaim,
  type Claim,
  isBlocked,
  isExhausted,
  liveClaim,
  startOfWork,
  type Task,
} from '../task/task.ts';
import { workspaceForClaim } from '../task/workspace.ts';
import { count, storable } from '../text.ts';
import { timestamp } from '../time.ts';
import { requireNoBaseline, takeBaseline } from './baseline.ts';
import { suspectAuthor } from './before-work.ts';
import { renewLease, startLease, suspendLease, unclaimedState } from './leases.ts';
import { isLateCompletion, refuseUntilRetry } from './redo.ts';
import { startReview } from './review.ts';
import { moveTo, requireState, type StepBuilder } from './step-builder.ts';

type Credentials = Pick<Command<'heartbeat'>, 'actor' | 'claim_id'>;

export function claim(step: StepBuilder, command: Command<'claim'>): void {
  const { task } = step;
  const held = liveClaim(task);
  // Refuse even the holder's own second claim: two processes may share one token.
  if (held && task.state === 'in_progress') refuseAsHeld(task, held);
  requireState(step, 'claim', ['pending', 'correcting']);
  requireWorkable(task);
  if (awaitsFirstClaim(task)) {
    Object.assign(task, workspaceForClaim(task, command.workspace));
    if (command.baseline) takeBaseline(step, command.baseline);
    else requireNoBaseline(task);
    if (command.started_at) task.started_at = command.started_at;
  }
  startWork(step, command);
}

export function heartbeat(step: StepBuilder, command: Command<'heartbeat'>): void {
  requireState(step, 'renew the lease of', ['pending', 'in_progress', 'correcting', 'pending_review']);
  requireHolder(step.task, command);
  if (step.task.state !== 'pending_review') renewLease(step);
}

export function complete(step: StepBuilder, command: Command<'complete'>): void {
  const { task } = step;
  if (isOversized(command.result)) {
    refuse('too_large', `The result is over 256 KiB. Put the bulk in a file or a table, and submit a summary.`);
  }
  requireState(step, 'complete', ['pending', 'in_progress', 'correcting']);
  if (isLateCompletion(task, command)) task.redo_cause = null;
  requireWorkable(task);
  if (awaitsFirstClaim(task)) {
    requireNoBaseline(task);
    Object.assign(task, workspaceForClaim(task, command.workspace));
    suspectAuthor(task, command.actor, step.now);
  }
  task.started_at = startOfWork(task);
  if (task.state === 'in_progress') requireHolder(task, command);
  else startWork(step, command);

  addContributor(task, command.actor);
  task.attempts += 1;
  task.ended_leases = 0;
  const attempt = task.attempts;
  step.submission = {
    attempt,
    agent: command.actor,
    result: storable(command.result),
    traceparent: command.traceparent,
  };
  moveTo(step, 'done', 'submitted', `${command.actor} says done (attempt ${attempt})`, { attempt });

  suspendLease(step);
  startReview(step);
}

export function fail(step: StepBuilder, command: Command<'fail'>): void {
  const reason = stopWork(step, 'fail', command);
  if (step.task.state === 'correcting') resume(step, command.actor);
  moveTo(step, 'failed', 'failed', `${command.actor} gave up: ${reason}`, { reason });
}

export function block(step: StepBuilder, command: Command<'block'>): void {
  const reason = stopWork(step, 'block', command);
  step.task.claim = null;
  moveTo(step, unclaimedState(step.task), 'blocked', `${command.actor} is blocked: ${reason}`, { reason });
}

function stopWork(step: StepBuilder, verb: string, command: Command<'fail' | 'block'>): string {
  requireState(step, verb, ['in_progress', 'correcting']);
  requireHolder(step.task, command);
  step.task.stop_reason = storable(command.reason);
  return step.task.stop_reason;
}

/** Moves the task to `in_progress`, under the caller's live claim or under a new claim. */
function startWork(step: StepBuilder, command: Credentials & { new_claim_id: string }): void {
  const { task } = step;
  const { actor, claim_id } = command;
  if (liveClaim(task)) {
    requireHolder(task, command);
    renewLease(step);
    resume(step, actor);
    return;
  }
  if (claim_id !== undefined && claim_id !== task.claim?.id) refuseAsStale(task);
  if (task.assignee !== null && task.assignee !== actor) {
    refuse('forbidden', `${task.id} is assigned to ${task.assignee}, not to ${actor}.`);
  }
  startLease(step, { id: claim_id ?? command.new_claim_id, agent: actor });
  addContributor(task, actor);
  task.started_at ??= timestamp(step.now);
  moveTo(step, 'in_progress', 'claimed', `Claimed by ${actor}`);
}

function resume(step: StepBuilder, actor: string): void {
  moveTo(step, 'in_progress', 'resumed', `Resumed by ${actor}`);
}

function addContributor(task: Task, name: string): void {
  if (!task.contributors.includes(name)) task.contributors = [...task.contributors, name];
}

function requireWorkable(task: Task): void {
  if (isExhausted(task)) {
    refuse(
      'wrong_state',
      `${task.id} has used its ${count(task.attempts, 'attempt')}. An operator's retry grants more.`,
    );
  }
  refuseUntilRetry(task);
  if (isBlocked(task)) refuse('not_ready', `${task.id} is blocked, and waits for an operator's retry.`);
  if (task.waiting_for.length > 0) refuse('not_ready', `${task.id} waits for ${task.waiting_for.join(', ')}.`);
}

export function requireHolder(task: Task, { actor, claim_id }: Credentials): void {
  const held = liveClaim(task);
  if (claim_id !== undefined) {
    if (claim_id !== held?.id) refuseAsStale(task);
  } else if (!held) {
    if (task.claim?.agent === actor) refuseAsStale(task);
    refuse('wrong_state', `Nobody holds ${task.id}. Claim it first.`);
  } else if (held.agent !== actor) {
    refuseAsHeld(task, held);
  }
}

function refuseAsHeld(task: Task, held: Claim): never {
  refuse('already_claimed', `${task.id} is held by ${held.agent}.`);
}

function refuseAsStale(task: Task): never {
  const held = liveClaim(task);
  const detail = held ? `${held.agent} holds it under another` : 'claim the task again';
  refuse('stale_claim', `That claim on ${task.id} is not valid any more: ${detail}.`);
}
