import { MAX_ENDED_LEASES } from './policy.ts';
import { isFinal } from './states.ts';
import { awaitsApproval, isBlocked, isDeadEnd, isExhausted, liveClaim, type Task } from './task.ts';
import { count, excerpt } from './text.ts';
import { describeChecks } from './verdict.ts';

export const ESCALATION_REASONS = [
  'attempts_exhausted',
  'fixes_exhausted',
  'stalled',
  'check_error',
  'needs_review',
  'blocked',
  'failed',
  'dependency_failed',
] as const;

export interface Escalation {
  reason: (typeof ESCALATION_REASONS)[number];
  detail: string;
}

/**
 * What about this task needs an operator. An escalation opens when its cause appears here and closes when it goes, so
 * no rule has to remember either. `dependency_failed` lies between tasks, and is the store's to find.
 */
export function causesForEscalation(task: Task): Escalation[] {
  const causes: Escalation[] = [];
  const add = (reason: Escalation['reason'], detail: string): void => {
    causes.push({ reason, detail: excerpt(detail, 2000) });
  };
  const feedback = describeChecks(task.feedback);

  if (isExhausted(task))
    add('attempts_exhausted', `Not verified after ${count(task.attempts, 'attempt')}. ${feedback}`);
  if (isBlocked(task)) add('blocked', `The agent is blocked: ${task.stop_reason}`);
  if (isDeadEnd(task) && task.state === 'failed') add('failed', `The agent gave up: ${task.stop_reason}`);
  if (isDeadEnd(task) && task.state === 'rejected') {
    add('fixes_exhausted', `Rejected after ${count(task.fix_number, 'correction task')}. ${feedback}`);
  }

  if (awaitsApproval(task)) add('needs_review', `Attempt ${task.attempts} waits for an operator's approval.`);
  if (task.review?.due_at === null && task.review.errors > 0) {
    const broken = task.verification?.checks.filter((check) => check.status === 'error') ?? [];
    add('check_error', `No verdict after ${count(task.review.errors, 'round')} of checks. ${describeChecks(broken)}`);
  }

  const claim = liveClaim(task);
  if (claim?.overdue) add('stalled', `${claim.agent} has held the claim since ${claim.held_since} without submitting.`);
  else if (task.ended_leases >= MAX_ENDED_LEASES && !isFinal(task.state)) {
    add('stalled', `${task.ended_leases} leases ran out without a submission.`);
  }
  return causes;
}
