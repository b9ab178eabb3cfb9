import { randomUUID } from 'node:crypto';
import type { Countersign, ImportOutcome } from '../../client/index.ts';
import { type ImportRow, importRow, MAX_ROWS_PER_BATCH } from '../../core/contract/imports.ts';
import { parse } from '../../core/contract/parse.ts';
import { messageOf } from '../../core/errors.ts';
import { LIMITS } from '../../core/limits.ts';
import { byteLength, count } from '../../core/text.ts';
import { fields, printable } from '../output.ts';
import { type Rejection, readSource, type SourceOptions } from './rows.ts';

export interface ImportReport {
  dry_run: boolean;
  /** Under a dry run, those that would be. */
  imported: Omit<ImportOutcome, 'outcome' | 'cause'>[];
  already_present: string[];
  refused: Rejection[];
  metadata_columns: string[];
  notices: string[];
}

export async function importSource(
  client: Countersign,
  source: string,
  options: SourceOptions & { dryRun?: boolean },
): Promise<ImportReport> {
  const { rows, rejections: refused, metadataColumns, notices } = await readSource(source, options);
  const valid = rows.flatMap(({ place, row }) => {
    try {
      return [parse(importRow, row, { depthInRequest: 2 })];
    } catch (error) {
      refused.push({
        place,
        id: row.id,
        cause: messageOf(error).replace(/unknown (key|type) .*/, '$&; --map yours=ours renames it'),
      });
      return [];
    }
  });

  const dry_run = options.dryRun ?? false;
  const report: ImportReport = {
    dry_run,
    imported: [],
    already_present: [],
    refused,
    metadata_columns: metadataColumns,
    notices,
  };
  const placeOf = new Map(rows.map(({ place, row }) => [row.id, place]));
  const import_id = randomUUID().slice(0, 8);
  for (const batch of inBatches(valid)) {
    for (const { outcome, cause, ...row } of (await client.importRows({ import_id, dry_run, rows: batch })).items) {
      if (outcome === 'imported') report.imported.push(row);
      else if (outcome === 'present') report.already_present.push(row.id);
      else refused.push({ place: placeOf.get(row.id) ?? '', id: row.id, cause: cause ?? '' });
    }
  }
  refused.sort((a, b) => a.place.localeCompare(b.place, 'en', { numeric: true }));
  return report;
}

export function importText({
  dry_run,
  imported,
  already_present,
  refused,
  metadata_columns,
  notices,
}: ImportReport): string {
  const states = [...new Set(imported.flatMap(({ state }) => state ?? []))].sort();
  const idsOf = (matches: (row: ImportReport['imported'][number]) => boolean): string[] =>
    imported.filter(matches).map(({ id }) => id);
  const routines = idsOf((row) => row.routine);
  const judged = idsOf((row) => row.needs_judge);
  return [
    `${dry_run ? 'Would import' : 'Imported'} ${count(imported.length, 'row')}; ${already_present.length} there already; ${refused.length} refused.`,
    ...fields({
      tasks: states.map((state) => `${idsOf((row) => row.state === state).length} ${state}`).join(', '),
      'paused routines': routines.length > 0 && `${routines.join(', ')} (countersign routine resume ID)`,
      'need a judge': judged.length > 0 && `${judged.join(', ')} (without one, an operator decides)`,
      'kept as metadata': metadata_columns.join(', '),
    }),
    ...notices.map((notice) => `  warning: ${notice}`),
    ...imported.flatMap(({ id, warnings }) =>
      warnings.filter((text) => !text.includes('no judge')).map((text) => `  warning: ${id}: ${printable(text)}`),
    ),
    ...refused.map(({ place, id, cause }) =>
      printable(`refused: ${place}${id === null ? '' : `, id ${id}`}: ${cause}`),
    ),
  ].join('\n');
}

function* inBatches(rows: ImportRow[]): Generator<ImportRow[]> {
  let [batch, bytes] = [[] as ImportRow[], 0];
  for (const row of rows) {
    const size = byteLength(JSON.stringify(row));
    if (batch.length === MAX_ROWS_PER_BATCH || (batch.length > 0 && bytes + size > LIMITS.requestBytes / 2)) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(row);
    bytes += size;
  }
  if (batch.length > 0) yield batch;
}
