import type { Check, Verification } from '../contract/responses.ts';
import { refuse } from '../errors.ts';
import { HEURISTIC } from '../names.ts';
import { oneLine } from '../shortening.ts';
import { inheritedAnswers, withAnswers } from '../task/answers.ts';
import type { Command, ReviewedVersion } from '../task/commands.ts';
import { MAX_AUTOMATIC_FIXES } from '../task/policy.ts';
import { asks, withQuestion } from '../task/questions.ts';
import { attemptsLeft, correctionOf, nextRound, type Task } from '../task/task.ts';
import {
  type CheckedLocation,
  caveats,
  checkedLocationOf,
  describeChecks,
  feedbackFrom,
  hasError,
  needsOperator,
  verdictOf,
} from '../task/verdict.ts';
import { count, excerpt } from '../text.ts';
import { timestamp } from '../time.ts';
import { isAuthor, noteFailures, noteNewerBase } from './before-work.ts';
import { endClaim, startLease } from './leases.ts';
import { markOldWork, referToOperator } from './old-work.ts';
import { stopUntilRetry } from './redo.ts';
import { moveTo, note, type StepBuilder } from './step-builder.ts';
import { findWait, startWait } from './within.ts';

export function scheduleChecks({ task, now }: StepBuilder): void {
  const due = { due_at: timestamp(now), errors: 0 };
  task.review = { started_at: timestamp(now), ...(task.review ? nextRound(task.review, due) : { ...due, round: 1 }) };
  task.verification = null;
}

/** Moves a task from `done` to `pending_review` and schedules its checks. */
export function startReview(step: StepBuilder): void {
  scheduleChecks(step);
  moveTo(step, 'pending_review', 'review_started', 'Under review', { attempt: step.task.attempts });
}

/** As `startReview`, for an imported task that has rested in `done`. */
export function startReviewOfOldWork(step: StepBuilder): void {
  startReview(step);
  markOldWork(step);
}

export function requireCurrent(task: Task, seen: ReviewedVersion): void {
  if (seen.checked_at && Date.parse(seen.checked_at) !== Date.parse(task.verification?.at ?? '')) {
    refuse('wrong_state', `The checks of ${seen.checked_at} are not the latest of ${task.id}. Look at it again.`);
  }
  if (seen.attempt === task.attempts && seen.criteria_revision === task.criteria_revision) return;
  refuse(
    'wrong_state',
    `That was about attempt ${seen.attempt} under revision ${seen.criteria_revision} of the criteria, and ${task.id} ` +
      `is at attempt ${task.attempts} under revision ${task.criteria_revision}. Look at it again.`,
  );
}

export function checked(step: StepBuilder, command: Command<'checked'>): void {
  const { task } = step;
  const { review } = task;
  requireCurrent(task, command);
  if (!review?.due_at || review.round !== command.round) refuse('wrong_state', 'This round of checks is over.');
  if (command.checks.length !== task.criteria.length) refuse('invalid', 'Each criterion needs exactly one check.');

  noteNewerBase(task, command.passed_at_base);
  noteFailures(task, command.checks);
  noteShownTest(task, command.checks);
  const { checks: results, wait } = findWait(step, review, command.checks);
  const isLeftToPerson = !wait && results.every(({ status }) => status === 'pass' || status === 'skipped');
  const answers = inheritedAnswers(task, command.git?.tree);
  const checks = (isLeftToPerson ? results.map(withQuestion) : results).map((check) => withAnswers(check, answers));
  // While a check still has time there is no verdict, unless a critical one has failed for good.
  const verdict = wait && verdictOf(checks) !== 'FAIL' ? null : verdictOf(checks);
  const goesToOperator = review.old_work && (verdict === 'FAIL' || verdict === 'PARTIAL');
  const found = { checks, ...checkedLocationOf(command), decided_by: null, reason: null };
  addVerification(step, { verdict: goesToOperator ? null : verdict, ...found });
  if (verdict !== null) task.feedback = feedbackFrom(checks);
  const data = { attempt: task.attempts, verdict, feedback: feedbackFrom(checks) };

  if (goesToOperator) {
    referToOperator(step, review);
  } else if (verdict === 'PASS') {
    moveTo(
      step,
      'verified',
      'verdict',
      `PASS: ${count(checks.length, 'check')} passed${caveats(task.verification)}`,
      data,
    );
  } else if (verdict === 'PARTIAL') {
    moveTo(step, 'correcting', 'verdict', `PARTIAL: ${describeChecks(task.feedback)}`, data);
    stopUntilRetry(step, 'attempt_failed');
    if (attemptsLeft(task) === 0 || task.redo_cause) endClaim(step);
    else if (task.claim?.ended === false) startLease(step, task.claim);
  } else if (verdict === 'FAIL') {
    moveTo(step, 'rejected', 'verdict', `FAIL: ${describeChecks(task.feedback)}`, data);
    correctIfAllowed(step);
  } else if (hasError(checks)) {
    const delay = retryDelayMs(step, checks, review.errors);
    const due_at = delay === undefined ? null : timestamp(step.now + delay);
    task.review = nextRound(review, { due_at, errors: review.errors + 1, ...(due_at === null && { gave_up: true }) });
    note(step, 'check_error', `No verdict: ${describeErrors(checks)}`, { attempt: task.attempts, recheck_at: due_at });
  } else if (wait) {
    startWait(step, review, wait, checks);
  } else {
    task.review = nextRound(review, { due_at: null, errors: 0 });
    task.feedback = [];
    const questions = checks.filter(asks).map(({ question }) => question);
    const summary = excerpt(`Nothing failed, and an operator is asked: ${questions.join(' ')}`, 1000);
    note(step, 'approval_requested', summary, { attempt: task.attempts, questions });
  }
}

/** Later rounds give the message of the same test, so that a special case for it is caught by the others. */
function noteShownTest(task: Task, checks: Check[]): void {
  const shown = checks.find(({ shown_test }) => shown_test)?.shown_test;
  if (shown && task.tester) task.tester = { ...task.tester, shown };
}

export function addVerification(
  step: StepBuilder,
  found: Pick<Verification, 'verdict' | 'checks' | 'decided_by' | 'reason'> &
    Partial<CheckedLocation & Pick<Verification, 'imported'>>,
): void {
  const { task, now } = step;
  task.verification = {
    attempt: task.attempts,
    criteria_revision: task.criteria_revision,
    at: timestamp(now),
    imported: false,
    passed_before_work: !task.allow_no_work && (task.baseline?.passed_before_work ?? false),
    checked_by_author: task.contributors.some((name) => isAuthor(task, name)),
    heuristic: found.checks.some(({ status, judge }) => status === 'pass' && judge?.model === HEURISTIC),
    old_work: task.review?.old_work ?? false,
    ...found,
    ...checkedLocationOf(found),
  };
  step.verification = task.verification;
}

/** After the last automatic correction task, and with `redo: manual`, none is created and the rejected task escalates. */
export function correctIfAllowed(step: StepBuilder): void {
  const { hidden, redo, fix_number } = step.task;
  if (!hidden && redo !== 'manual' && fix_number < MAX_AUTOMATIC_FIXES) createCorrection(step);
}

export function createCorrection(step: StepBuilder): Task {
  const correction = correctionOf(step.task, step.now);
  step.correction = correction;
  step.task.correction_task_id = correction.id;
  note(step, 'correction_created', `Correction task ${correction.id} created`, { task_id: correction.id });
  return correction;
}

/** The delay before the next round of checks after an error. Undefined if there will be no retry. */
function retryDelayMs({ policy }: StepBuilder, checks: readonly Check[], earlierErrors: number): number | undefined {
  const delay = needsOperator(checks) ? undefined : policy.retry_delays_ms[earlierErrors];
  if (delay === undefined) return undefined;
  return Math.max(delay, ...checks.map(({ retry_after_ms = 0 }) => retry_after_ms));
}

function describeErrors(checks: readonly Check[]): string {
  const broken = checks.filter((check) => check.status === 'error');
  return broken.map(({ name, observed }) => `${name} could not run: ${oneLine(observed, 200)}`).join('; ');
}
