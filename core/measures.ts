import type { Verification } from './contract/responses.ts';

/** Upper bounds, in seconds. */
export const CHECK_TIME_BUCKETS = [0.01, 0.1, 1, 10, 60, 600, Number.POSITIVE_INFINITY];

export interface Count {
  name: 'verdicts' | 'checks' | 'checks_within' | 'check_seconds' | 'judge_tokens';
  labels: string[];
  value: number;
}

/** What one verification adds to the counters. An operator's decision repeats checks that were counted before. */
export function countsOf({ verdict, checks, decided_by, heuristic }: Verification): Count[] {
  const by = decided_by !== null ? 'operator' : heuristic ? 'heuristic' : 'checks';
  const counts: Count[] = verdict ? [{ name: 'verdicts', labels: [verdict, by], value: 1 }] : [];
  for (const { type, status, duration_ms, judge } of decided_by === null ? checks : []) {
    counts.push({ name: 'checks', labels: [type, status], value: 1 });
    if (judge) counts.push({ name: 'judge_tokens', labels: [], value: judge.input_tokens + judge.output_tokens });
    if (duration_ms === undefined) continue;
    const bucket = CHECK_TIME_BUCKETS.find((bound) => duration_ms / 1000 <= bound);
    counts.push({ name: 'checks_within', labels: [type, String(bucket)], value: 1 });
    counts.push({ name: 'check_seconds', labels: [type], value: duration_ms / 1000 });
  }
  return counts;
}
