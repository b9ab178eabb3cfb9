import type { ChangedRow, ChangedTable, ChangeSummary } from '../contract/changes.ts';
import { count } from '../text.ts';

// The words for what changed in a database. Feedback, `task diff`, the dashboard and the judge share them.

/** When a task that a label names was claimed, in epoch milliseconds by the ledger's clock. */
export interface ClaimPeriod {
  label: string;
  from: number;
  /** Null if the claim is still held. */
  until: number | null;
}

export const PAST_TENSE = { insert: 'inserted', update: 'updated', delete: 'deleted' } as const;

/** "customers: 2 updated, 1 deleted" */
export function describeTable(table: ChangedTable): string {
  const counts = Object.values(PAST_TENSE).flatMap((kind) => (table[kind] > 0 ? `${table[kind]} ${kind}` : []));
  return `${table.table}: ${[...(table.truncated ? ['truncated'] : []), ...counts].join(', ')}`;
}

/** "id=7" */
export function describeKey({ key }: ChangedRow): string {
  return Object.entries(key)
    .map(([column, value]) => `${column}=${value}`)
    .join(', ');
}

/** `owner: "nadia" → "lena", email`: the columns of a changed row, with the values that may be shown. */
export function describeColumns(row: ChangedRow): string {
  const values = row.change === 'delete' ? row.old : row.new;
  const columns = row.change === 'update' ? row.columns : Object.keys(values);
  const shown = (value: string | null | undefined): string => (value == null ? 'NULL' : JSON.stringify(value));
  return columns
    .map((column) => {
      if (!Object.hasOwn(values, column)) return column;
      return `${column}: ${row.change === 'update' ? `${shown(row.old[column])} → ` : ''}${shown(values[column])}`;
    })
    .join(', ');
}

export function describeRow(row: ChangedRow): string {
  const columns = describeColumns(row);
  return `${row.table} (${describeKey(row)}) ${PAST_TENSE[row.change]}${columns && ` [${columns}]`}`;
}

/** What the rows of a summary do not show. */
export function describeOmissions({ tables, rows, left_out }: ChangeSummary): string[] {
  const unlisted = tables.reduce((sum, table) => sum + table.inserted + table.updated + table.deleted, -rows.length);
  return [
    ...(unlisted > 0 ? [`${count(unlisted, 'more row')} changed.`] : []),
    ...(left_out > 0 ? [`Left out: ${count(left_out, 'change')} by others.`] : []),
  ];
}

export function describeChanges(summary: ChangeSummary): string[] {
  return [
    ...(summary.tables.length > 0 ? summary.tables.map(describeTable) : ['No row changed.']),
    ...summary.rows.map((row) => `- ${describeRow(row)}${row.expected ? '' : ', not expected'}`),
    ...describeOmissions(summary),
  ];
}
