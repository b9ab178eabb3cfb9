import type { Placeholders } from '../../core/task/placeholders.ts';

export const DEFAULT_SOURCE = 'default';

/** A query that a check sends to a source. */
export interface Query {
  sql: string;
  /** Left out, it is the default source. */
  source?: string | undefined;
  /** How many rows to fetch. With 0 the query is planned and not run. */
  rows: number;
  /** Raises the limit of the answer, which is 1 MiB. */
  extraBytes?: number | undefined;
  /** Postgres settings that hold for this query alone. */
  settings?: Record<string, string> | undefined;
}

export interface SourceQuery extends Query {
  source: string;
  values: Placeholders;
  timeoutMs: number;
  /** Aborts when the result is no longer needed. */
  cancelled?: AbortSignal | undefined;
}

/**
 * Why a query failed. Only `unreachable` may clear up within seconds. With `hidden`, the source's role may not see
 * everything that the query reads; with `missing_object`, no role would. With `bad_result`, a field of the agent's
 * result is no value of the type that the query needs.
 */
export type SourceProblem =
  'misconfigured' | 'unreachable' | 'malformed' | 'missing_object' | 'hidden' | 'bad_result' | 'failed';

export interface SourceFailure {
  problem: SourceProblem;
  message: string;
  /** The SQLSTATE, if Postgres gave one. */
  code?: string;
}

export interface SourceRows {
  columns: number;
  rows: (string | null)[][];
}

export type SourceAnswer = SourceRows | SourceFailure;

/** Wraps a criterion's query as a subquery. The line break ends any trailing comment. */
export function subquery(sql: string): string {
  return `(${sql.trimEnd().replace(/;[ \t]*(--[^\n']*)?$/, '')}\n) given`;
}

/** The databases that criteria may read. */
export interface Sources {
  query(query: SourceQuery): Promise<SourceAnswer>;
}
