import { type CriterionOf, type Finding, timeoutMs } from '../../core/criteria.ts';
import { DEFAULT_SOURCE } from '../../core/sources.ts';
import { count } from '../../core/text.ts';
import type { CheckContext } from './checker.ts';

const DECIMAL = /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i;

export async function sqlCount(criterion: CriterionOf<'sql_count'>, context: CheckContext): Promise<Finding> {
  const { query, source = DEFAULT_SOURCE, min = Number.NEGATIVE_INFINITY, max = Number.POSITIVE_INFINITY } = criterion;
  const answer = await context.sources.query({
    source,
    sql: query,
    values: context.placeholders,
    timeoutMs: timeoutMs(criterion),
    rows: 2,
    cancelled: context.cancelled,
  });

  if ('problem' in answer) {
    if (answer.problem === 'unreachable') throw new Error(answer.message);
    // Making the table may have been the task.
    return { status: answer.problem === 'missing_object' ? 'fail' : 'error', observed: answer.message };
  }
  if (answer.columns !== 1) return notOneNumber(count(answer.columns, 'column'));
  if (answer.rows.length > 1) return notOneNumber('several rows');

  const value = answer.rows[0]?.[0];
  if (value === undefined) return { status: 'fail', observed: 'no row' };
  if (value === null) return { status: 'fail', observed: 'NULL' };
  if (!DECIMAL.test(value)) return notOneNumber(`"${value}"`);
  return { status: Number(value) >= min && Number(value) <= max ? 'pass' : 'fail', observed: value };
}

function notOneNumber(what: string): Finding {
  return { status: 'error', observed: `the query must return one number, and returned ${what}` };
}
