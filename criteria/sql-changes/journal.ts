// How a check asks the journal of a source. operations/journal/reading.sql defines what it reads.
import type { Finding } from '../../core/task/criteria.ts';
import { type CheckContext, isFinding } from '../define.ts';
import type { Query } from '../sql/sources.ts';

/** Runs a query that gives one JSON value. Throws a `Stop` if it gives none. */
export type ReadJson = <Value>(sql: string, settings?: Query['settings'], extraBytes?: number) => Promise<Value>;

/** Ends a check with this finding, from any of the queries that it takes. */
export class Stop extends Error {
  readonly finding: Finding;

  constructor(finding: Finding) {
    super(finding.observed);
    this.finding = finding;
  }
}

export function stopWithError(observed: string, { lasting = false } = {}): never {
  throw new Stop({ status: 'error', observed, ...(lasting && { lasting }) });
}

export async function orFinding<Result>(work: () => Promise<Result>): Promise<Result | Finding> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof Stop) return error.finding;
    throw error;
  }
}

export function jsonReader(query: CheckContext['query'], source: string | undefined): ReadJson {
  return async (sql, settings, extraBytes) => {
    // Postgres overestimates the cost of these queries, and would take seconds to compile them.
    const answer = await query({ sql, source, rows: 1, extraBytes, settings: { jit: 'off', ...settings } });
    if (isFinding(answer)) throw new Stop(answer);
    return JSON.parse(answer.rows[0]?.[0] ?? 'null');
  };
}

/** SQL condition for the entries that were committed after the snapshot `since`, and before `until` if there is one. */
export function committedBetween(since: string, until?: string): string {
  const [oldest] = since.split(':');
  const after = `xid >= '${oldest}' and not pg_visible_in_snapshot(xid, '${since}')`;
  return until ? `${after} and xid < '${until.split(':')[1]}' and pg_visible_in_snapshot(xid, '${until}')` : after;
}
