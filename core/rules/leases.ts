import type { State } from '../contract/enums.ts';
import type { Policy } from '../task/policy.ts';
import { liveClaim, type Task } from '../task/task.ts';
import { durationMs, timestamp } from '../time.ts';
import { stopUntilRetry } from './redo.ts';
import { moveTo, note, type StepBuilder } from './step-builder.ts';

/** The state of a task while nobody works on it. */
export function unclaimedState(task: Task): State {
  return task.attempts > 0 ? 'correcting' : 'pending';
}

export function startLease(step: StepBuilder, claim: { id: string; agent: string }): void {
  const { id, agent } = claim;
  step.task.claim = { id, agent, held_since: timestamp(step.now), expires_at: null, ended: false, overdue: false };
  renewLease(step);
}

export function renewLease({ task, now }: StepBuilder): void {
  task.claim &&= { ...task.claim, expires_at: timestamp(now + durationMs(task.lease)), extended_at: undefined };
}

export function suspendLease({ task }: StepBuilder): void {
  task.claim &&= { ...task.claim, expires_at: null, overdue: false };
}

export function endClaim({ task }: StepBuilder): void {
  task.claim &&= { ...task.claim, expires_at: null, ended: true };
}

/** When `applyDeadlines` next has something to do, in epoch milliseconds. */
export function claimDeadline(task: Task, policy: Policy): number | null {
  const claim = liveClaim(task);
  if (!claim?.expires_at) return null;
  const overdueAt = claim.overdue ? Number.POSITIVE_INFINITY : Date.parse(claim.held_since) + policy.max_claim_ms;
  return Math.min(Date.parse(claim.expires_at), overdueAt);
}

/** Runs before every command, so that no rule depends on a timer having fired on time. */
export function applyDeadlines(step: StepBuilder): void {
  const { task, now, policy } = step;
  const claim = liveClaim(task);
  if (!claim?.expires_at) return;

  if (now >= Date.parse(claim.expires_at)) {
    endClaim(step);
    task.ended_leases += 1;
    stopUntilRetry(step, 'lease_ended');
    moveTo(step, unclaimedState(task), 'lease_ended', `The lease of ${claim.agent} ran out`, { agent: claim.agent });
  } else if (!claim.overdue && now >= Date.parse(claim.held_since) + policy.max_claim_ms) {
    task.claim = { ...claim, overdue: true };
    note(step, 'claim_overdue', `${claim.agent} has held the claim too long`, { agent: claim.agent });
  }
}
