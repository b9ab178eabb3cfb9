import type { State } from '../contract/enums.ts';
import type { Policy } from '../task/policy.ts';
import { liveClaim, type Task } from '../task/task.ts';
import { durationMs, timestamp } from '../time.ts';
import { type Draft, moveTo, note } from './step-builder.ts';

/** Where a task rests while nobody works on it. */
export function restingState(task: Task): State {
  return task.attempts > 0 ? 'correcting' : 'pending';
}

export function startLease(draft: Draft, claim: { id: string; agent: string }): void {
  const { id, agent } = claim;
  draft.task.claim = { id, agent, held_since: timestamp(draft.now), expires_at: null, ended: false, overdue: false };
  renewLease(draft);
}

export function renewLease({ task, now }: Draft): void {
  task.claim &&= { ...task.claim, expires_at: timestamp(now + durationMs(task.lease)) };
}

export function suspendLease({ task }: Draft): void {
  task.claim &&= { ...task.claim, expires_at: null, overdue: false };
}

export function endClaim({ task }: Draft): void {
  task.claim &&= { ...task.claim, expires_at: null, ended: true };
}

/** When `passTime` next has something to do, in epoch milliseconds. */
export function claimDeadline(task: Task, policy: Policy): number | null {
  const claim = liveClaim(task);
  if (!claim?.expires_at) return null;
  const overdueAt = claim.overdue ? Number.POSITIVE_INFINITY : Date.parse(claim.held_since) + policy.max_claim_ms;
  return Math.min(Date.parse(claim.expires_at), overdueAt);
}

/** Runs before every command, so that no rule depends on a timer having fired on time. */
export function passTime(draft: Draft): void {
  const { task, now, policy } = draft;
  const claim = liveClaim(task);
  if (!claim?.expires_at) return;

  if (now >= Date.parse(claim.expires_at)) {
    endClaim(draft);
    task.ended_leases += 1;
    moveTo(draft, restingState(task), 'lease_ended', `The lease of ${claim.agent} ran out`, { agent: claim.agent });
  } else if (!claim.overdue && now >= Date.parse(claim.held_since) + policy.max_claim_ms) {
    task.claim = { ...claim, overdue: true };
    note(draft, 'claim_overdue', `${claim.agent} has held the claim too long`, { agent: claim.agent });
  }
}
