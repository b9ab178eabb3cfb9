import ms from 'ms';
import { refuse } from './errors.ts';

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

/** `due` is a time, or a duration from `createdAt`. */
export function dueAt(due: string | null | undefined, createdAt: number): Timestamp | null {
  if (!due) return null;
  const length = durationMs(due);
  return timestamp(Number.isNaN(length) ? Date.parse(due) : createdAt + length);
}

export function durationSetting(variable: string, text: string): number {
  const duration = text.trim() === '' ? Number.NaN : durationMs(text.trim());
  return duration > 0
    ? duration
    : refuse('invalid', `${variable}: "${text}" is not a duration with its unit, such as 90s or 1.5h.`);
}

/** The header is a number of seconds or a date. 0 if it is neither. */
export function retryAfterMs(header: string | null | undefined): number {
  return Math.max(0, Number(header) * 1000 || Date.parse(header ?? '') - Date.now() || 0);
}

/** The smallest offset of another clock that fits a reading taken between two local times, so latency adds nothing. */
export function minClockOffset(theirs: number, sentAt: number, answeredAt: number): number {
  return theirs - Math.min(Math.max(theirs, sentAt), answeredAt);
}
