import type { Timestamp } from '../../core/time.ts';

export const DEFAULT_SOURCE = 'default';

/** What a check asks of a source. */
export interface Query {
  sql: string;
  /** Left out, it is the default source. */
  source?: string | undefined;
  /** How many rows to fetch. With 0 the query is planned and not run. */
  rows: number;
  /** Postgres settings that hold for this query alone. */
  settings?: Record<string, string> | undefined;
}

export interface SourceQuery extends Query {
  source: string;
  values: { task_id: string; started_at: Timestamp };
  timeoutMs: number;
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

/** The databases that criteria may read. */
export interface Sources {
  query(query: SourceQuery): Promise<SourceAnswer>;
}
