import type { ESCALATION_REASONS } from '../contract/enums.ts';
import { count, excerpt } from '../text.ts';
import { MAX_ENDED_LEASES } from './policy.ts';
import { describeQuestions, openQuestions } from './questions.ts';
import { isFinal } from './states.ts';
import { awaitsApproval, endedUnverified, isBlocked, isExhausted, liveClaim, type Task } from './task.ts';
import { describeChecks, failedAsOldWork } from './verdict.ts';

const NO_REDO = "No agent does it again before an operator's retry.";
const OLD_WORK_CHOICES = 'Approve it with an override, reject it to have it done again, amend it or cancel it.';

export interface Escalation {
  reason: (typeof ESCALATION_REASONS)[number];
  detail: string;
}

/**
 * Why this task needs an operator. `transition` opens an escalation when its cause appears here and closes it when the
 * cause is gone, so no rule has to. Causes beyond a single task are detected elsewhere.
 */
export function causesForEscalation(task: Task): Escalation[] {
  if (task.hidden) return [];
  const causes: Escalation[] = [];
  const add = (reason: Escalation['reason'], detail: string): void => {
    causes.push({ reason, detail: excerpt(detail, 2000) });
  };
  const feedback = describeChecks(task.feedback);

  const wasRejected = endedUnverified(task) && task.state === 'rejected' && !task.verification?.imported;
  if (task.redo_cause === 'lease_ended') {
    add(
      'redo_manual',
      `The lease of ${task.claim?.agent ?? 'its agent'} ended with no result, so the work may or may not have been done. ${NO_REDO}`,
    );
  } else if (task.redo_cause || (wasRejected && task.redo === 'manual')) {
    add('redo_manual', `Attempt ${task.attempts} was not verified. ${NO_REDO} ${feedback}`);
  } else if (isExhausted(task))
    add('attempts_exhausted', `Not verified after ${count(task.attempts, 'attempt')}. ${feedback}`);
  if (isBlocked(task)) add('blocked', `The agent is blocked: ${task.stop_reason}`);
  // A task that ended before it was imported does not escalate: it has no stop reason and no Countersign checks.
  if (endedUnverified(task) && task.state === 'failed' && task.stop_reason !== null)
    add('failed', `The agent gave up: ${task.stop_reason}`);
  if (wasRejected && task.redo !== 'manual') {
    add('fixes_exhausted', `Rejected after ${count(task.fix_number, 'correction task')}. ${feedback}`);
  }

  if (awaitsApproval(task)) add('needs_review', describeQuestions(openQuestions(task)));
  if (task.review?.due_at === null && failedAsOldWork(task)) {
    add('needs_review', `Old work fails a check made today. ${OLD_WORK_CHOICES} ${feedback}`);
  }
  if (task.review?.gave_up) {
    const broken = task.verification?.checks.filter((check) => check.status === 'error') ?? [];
    add('check_error', `No verdict after ${count(task.review.errors, 'round')} of checks. ${describeChecks(broken)}`);
  } else if (task.review?.stuck) {
    add(
      'check_error',
      `Its checks were due at ${task.review.due_at}, and have not ended. The workers may have no free slot.`,
    );
  }

  if (task.neglected && !isFinal(task.state)) {
    if (task.attempts === 0) add('unclaimed', `It is ready, and nobody has claimed it since ${task.idle_since}.`);
    else add('stuck_correcting', `It has made no progress since ${task.idle_since}. ${feedback}`);
  }

  if (task.overdue && !isFinal(task.state)) add('overdue', `It was due at ${task.due_at}, and is not verified.`);

  const claim = liveClaim(task);
  if (claim?.overdue) add('stalled', `${claim.agent} has held the claim since ${claim.held_since} without submitting.`);
  else if (task.ended_leases >= MAX_ENDED_LEASES && !isFinal(task.state)) {
    add('stalled', `${task.ended_leases} leases ran out without a submission.`);
  }
  return causes;
}
