import type { State } from '../contract/enums.ts';
import type { Check } from '../contract/responses.ts';
import { refuse } from '../errors.ts';
import { LIMITS } from '../limits.ts';
import type { Command } from '../task/commands.ts';
import { needsJudgement, toCheck } from '../task/criteria.ts';
import { awaitsApproval, isBlocked, isExhausted, liveClaim, type Task } from '../task/task.ts';
import { caveats, type Examination, feedbackFrom, scopeOf } from '../task/verdict.ts';
import { amended } from '../task/workspace.ts';
import { count } from '../text.ts';
import { carryBaselineOver, takeBaseline } from './baseline.ts';
import { restingState, startLease } from './leases.ts';
import {
  addVerification,
  correctIfAllowed,
  createCorrection,
  requireCurrent,
  scheduleChecks,
  startReview,
} from './review.ts';
import { type Draft, moveTo, note, requireState, setPlace } from './step-builder.ts';

const UNFINISHED: State[] = ['pending', 'in_progress', 'done', 'pending_review', 'correcting'];
const SUBMITTED: State[] = ['done', 'pending_review', 'correcting'];

export function approve(draft: Draft, command: Command<'approve'>): void {
  const { task } = draft;
  const { actor, reason } = command;
  requireImpartial(task, 'approve', actor);
  requireState(draft, 'approve', SUBMITTED);
  requireCurrent(task, command);
  const override = !(task.state === 'done' ? task.criteria.every(needsJudgement) : awaitsApproval(task));
  if (override && !command.override) {
    refuse('wrong_state', `${task.id} has criteria that have not passed. Approving it anyway takes an override.`);
  }
  if (task.state === 'done') startReview(draft);
  const found = judged(task, 'pass', `approved by ${actor}: ${reason}`);
  addVerification(draft, { ...found, verdict: 'PASS', decided_by: actor, reason });
  task.feedback = [];
  const summary = `Approved by ${actor}${override ? ', overriding the checks' : ''}${caveats(task.verification)}: ${reason}`;
  moveTo(draft, 'verified', 'approved', summary, { reason, override, attempt: task.attempts });
}

export function reject(draft: Draft, command: Command<'reject'>): void {
  const { task } = draft;
  const { actor, reason } = command;
  requireState(draft, 'reject', SUBMITTED);
  requireCurrent(task, command);
  if (task.state === 'done') startReview(draft);
  const found = judged(task, 'fail', `rejected by ${actor}`);
  addVerification(draft, { ...found, verdict: 'FAIL', decided_by: actor, reason });
  task.feedback = [
    ...feedbackFrom(found.checks),
    { name: `rejected by ${actor}`, expected: 'approval', observed: reason },
  ];
  moveTo(draft, 'rejected', 'rejected', `Rejected by ${actor}: ${reason}`, { reason, attempt: task.attempts });
  correctIfAllowed(draft);
}

export function retry(draft: Draft, { actor, reason, attempts }: Command<'retry'>): void {
  const { task } = draft;
  const ended = task.state === 'failed' || task.state === 'rejected';
  if (!ended || task.correction_task_id !== null) requireState(draft, 'retry', UNFINISHED);
  const granted = attempts ?? (isExhausted(task) ? 1 : 0);
  const claim = liveClaim(task);
  const stuck = isBlocked(task) || task.ended_leases > 0 || claim?.overdue || task.neglected;
  const uncheckable = task.state === 'done' && task.criteria.length === 0;
  if (uncheckable) refuse('wrong_state', `${task.id} has no criteria to check. Amend, approve or cancel it.`);
  if (!ended && !stuck && granted === 0 && task.state !== 'pending_review' && task.state !== 'done') {
    refuse('wrong_state', `Nothing holds ${task.id} up. To grant it more attempts, say how many.`);
  }
  const summary = `Retried by ${actor}${granted > 0 ? `, granting ${count(granted, 'attempt')}` : ''}: ${reason}`;
  note(draft, 'retried', summary, { reason, attempts: granted });

  if (ended) {
    createCorrection(draft).max_attempts = attempts ?? task.max_attempts;
    return;
  }
  task.max_attempts += granted;
  if (task.max_attempts > LIMITS.attempts) {
    refuse(
      'too_large',
      `A task has at most ${LIMITS.attempts} attempts. Reject ${task.id} to go on in a correction task.`,
    );
  }
  task.stop_reason = null;
  task.ended_leases = 0;
  if (claim?.overdue) startLease(draft, claim);
  if (task.state === 'pending_review') scheduleChecks(draft);
  if (task.state === 'done') reviewResting(draft);
}

export function reassign(draft: Draft, { actor, reason, agent }: Command<'reassign'>): void {
  const { task } = draft;
  requireState(draft, 'reassign', UNFINISHED);
  const data = { reason, from: task.assignee, to: agent };
  task.assignee = agent;
  task.claim = null;
  task.ended_leases = 0;
  const to = task.state === 'in_progress' ? restingState(task) : task.state;
  moveTo(draft, to, 'reassigned', `Reassigned to ${agent ?? 'any agent'} by ${actor}: ${reason}`, data);
}

export function amend(draft: Draft, command: Command<'amend'>): void {
  const { actor, reason, criteria, workspace, runner, baseline, dependencies } = command;
  const { task } = draft;
  requireImpartial(task, 'amend', actor);
  requireState(draft, 'amend', UNFINISHED);
  if (criteria?.length === 0) refuse('invalid', 'A task needs at least one criterion.');
  if (task.state === 'pending_review' && dependencies?.waiting_for.length) {
    refuse('wrong_state', `${task.id} has been submitted, so it is too late for it to wait for another task.`);
  }
  const terms = ({ criteria, criteria_revision, workspace, runner, depends_on }: Task): object => ({
    criteria,
    criteria_revision,
    workspace,
    runner,
    depends_on,
  });
  const before = terms(task);

  Object.assign(task, dependencies);
  if (criteria || workspace || runner !== undefined || baseline) {
    if (baseline) takeBaseline(draft, baseline);
    else if (criteria) carryBaselineOver(task, criteria);
    const { criteria: now, ...place } = amended(task, command);
    task.criteria = now;
    setPlace(draft, place);
    task.criteria_revision += 1;
    if (task.state === 'pending_review') scheduleChecks(draft);
  }
  note(draft, 'amended', `Amended by ${actor}: ${reason}`, { reason, before, after: terms(task) });
  if (criteria && task.state === 'done' && task.waiting_for.length === 0) startReview(draft);
}

export function cancel(draft: Draft, { actor, reason }: Command<'cancel'>): void {
  requireState(draft, 'cancel', UNFINISHED);
  moveTo(draft, 'cancelled', 'cancelled', `Cancelled by ${actor}: ${reason}`, { reason });
}

/** A review never waits, so a task that rests in `done` starts one only when its dependencies are met. */
function reviewResting(draft: Draft): void {
  const { id, waiting_for } = draft.task;
  if (waiting_for.length > 0) refuse('not_ready', `${id} waits for ${waiting_for.join(', ')}. Retry it after that.`);
  startReview(draft);
}

function requireImpartial(task: Task, verb: string, actor: string): void {
  if (task.contributors.includes(actor)) {
    refuse('forbidden', `${actor} worked on ${task.root_id} and cannot ${verb} it. Another operator has to.`);
  }
}

/** The operator settles what is still to be judged. The other checks stay on record as they were found. */
function judged(task: Task, status: Check['status'], observed: string): Examination {
  const current = task.verification?.criteria_revision === task.criteria_revision ? task.verification : null;
  const checks = task.criteria.map((criterion, index) => {
    const found = current?.checks[index];
    if (found && (found.status !== 'skipped' || !needsJudgement(criterion))) return found;
    return needsJudgement(criterion)
      ? { ...found, ...toCheck(criterion, index, { status, observed }) }
      : toCheck(criterion, index, { status: 'skipped', observed: 'an operator decided first' });
  });
  return { checks, ...scopeOf(current ?? {}) };
}
