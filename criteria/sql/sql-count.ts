import type { CriterionOf, Finding } from '../../core/task/criteria.ts';
import { count } from '../../core/text.ts';
import { type Before, type CheckContext, type CheckResult, isFinding, passIf } from '../define.ts';
import { ask } from './query.ts';
import { isRounded, ROUNDED_BOUND } from './sources.ts';

const DECIMAL = /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i;

export async function sqlCount(
  criterion: CriterionOf<'sql_count'>,
  context: CheckContext,
  before: Before<string>,
): Promise<CheckResult<string>> {
  const { query, source, delta } = criterion;
  const answer = await ask(criterion, { sql: query, source, rows: 2 }, context);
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

function compare(number: number, { min, max }: CriterionOf<'sql_count'>, observed: string): Finding {
  if (isRounded(number) && (number === min || number === max)) {
    return { status: 'error', observed: `${observed}, too close to the bound to tell: ${ROUNDED_BOUND}` };
  }
  return passIf(number >= (min ?? number) && number <= (max ?? number), observed);
}

/** In decimal, where 0.3 − 0.1 is 0.2 and a bigint keeps its last digit. */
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
