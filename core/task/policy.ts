import { durationSetting } from '../time.ts';

/** The rules' settings. A workflow loads them with its task, so they are recorded in its history. */
export interface Policy {
  /** The delays before each retry of a round of checks that ended in an error. After the last, the task escalates. */
  retry_delays_ms: number[];
  max_claim_ms: number;
}

/** The durations are configurable because a real Temporal server cannot skip time. */
export const DEFAULT_POLICY: Policy = {
  retry_delays_ms: [2000, 10_000, 60_000, 300_000],
  max_claim_ms: 24 * 3_600_000,
};

/** For use outside a workflow. Only workers know COUNTERSIGN_MAX_CLAIM, so the server relies on what they recorded. */
export const SERVER_POLICY: Policy = { ...DEFAULT_POLICY, max_claim_ms: Number.POSITIVE_INFINITY };

/** How many times Temporal tries the checks on a transient fault before the round counts as an error. */
export const TRIES_PER_ROUND = 3;
export const JUDGE_TRIES = 4;
/** The longest Retry-After from the judge's server that is honoured with a retry. */
export const MAX_JUDGE_PAUSE_MS = 15 * 60_000;
export const MAX_ENDED_LEASES = 3;
export const MAX_AUTOMATIC_FIXES = 2;

export function readStuckAfter(env: Record<string, string | undefined>): number {
  return durationSetting('COUNTERSIGN_STUCK_AFTER', env.COUNTERSIGN_STUCK_AFTER || '6h');
}
