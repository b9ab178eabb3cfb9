import type { Command, Seen } from '../commands.ts';
import type { Check, Verification } from '../contract/responses.ts';
import { refuse } from '../errors.ts';
import { HEURISTIC } from '../names.ts';
import { MAX_AUTOMATIC_FIXES } from '../policy.ts';
import { attemptsLeft, correctionOf, type Task } from '../task.ts';
import { count } from '../text.ts';
import { timestamp } from '../time.ts';
import { caveats, describeChecks, feedbackFrom, hasError, verdictOf } from '../verdict.ts';
import { type Draft, moveTo, note } from './draft.ts';
import { endClaim, startLease } from './leases.ts';

export function scheduleChecks({ task, now }: Draft): void {
  task.review = { round: (task.review?.round ?? 0) + 1, due_at: timestamp(now), errors: 0 };
  task.verification = null;
}

/** Moves a task on from `done`. */
export function startReview(draft: Draft): void {
  scheduleChecks(draft);
  moveTo(draft, 'pending_review', 'review_started', 'Under review', { attempt: draft.task.attempts });
}

export function requireCurrent(task: Task, seen: Seen): void {
  if (seen.attempt === task.attempts && seen.criteria_revision === task.criteria_revision) return;
  refuse(
    'wrong_state',
    `That was about attempt ${seen.attempt} under revision ${seen.criteria_revision} of the criteria, and ${task.id} ` +
      `is at attempt ${task.attempts} under revision ${task.criteria_revision}. Look at it again.`,
  );
}

export function checked(draft: Draft, command: Command<'checked'>): void {
  const { task } = draft;
  const { checks } = command;
  const { review } = task;
  requireCurrent(task, command);
  if (!review?.due_at || review.round !== command.round) refuse('wrong_state', 'This round of checks is over.');
  if (checks.length !== task.criteria.length) refuse('invalid', 'Each criterion needs exactly one check.');

  const verdict = verdictOf(checks);
  addVerification(draft, { verdict, checks, git: command.git ?? null, decided_by: null, reason: null });
  if (verdict !== null) task.feedback = feedbackFrom(checks);
  const data = { attempt: task.attempts, verdict, feedback: feedbackFrom(checks) };

  if (verdict === 'PASS') {
    moveTo(
      draft,
      'verified',
      'verdict',
      `PASS: ${count(checks.length, 'check')} passed${caveats(task.verification)}`,
      data,
    );
  } else if (verdict === 'PARTIAL') {
    moveTo(draft, 'correcting', 'verdict', `PARTIAL: ${describeChecks(task.feedback)}`, data);
    if (attemptsLeft(task) === 0) endClaim(draft);
    else if (task.claim) startLease(draft, task.claim);
  } else if (verdict === 'FAIL') {
    moveTo(draft, 'rejected', 'verdict', `FAIL: ${describeChecks(task.feedback)}`, data);
    correctIfAllowed(draft);
  } else if (hasError(checks)) {
    const pause = checks.some(({ lasting }) => lasting) ? undefined : draft.policy.recheck_after_ms[review.errors];
    const due_at = pause === undefined ? null : timestamp(draft.now + pause);
    task.review = {
      round: review.round + 1,
      due_at,
      errors: review.errors + 1,
      ...(due_at === null && { gave_up: true }),
    };
    note(draft, 'check_error', `No verdict: ${describeErrors(checks)}`, { attempt: task.attempts, recheck_at: due_at });
  } else {
    task.review = { round: review.round + 1, due_at: null, errors: 0 };
    note(draft, 'approval_requested', 'Nothing failed; the rest waits for an operator', { attempt: task.attempts });
  }
}

export function addVerification(
  draft: Draft,
  found: Pick<Verification, 'verdict' | 'checks' | 'decided_by' | 'reason'> & Partial<Verification>,
): void {
  const { task, now } = draft;
  task.verification = {
    attempt: task.attempts,
    criteria_revision: task.criteria_revision,
    at: timestamp(now),
    imported: false,
    git: null,
    passed_before_work: task.baseline?.passed_before_work ?? false,
    heuristic: found.checks.some(({ status, judge }) => status === 'pass' && judge?.model === HEURISTIC),
    ...found,
  };
  draft.verification = task.verification;
}

/** Past the last automatic fix the task is a dead end, which escalates. */
export function correctIfAllowed(draft: Draft): void {
  if (!draft.task.hidden && draft.task.fix_number < MAX_AUTOMATIC_FIXES) createCorrection(draft);
}

export function createCorrection(draft: Draft): Task {
  const correction = correctionOf(draft.task, draft.now);
  draft.correction = correction;
  draft.task.correction_task_id = correction.id;
  note(draft, 'correction_created', `Correction task ${correction.id} created`, { task_id: correction.id });
  return correction;
}

function describeErrors(checks: readonly Check[]): string {
  const broken = checks.filter((check) => check.status === 'error');
  return broken.map(({ name, observed }) => `${name} could not run: ${observed}`).join('; ');
}
