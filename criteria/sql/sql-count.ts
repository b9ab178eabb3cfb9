import { z } from 'zod';
import { filledText } from '../../core/contract/values.ts';
import type { Finding } from '../../core/task/criteria.ts';
import { count } from '../../core/text.ts';
import type { FieldsOf, Problem, ValidationContext } from '../define.ts';
import { type Before, type CheckContext, type CheckResult, defineCriterion, isFinding, passIf } from '../define.ts';
import { problemsOfPlan, sourceName } from './query.ts';

const ROUNDED_BOUND = 'a bound of 2^53 or more is rounded. Subtract it in the query, and compare with 0';
const DECIMAL = /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i;

const fields = {
  query: filledText,
  min: z.number().optional(),
  max: z.number().optional(),
  delta: z.boolean().optional(),
  source: sourceName,
};
type Fields = FieldsOf<typeof fields>;

export const sqlCount = defineCriterion({
  type: 'sql_count',
  fields,
  refine({ min, max }, context) {
    if (min === undefined && max === undefined) context.addIssue('needs min, max or both');
    if (min !== undefined && max !== undefined && min > max)
      context.addIssue('min is above max, so it could never pass');
  },
  expects: (criterion) => (criterion.delta ? `a change of ${range(criterion)} since the baseline` : range(criterion)),
  detailField: 'query',
  placeholders: { query: 'sql' },
  traits: ({ delta }) => ({ baseline: delta ? ['source', 'query'] : undefined }),
  validate,
  check,
  targets: ({ query, source, min = 0, delta }) => ({
    queries: [query],
    source,
    stricter:
      min > 0 && !delta ? { type: 'sql_count', query, ...(source && { source }), delta: true, min: 1 } : undefined,
  }),
});

function range({ min, max }: Fields): string {
  if (min === undefined) return `at most ${max}`;
  if (max === undefined) return `at least ${min}`;
  return min === max ? `exactly ${min}` : `between ${min} and ${max}`;
}

async function validate({ query, source, min = 0, max = 0 }: Fields, context: ValidationContext): Promise<Problem[]> {
  const plan = await context.planQuery({ sql: query, source });
  const problems = problemsOfPlan(plan);
  if (plan && 'columns' in plan && plan.columns !== 1) {
    problems.push({ warning: `the query returns ${count(plan.columns, 'column')}, and the check needs one` });
  }
  if (isRounded(min) || isRounded(max)) problems.push({ warning: ROUNDED_BOUND });
  return problems;
}

async function check(criterion: Fields, context: CheckContext, before: Before<string>): Promise<CheckResult<string>> {
  const { query, source, delta } = criterion;
  const answer = await context.query({ sql: query, source, rows: 2 });
  if (isFinding(answer)) return answer;
  if (answer.columns !== 1) return notOneNumber(count(answer.columns, 'column'));
  if (answer.rows.length > 1) return notOneNumber('several rows');

  const value = answer.rows[0]?.[0];
  if (value === undefined) return { status: 'fail', observed: 'no row' };
  if (value === null) return { status: 'fail', observed: 'NULL' };
  if (!DECIMAL.test(value)) return notOneNumber(`"${value}"`);

  if (!delta) return compare(Number(value), criterion, value);
  const start = before === undefined ? value : (before ?? '0');
  const change = subtract(value, start);
  return { ...compare(change, criterion, `a change of ${change}, from ${start} to ${value}`), snapshot: value };
}

function compare(number: number, { min, max }: Fields, observed: string): Finding {
  if (isRounded(number) && (number === min || number === max)) {
    return { status: 'error', observed: `${observed}, too close to the bound to tell: ${ROUNDED_BOUND}` };
  }
  return passIf(number >= (min ?? number) && number <= (max ?? number), observed);
}

/** Subtracts in decimal, so that 0.3 − 0.1 is 0.2 and a bigint keeps its last digit. */
function subtract(to: string, from: string): number {
  if (/e/i.test(to + from)) return Number(to) - Number(from);
  const places = Math.max(...[to, from].map((number) => number.split('.')[1]?.length ?? 0));
  const scaled = (number: string): bigint => {
    const [whole, fraction = ''] = number.split('.');
    return BigInt(whole + fraction.padEnd(places, '0'));
  };
  return Number(`${scaled(to) - scaled(from)}e-${places}`);
}

function notOneNumber(what: string): Finding {
  return { status: 'error', observed: `the query must return one number, and returned ${what}` };
}

/** From 2^53 on, neighbouring integers are one and the same number to JavaScript, and so to `min` and `max`. */
function isRounded(number: number): boolean {
  return Math.abs(number) > Number.MAX_SAFE_INTEGER;
}
