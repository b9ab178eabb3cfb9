// Which of the changed rows are listed, and with which values.

import type { ChangedRow } from '../../core/contract/changes.ts';
import { EVIDENCE_LIMITS } from '../../core/limits.ts';
import { byteLength, excerpt } from '../../core/text.ts';

export interface Bounds {
  rows: number;
  bytes: number;
}

export type Listing = Bounds & { valueLength: number };

/** A summary is stored with the verdict, and passes through the workflow's history. */
export const SUMMARY: Listing = { rows: 20, bytes: 8 * 1024, valueLength: 60 };
export const DIFF: Listing = { rows: 100, bytes: 512 * 1024, valueLength: 500 };
/** Values are not cut, since the journal has none over 2,000 bytes. */
export const EVIDENCE: Bounds = { rows: EVIDENCE_LIMITS.rows, bytes: EVIDENCE_LIMITS.rowsLength };

/** As many rows as fit, and at least one, starting with those that were not expected. */
export function firstRows(rows: ChangedRow[], bounds: Bounds): ChangedRow[] {
  let bytes = 0;
  return rows
    .toSorted((a, b) => Number(a.expected) - Number(b.expected))
    .slice(0, bounds.rows)
    .filter((row, index) => {
      bytes += byteLength(JSON.stringify(row));
      return index === 0 || bytes <= bounds.bytes;
    });
}

/** The row with short values, and without those of columns other than `shown`, if that is given. */
export function abridge(row: ChangedRow, shown: string[] | undefined, { valueLength }: Listing): ChangedRow {
  const short = (values: ChangedRow['key'], names?: string[]): ChangedRow['key'] =>
    Object.fromEntries(
      Object.entries(values)
        .filter(([name]) => names?.includes(name) ?? true)
        .map(([name, value]) => [name, value && excerpt(value, valueLength)]),
    );
  return { ...row, key: short(row.key), old: short(row.old, shown), new: short(row.new, shown) };
}
