import type { Timestamp } from '../../core/time.ts';

export const DEFAULT_SOURCE = 'default';

export interface SourceQuery {
  source: string;
  sql: string;
  values: { task_id: string; started_at: Timestamp };
  timeoutMs: number;
  /** How many rows to fetch. With 0 the query is planned and not run. */
  rows: number;
  /** Postgres settings that hold for this query alone. */
  settings?: Record<string, string> | undefined;
  /** Aborts when nobody wants the answer any more. */
  cancelled?: AbortSignal | undefined;
}

/**
 * Why a query gave no rows. Only `unreachable` may mend itself within seconds. With `hidden`, the source's role may not
 * see all that the query asks about; with `missing_object`, no role would.
 */
export type SourceProblem = 'misconfigured' | 'unreachable' | 'malformed' | 'missing_object' | 'hidden' | 'failed';

export interface SourceFailure {
  problem: SourceProblem;
  message: string;
}

export interface SourceRows {
  columns: number;
  rows: (string | null)[][];
}

export type SourceAnswer = SourceRows | SourceFailure;

/** A criterion's query, fit to stand inside one of ours. The line break ends a comment that it may end in. */
export function subquery(sql: string): string {
  return `(${sql.trimEnd().replace(/;[ \t]*(--[^\n']*)?$/, '')}\n) given`;
}

/** From 2^53 on, neighbouring integers are one and the same number to JavaScript, and so to `min` and `max`. */
export function isRounded(number: number): boolean {
  return Math.abs(number) > Number.MAX_SAFE_INTEGER;
}

export const ROUNDED_BOUND = 'a bound of 2^53 or more is rounded. Subtract it in the query, and compare with 0';

/** The databases that criteria may read. */
export interface Sources {
  query(query: SourceQuery): Promise<SourceAnswer>;
}
