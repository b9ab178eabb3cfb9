import ms from 'ms';

/** ISO 8601 in UTC: it reads well in a workflow history and survives JSON. */
export type Timestamp = string;

export function timestamp(epochMs: number): Timestamp {
  return new Date(epochMs).toISOString();
}

/** Milliseconds in "90s", "1.5h" or "2 days". NaN for anything else, a bare number included. */
export function durationMs(duration: string): number {
  if (!/[a-z]$/i.test(duration)) return Number.NaN;
  return Math.round(ms(duration as ms.StringValue));
}
