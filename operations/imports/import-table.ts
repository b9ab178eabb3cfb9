import { randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import { fields, printable } from '../../cli/output.ts';
import type { Countersign, ImportOutcome } from '../../client/index.ts';
import { type ImportRow, importRow, MAX_ROWS_PER_BATCH } from '../../core/contract/imports.ts';
import { parse } from '../../core/contract/parse.ts';
import { messageOf } from '../../core/errors.ts';
import { LIMITS } from '../../core/limits.ts';
import { dependsOnRefused, inWaves } from '../../core/task/dependency-order.ts';
import { byteLength, count, listSome } from '../../core/text.ts';
import { withRelativePaths } from './criteria.ts';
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
  options: SourceOptions & { dryRun?: boolean; workspace?: string },
): Promise<ImportReport> {
  const { rows, rejections: refused, metadataColumns, notices } = await readSource(source, options);
  const placeOf = new Map(rows.map(({ place, row }) => [row.id, place]));
  // A second row with an id is refused, and the first one stands.
  const refusedIds = new Set(refused.flatMap(({ id }) => (id === null || placeOf.has(id) ? [] : [id])));
  const reject = (id: string, cause: string): void => {
    refused.push({ place: placeOf.get(id) ?? '', id, cause });
    refusedIds.add(id);
  };

  const root = resolve(options.workspace ?? '.');
  const moved: string[] = [];
  const valid = rows.flatMap(({ row }) => {
    try {
      const placed = withRelativePaths(row, root);
      const parsed = parse(importRow, placed, { depthInRequest: 2 });
      if (placed.workspace !== row.workspace) moved.push(row.id);
      return [parsed];
    } catch (error) {
      reject(row.id, messageOf(error).replace(/unknown (key|type) .*/, '$&; --map yours=ours renames it'));
      return [];
    }
  });
  if (moved.length > 0) {
    notices.push(
      `The absolute paths of ${listSome(moved)} are checked below ${root}. If the worker's root is another folder, name it with --workspace`,
    );
  }
  const { waves, circular } = inWaves(valid);
  for (const { row, cause } of circular) reject(row.id, cause);

  const dry_run = options.dryRun ?? false;
  const import_id = randomUUID().slice(0, 8);
  const imported = new Map<string, ImportReport['imported'][number]>();
  const already_present: string[] = [];
  // A batch holds one wave, so what became of its rows' dependencies is known when it is sent.
  for (const wave of waves) {
    const ready = wave.filter(({ id, depends_on }) => {
      const lost = depends_on.filter((needed) => refusedIds.has(needed));
      if (lost.length > 0) reject(id, dependsOnRefused(lost));
      return lost.length === 0;
    });
    for (const batch of inBatches(ready)) {
      const needed = dry_run ? [...new Set(batch.flatMap((row) => row.depends_on))] : [];
      const earlier = needed
        .flatMap((id) => imported.get(id) ?? [])
        .map(({ id, state, routine }) => ({ id, state, routine }));
      const { items } = await client.importRows({ import_id, dry_run, rows: batch, earlier });
      for (const { outcome, cause, ...row } of items) {
        if (outcome === 'imported') imported.set(row.id, row);
        else if (outcome === 'refused') reject(row.id, cause ?? '');
        else {
          already_present.push(row.id);
          notices.push(...row.warnings.map((text) => `${row.id}: ${text}`));
        }
      }
    }
  }
  refused.sort((a, b) => a.place.localeCompare(b.place, 'en', { numeric: true }));
  return {
    dry_run,
    imported: [...imported.values()],
    already_present,
    refused,
    metadata_columns: metadataColumns,
    notices,
  };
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
    ...notices.map((notice) => `  warning: ${printable(notice)}`),
    ...imported.flatMap(({ id, warnings }) =>
      warnings
        .filter((text) => !text.includes('no judge is configured'))
        .map((text) => `  warning: ${id}: ${printable(text)}`),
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
