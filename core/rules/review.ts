import type { Check, Verification } from '../contract/responses.ts';
import { refuse } from '../errors.ts';
import { HEURISTIC } from '../names.ts';
import type { Command, Seen } from '../task/commands.ts';
import { hasRule, MAX_AUTOMATIC_FIXES } from '../task/policy.ts';
import { attemptsLeft, correctionOf, type Task } from '../task/task.ts';
import { caveats, describeChecks, feedbackFrom, hasError, scopeOf, verdictOf } from '../task/verdict.ts';
import { count } from '../text.ts';
import { timestamp } from '../time.ts';
import { endClaim, startLease } from './leases.ts';
import { type Draft, moveTo, note } from './step-builder.ts';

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
  addVerification(draft, { verdict, checks, ...scopeOf(command), decided_by: null, reason: null });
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
    const pause = pauseAfter(draft, checks, review.errors);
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
  const { task, now, policy } = draft;
  const { folder, folder_chosen_by_agent, ...rest } = found;
  task.verification = {
    attempt: task.attempts,
    criteria_revision: task.criteria_revision,
    at: timestamp(now),
    imported: false,
    git: null,
    passed_before_work: task.baseline?.passed_before_work ?? false,
    heuristic: found.checks.some(({ status, judge }) => status === 'pass' && judge?.model === HEURISTIC),
    ...rest,
    ...(hasRule(policy, 'records_folder') && scopeOf(found)),
  } as Verification;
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

/** How long until the next round after an error. Undefined if there is none. */
function pauseAfter({ policy }: Draft, checks: readonly Check[], earlierErrors: number): number | undefined {
  const pause = checks.some(({ lasting }) => lasting) ? undefined : policy.recheck_after_ms[earlierErrors];
  if (pause === undefined || !hasRule(policy, 'honours_retry_after')) return pause;
  return Math.max(pause, ...checks.map(({ retry_after_ms = 0 }) => retry_after_ms));
}

function describeErrors(checks: readonly Check[]): string {
  const broken = checks.filter((check) => check.status === 'error');
  return broken.map(({ name, observed }) => `${name} could not run: ${observed}`).join('; ');
}
