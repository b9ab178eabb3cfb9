import { z } from 'zod';
import { fileDiff } from './git.ts';
import { strictObject } from './parse.ts';

export const CHANGE_KINDS = ['insert', 'update', 'delete'] as const;
const MAX_ROWS_IN_A_DIFF = 1000;

const columnValues = z.record(z.string(), z.string().nullable());

export const changedRow = z.object({
  table: z.string(),
  change: z.enum(CHANGE_KINDS),
  key: columnValues.describe('The primary key.'),
  columns: z.array(z.string()).describe('For an update, the columns that differ.'),
  expected: z.boolean().describe('An entry of `expect` matches the row.'),
  old: columnValues.describe(
    'As text. A summary cuts values short, and has only the columns that a `where` or `was` names.',
  ),
  new: columnValues,
});
export type ChangedRow = z.output<typeof changedRow>;

const changedTable = z.object({
  table: z.string(),
  inserted: z.int(),
  updated: z.int(),
  deleted: z.int(),
  truncated: z.boolean(),
  unexpected: z.int().describe('The changed rows that no entry matches.'),
});
export type ChangedTable = z.output<typeof changedTable>;

export const changeSummary = z
  .object({
    tables: z.array(changedTable).describe('The tables that changed.'),
    rows: z.array(changedRow).describe('The first of the changed rows, starting with those that were not expected.'),
    left_out: z.int().describe('Writes of a row that belong to another task, or with `by` to another role.'),
    until: z.string().describe("The source's snapshot that the check read up to."),
  })
  .meta({ id: 'ChangeSummary' });
export type ChangeSummary = z.output<typeof changeSummary>;

export const diffQuery = strictObject({
  values: z
    .enum(['true', 'false'])
    .default('false')
    .transform((text) => text === 'true')
    .describe('Read the values of all columns from the journal. For an author or an operator.'),
  limit: z.coerce
    .number<number>()
    .refine(
      (size) => Number.isInteger(size) && size >= 1 && size <= MAX_ROWS_IN_A_DIFF,
      `needs a whole number from 1 to ${MAX_ROWS_IN_A_DIFF}`,
    )
    .optional()
    .describe('Read up to this many rows from the journal.'),
});
export type DiffQuery = z.output<typeof diffQuery>;

export const taskDiff = z
  .object({
    task_id: z.string(),
    attempt: z.int().nullable().describe('The attempt whose checks saw these changes. Null for the changes so far.'),
    files: fileDiff.nullable().describe('As the last check saw them. Null before that, and outside a git repository.'),
    databases: z.array(
      z.object({
        name: z.string().describe("The criterion's name."),
        changes: changeSummary.nullable(),
        cause: z.string().nullable().describe('Why the changes cannot be shown.'),
      }),
    ),
  })
  .meta({ id: 'TaskDiff' });
export type TaskDiff = z.output<typeof taskDiff>;
