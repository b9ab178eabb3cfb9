import type { Timestamp } from './time.ts';

export const DEFAULT_SOURCE = 'default';

export interface SourceQuery {
  source: string;
  sql: string;
  values: { task_id: string; started_at: Timestamp };
  timeoutMs: number;
  /** How many rows to fetch. With 0 the query is planned and not run. */
  rows: number;
  /** Aborts when nobody wants the answer any more. */
  cancelled?: AbortSignal | undefined;
}

/** Why a query gave no rows. Only `unreachable` may mend itself within seconds. */
export type SourceProblem = 'misconfigured' | 'unreachable' | 'malformed' | 'missing_object' | 'failed';

export interface SourceRows {
  columns: number;
  rows: (string | null)[][];
}

export type SourceAnswer = SourceRows | { problem: SourceProblem; message: string };

/** A criterion's query, fit to stand inside one of ours. The line break ends a comment that it may end in. */
export function subquery(sql: string): string {
  return `(${sql.trimEnd().replace(/;[ \t]*(--[^\n']*)?$/, '')}\n) given`;
}

/** The databases that criteria may read. */
export interface Sources {
  query(query: SourceQuery): Promise<SourceAnswer>;
}
