import { durationSetting } from './time.ts';

/** The durations in the rules. They are configuration, since real Temporal cannot skip time. */
export interface Policy {
  /** The pauses between rounds of checks that end in an error. After the last, the task escalates. */
  recheck_after_ms: number[];
  max_claim_ms: number;
}

export const DEFAULT_POLICY: Policy = {
  recheck_after_ms: [2000, 10_000, 60_000, 300_000],
  max_claim_ms: 24 * 3_600_000,
};

/** How often Temporal runs the checks at once, for a fault that may pass, before the round counts as an error. */
export const TRIES_PER_ROUND = 3;
export const JUDGE_TRIES = 4;
/** The longest Retry-After that is waited for. */
export const MAX_JUDGE_PAUSE_MS = 15 * 60_000;
export const MAX_ENDED_LEASES = 3;
export const MAX_AUTOMATIC_FIXES = 2;

export function readStuckAfter(env: Record<string, string | undefined>): number {
  return durationSetting('COUNTERSIGN_STUCK_AFTER', env.COUNTERSIGN_STUCK_AFTER || '6h');
}
