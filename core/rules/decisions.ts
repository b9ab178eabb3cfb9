import type { State } from '../contract/enums.ts';
import { refuse } from '../errors.ts';
import { LIMITS } from '../limits.ts';
import { termsAfterAmend } from '../task/amendment.ts';
import { answersOf } from '../task/answers.ts';
import type { Command } from '../task/commands.ts';
import { toCheck, waitsForPerson } from '../task/criteria.ts';
import type { FailedLanding } from '../task/landing.ts';
import { asks, withQuestion } from '../task/questions.ts';
import { refuseIfRedacted } from '../task/redaction.ts';
import { awaitsApproval, isBlocked, isExhausted, liveClaim, type Task } from '../task/task.ts';
import { caveats, checkedLocationOf, feedbackFrom, type RoundResult } from '../task/verdict.ts';
import { count, listSome } from '../text.ts';
import { dropTests } from './acceptance.ts';
import { amendBaseline } from './baseline.ts';
import { startLease, unclaimedState } from './leases.ts';
import { holdsOldWork, markOldWork } from './old-work.ts';
import { changesChecks, recordedTerms, redefine } from './redefine.ts';
import { stopUntilRetry } from './redo.ts';
import { requireLatest, resubmit, resubmitToCorrection } from './resubmit.ts';
import {
  addVerification,
  correctIfAllowed,
  createCorrection,
  requireCurrent,
  scheduleChecks,
  startReviewOfOldWork,
} from './review.ts';
import { moveTo, note, requireState, type StepBuilder } from './step-builder.ts';

const UNFINISHED: State[] = ['pending', 'in_progress', 'done', 'pending_review', 'correcting'];
const SUBMITTED: State[] = ['done', 'pending_review', 'correcting'];

export function approve(step: StepBuilder, command: Command<'approve'>): void {
  const { task } = step;
  const { actor, reason } = command;
  refuseOwnWork(task, 'approve', actor);
  requireState(step, 'approve', SUBMITTED);
  requireCurrent(task, command);
  const override = !(task.state === 'done' ? task.criteria.every(waitsForPerson) : awaitsApproval(task));
  if (override && !command.override) {
    refuse('wrong_state', `${task.id} has criteria that have not passed. Approving it anyway takes an override.`);
  }
  if (task.state === 'done') startReviewOfOldWork(step);
  const found = checksAfterDecision(task, 'pass', actor);
  addVerification(step, { ...found, verdict: 'PASS', decided_by: actor, reason });
  task.feedback = [];
  const summary = `Approved by ${actor}${override ? ', overriding the checks' : ''}${caveats(task.verification)}: ${reason}`;
  moveTo(step, 'verified', 'approved', summary, { reason, override, attempt: task.attempts });
}

export function reject(step: StepBuilder, command: Command<'reject'>): void {
  const { task } = step;
  const { actor, reason } = command;
  requireState(step, 'reject', SUBMITTED);
  requireCurrent(task, command);
  if (task.state === 'done') startReviewOfOldWork(step);
  const found = checksAfterDecision(task, 'fail', actor);
  addVerification(step, { ...found, verdict: 'FAIL', decided_by: actor, reason });
  task.feedback = [
    ...feedbackFrom(found.checks),
    { name: `rejected by ${actor}`, expected: 'approval', observed: reason },
  ];
  const data = { reason, attempt: task.attempts, feedback: task.feedback };
  moveTo(step, 'rejected', 'rejected', `Rejected by ${actor}: ${reason}`, data);
  correctIfAllowed(step);
}

export function retry(step: StepBuilder, { actor, reason, attempts, resubmission }: Command<'retry'>): void {
  const { task } = step;
  const ended = task.state === 'failed' || task.state === 'rejected';
  if (!ended || task.correction_task_id !== null) requireState(step, 'retry', UNFINISHED);
  refuseIfRedacted(task, 'retry');
  const granted = attempts ?? (isExhausted(task) ? 1 : 0);
  const claim = liveClaim(task);
  const stuck = isBlocked(task) || task.redo_cause || task.ended_leases > 0 || claim?.overdue || task.neglected;
  const uncheckable = task.state === 'done' && task.criteria.length === 0;
  if (uncheckable) refuse('wrong_state', `${task.id} has no criteria to check. Amend, approve or cancel it.`);
  if (!ended && !stuck && !resubmission && granted === 0 && task.state !== 'pending_review' && task.state !== 'done') {
    refuse('wrong_state', `Nothing holds ${task.id} up. To grant it more attempts, say how many.`);
  }
  const summary = `Retried by ${actor}${granted > 0 ? `, granting ${count(granted, 'attempt')}` : ''}: ${reason}`;
  note(step, 'retried', summary, { reason, attempts: granted, ...(resubmission && { recheck: true }) });

  if (ended) {
    if (resubmission) requireLatest(task, resubmission);
    const correction = createCorrection(step);
    correction.max_attempts = attempts ?? task.max_attempts;
    if (resubmission) resubmitToCorrection(step, correction, resubmission);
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
  if (task.redo_cause) task.redo_cause = null;
  task.ended_leases = 0;
  if (claim?.overdue) startLease(step, claim);
  if (task.state === 'pending_review') scheduleChecks(step);
  else if (task.state === 'done') reviewImported(step);
  else if (resubmission) resubmit(step, resubmission);
}

export function reassign(step: StepBuilder, { actor, reason, agent }: Command<'reassign'>): void {
  const { task } = step;
  requireState(step, 'reassign', UNFINISHED);
  const data = { reason, from: task.assignee, to: agent };
  // The holder may have done the work by now.
  if (task.state === 'in_progress') stopUntilRetry(step, 'lease_ended');
  task.assignee = agent;
  task.claim = null;
  task.ended_leases = 0;
  const to = task.state === 'in_progress' ? unclaimedState(task) : task.state;
  moveTo(step, to, 'reassigned', `Reassigned to ${agent ?? 'any agent'} by ${actor}: ${reason}`, data);
}

export function amend(step: StepBuilder, command: Command<'amend'>): void {
  const { actor, reason, workspace, baseline, dependencies, fields, drop_tests } = command;
  const { task } = step;
  refuseOwnWork(task, 'amend', actor);
  requireState(step, 'amend', UNFINISHED);
  if (command.only_missing && task.criteria.length > 0) {
    refuse('wrong_state', `${task.id} has criteria by now. To change them, amend it by its id.`);
  }
  const amended = termsAfterAmend(task, command);
  const criteria = (command.criteria ?? command.add_criteria) && amended.criteria;
  if (criteria?.length === 0) refuse('invalid', 'A task needs at least one criterion.');
  if (task.state === 'pending_review' && dependencies?.waiting_for.length) {
    refuse('wrong_state', `${task.id} has been submitted, so it is too late for it to wait for another task.`);
  }
  const before = recordedTerms(task, fields);

  Object.assign(task, dependencies);
  if (criteria && holdsOldWork(task)) markOldWork(step);
  if (drop_tests) dropTests(task, drop_tests);
  if (criteria || workspace || baseline || drop_tests || changesChecks(fields)) {
    amendBaseline(step, amended.criteria, command);
    Object.assign(task, amended);
    task.criteria_revision += 1;
    if (task.state === 'pending_review') scheduleChecks(step);
  }
  if (fields) redefine(step, fields);
  const dropping = drop_tests ? `, dropping the tester's ${listSome(drop_tests.map((name) => `"${name}"`))}` : '';
  const data = { reason, before, after: recordedTerms(task, fields), ...(drop_tests && { drop_tests }) };
  note(step, 'amended', `Amended by ${actor}${dropping}: ${reason}`, data);
  if (criteria && task.state === 'done' && task.waiting_for.length === 0) startReviewOfOldWork(step);
}

export function cancel(step: StepBuilder, { actor, reason }: Command<'cancel'>): void {
  requireState(step, 'cancel', UNFINISHED);
  moveTo(step, 'cancelled', 'cancelled', `Cancelled by ${actor}: ${reason}`, { reason });
}

/** The task keeps its state and its verdict, which was right when it was given. */
export function reopen(step: StepBuilder, { actor, reason, regressions = [], landing }: Command<'reopen'>): void {
  const { id, state, hidden, correction_task_id: fix } = step.task;
  if (hidden) refuse('wrong_state', `Cannot reopen ${id}: it belongs to a sweep.`);
  if (fix) refuse('wrong_state', `Cannot reopen ${id}: the work continues in ${fix}.`);
  if (state !== 'verified') refuse('wrong_state', `Cannot reopen ${id}: it is ${state}, and must be verified.`);
  refuseIfRedacted(step.task, 'reopen');
  note(step, 'reopened', `Reopened by ${actor}: ${reason}`, { reason });
  const objection = landing
    ? { name: `landing on ${landing.branch}`, expected: 'a merge that passes the checks', observed: reason }
    : { name: `reopened by ${actor}`, expected: 'work that stays done', observed: reason };
  const correction = createCorrection(step);
  correction.feedback = [...regressions, objection];
  correction.baseline &&= { ...correction.baseline, predates_reopening: true };
  if (landing) startFromTip(step.task, correction, landing);
}

function startFromTip(verified: Task, correction: Task, { branch, tip, cause, tree }: FailedLanding): void {
  const { baseline } = correction;
  const head = verified.verification?.git?.head;
  if (!baseline?.base || !head) refuse('wrong_state', `Cannot land ${verified.id}: it has no verified commit.`);
  const { uncommitted = [], target } = baseline.base;
  const newTarget = target?.branch === branch ? target : { branch, reflog_entry: target?.reflog_entry };
  correction.baseline = {
    ...baseline,
    base: { commit: tip, uncommitted, target: newTarget, lacks_baseline: true, is_tip: true },
    landing: { task_id: correction.id, head, cause, tree, answers: answersOf(verified) },
  };
}

/** A review does not wait for dependencies, so an imported `done` task starts its review only once they are met. */
function reviewImported(step: StepBuilder): void {
  const { id, waiting_for } = step.task;
  if (waiting_for.length > 0) refuse('not_ready', `${id} waits for ${waiting_for.join(', ')}. Retry it after that.`);
  startReviewOfOldWork(step);
}

function refuseOwnWork(task: Task, verb: string, actor: string): void {
  if (task.contributors.includes(actor)) {
    refuse('forbidden', `${actor} worked on ${task.root_id} and cannot ${verb} it. Another operator has to.`);
  }
}

/** Answers the checks that ask, and those that only a judge or a person could settle. The others keep their results. */
function checksAfterDecision(task: Task, status: 'pass' | 'fail', actor: string): RoundResult {
  const current = task.verification?.criteria_revision === task.criteria_revision ? task.verification : null;
  const checks = task.criteria.map((criterion, index) => {
    const found =
      current?.checks[index] ?? toCheck(criterion, index, { status: 'skipped', observed: 'an operator decided first' });
    const check = waitsForPerson(criterion) ? withQuestion(found) : found;
    return asks(check) ? { ...check, status, answered_by: actor } : check;
  });
  return { checks, ...checkedLocationOf(current ?? {}) };
}
