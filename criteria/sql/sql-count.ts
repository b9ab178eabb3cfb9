import { z } from 'zod';
import { filledText } from '../../core/contract/values.ts';
import type { Finding } from '../../core/task/criteria.ts';
import { count } from '../../core/text.ts';
import type { FieldsOf, Problem, ValidationContext } from '../define.ts';
import {
  alsoAsk,
  ask,
  type Before,
  type CheckContext,
  type CheckResult,
  defineCriterion,
  isFinding,
  passIf,
} from '../define.ts';
import { problemsOfPlan, sourceName } from './query.ts';
import { readSyntax } from './syntax.ts';

const ROUNDED_BOUND = 'a bound of 2^53 or more is rounded. Subtract it in the query, and compare with 0';
const DECIMAL = /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i;

/** The snapshot of a query that could not run, although it reads a table that was there. */
const UNKNOWN = 'unknown';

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
  if (isFinding(answer)) {
    const lacksStart = delta && before === undefined && answer.status === 'fail';
    return lacksStart && !(await readsOnlyMissingTables(criterion, context))
      ? { ...answer, snapshot: UNKNOWN }
      : answer;
  }
  if (answer.columns !== 1) return notOneNumber(count(answer.columns, 'column'));
  if (answer.rows.length > 1) return notOneNumber('several rows');

  const value = answer.rows[0]?.[0];
  if (value === undefined || value === null) {
    // The sum of no rows is NULL, and so is the stock of an item that was deleted by mistake.
    const observed = value === null ? 'NULL' : 'no row';
    const ifZero = measure('0', criterion, before);
    if (ifZero.status === 'fail' || (delta && before === undefined)) return { status: 'fail', observed };
    const question = `The query gave ${observed} and no number: does that stand for 0 here?`;
    return alsoAsk(ifZero, question, ifZero.question ? `${observed}, taken as ${ifZero.observed}` : observed);
  }
  return DECIMAL.test(value) ? measure(value, criterion, before) : notOneNumber(`"${value}"`);
}

function measure(value: string, criterion: Fields, before: Before<string>): CheckResult<string> {
  if (!criterion.delta) return compare(Number(value), criterion, value);
  if (before === UNKNOWN) {
    const observed = `${value}, and no number at the baseline, when a table or column of the query was missing`;
    // A count cannot have grown by more than it is.
    if (Number(value) >= 0 && Number(value) < (criterion.min ?? 0)) return passIf(false, observed);
    return ask(`Has the work changed the query's number by ${range(criterion)}?`, observed);
  }
  const start = before === undefined ? value : (before ?? '0');
  const change = subtract(value, start);
  return { ...compare(change, criterion, `a change of ${change}, from ${start} to ${value}`), snapshot: value };
}

/** Only then is it certain that none of the rows that the query will count were there before the work. */
async function readsOnlyMissingTables({ query, source }: Fields, context: CheckContext): Promise<boolean> {
  const tables = (await readSyntax(query))?.references ?? [];
  const plans = await Promise.all(
    tables.map(({ name }) => context.query({ sql: `select from ${name}`, source, rows: 0 })),
  );
  return plans.length > 0 && plans.every((plan) => isFinding(plan) && plan.status === 'fail');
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
