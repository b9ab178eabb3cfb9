import { z } from 'zod';
import { CHANGE_KINDS } from '../../core/contract/changes.ts';
import { strictObject } from '../../core/contract/parse.ts';
import { filledText } from '../../core/contract/values.ts';
import { PAST_TENSE } from '../../core/task/changes.ts';
import type { FieldsOf } from '../define.ts';
import { sourceName } from '../sql/query.ts';

const MAX_ITEMS = 100;

const name = filledText.max(200, 'at most 200 characters');
const names = z.array(name).max(MAX_ITEMS, `at most ${MAX_ITEMS} names`);
const rowCount = z.int().min(0, 'must not be negative').optional();

const entry = strictObject({
  table: name,
  change: z.enum(CHANGE_KINDS),
  where: filledText.optional(),
  was: filledText.optional(),
  columns: names.min(1, 'needs a column. Leave it out to allow any').optional(),
  count: rowCount,
  min: rowCount,
  max: rowCount,
}).superRefine(({ change, was, columns, count, min, max }, context) => {
  if (count !== undefined && (min ?? max) !== undefined) context.addIssue('takes count, or min and max, but not both');
  if ((min ?? 0) > (max ?? Number.POSITIVE_INFINITY)) context.addIssue('min is above max, so it could never pass');
  if (was && change === 'insert') context.addIssue('an inserted row has no old row for "was"');
  if (columns && change !== 'update') context.addIssue('"columns" goes only with an update');
});
export type Entry = z.output<typeof entry>;

export const fields = {
  source: sourceName,
  tables: names.min(1, 'needs a table. Leave it out for every tracked one').optional(),
  by: name.optional(),
  ignore_columns: names.optional(),
  expect: z.array(entry).max(MAX_ITEMS, `at most ${MAX_ITEMS} entries`),
};
export type Fields = FieldsOf<typeof fields>;

export function boundsOf({ count, min, max }: Entry): { min: number; max: number } {
  return { min: count ?? min ?? (max === undefined ? 1 : 0), max: count ?? max ?? Number.POSITIVE_INFINITY };
}

export function conditionsOf({ where, was }: Entry): string[] {
  return [where ?? [], was ?? []].flat();
}

/** "exactly 2 rows of customers updated (was owner = 'nadia'; where owner = 'lena'; only in owner)" */
export function describeEntry(expected: Entry): string {
  const { table, change, was, where, columns } = expected;
  const { min, max } = boundsOf(expected);
  const last = Number.isFinite(max) ? max : min;
  const details = [was && `was ${was}`, where && `where ${where}`, columns && `only in ${columns.join(', ')}`];
  const detail = details.filter(Boolean).join('; ');
  return `${describeRange(min, max)} ${last === 1 ? 'row' : 'rows'} of ${table} ${PAST_TENSE[change]}${detail && ` (${detail})`}`;
}

function describeRange(min: number, max: number): string {
  if (min === max) return `exactly ${min}`;
  if (!Number.isFinite(max)) return min === 0 ? 'any' : `at least ${min}`;
  return min === 0 ? `at most ${max}` : `${min} to ${max}`;
}

export function expects({ expect, tables, by }: Fields): string {
  const scope = `in ${tables?.join(', ') ?? 'any tracked table'}${by ? ` by role ${by}` : ''}`;
  return expect.length === 0
    ? `no change ${scope}`
    : `${expect.map(describeEntry).join(', ')}, and no other change ${scope}`;
}
