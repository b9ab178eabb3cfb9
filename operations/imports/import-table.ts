import { randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import type { ImportBatch, ImportOutcome } from '../../core/contract/imports.ts';
import { importRow, MAX_ROWS_PER_BATCH } from '../../core/contract/imports.ts';
import { parse } from '../../core/contract/parse.ts';
import { messageOf } from '../../core/errors.ts';
import { splitIntoRequests } from '../../core/limits.ts';
import { dependsOnRefused, inWaves } from '../../core/task/dependency-order.ts';
import { listSome } from '../../core/text.ts';
import { BUILT_IN } from '../../criteria/registry.ts';
import { refuseBackspaces, withRelativePaths } from './criteria.ts';
import { type Rejection, readSource, type SourceOptions } from './rows.ts';
import type { TableSource } from './tables.ts';

export interface ImportReport {
  dry_run: boolean;
  /** In a dry run, the rows that would be imported. */
  imported: Omit<ImportOutcome, 'outcome' | 'cause'>[];
  already_present: string[];
  refused: Rejection[];
  metadata_columns: string[];
  notices: string[];
}

/** Reads a table, and passes its valid rows to `send` in batches. `send` is `importRows`, direct or over the API. */
export async function importSource(
  send: (batch: ImportBatch) => Promise<{ items: ImportOutcome[] }>,
  source: TableSource,
  options: SourceOptions & { dryRun?: boolean; workspace?: string },
): Promise<ImportReport> {
  const { rows, rejections: refused, metadataColumns, notices } = await readSource(source, options);
  const placeOf = new Map(rows.map(({ place, row }) => [row.id, place]));
  // Of two rows with the same id only the second is refused, so that id does not count as refused.
  const refusedIds = new Set(refused.flatMap(({ id }) => (id === null || placeOf.has(id) ? [] : [id])));
  const reject = (id: string, cause: string): void => {
    refused.push({ place: placeOf.get(id) ?? '', id, cause });
    refusedIds.add(id);
  };

  const { criteria = BUILT_IN } = options;
  const root = resolve(options.workspace ?? '.');
  const moved: string[] = [];
  const valid = rows.flatMap(({ row }) => {
    try {
      const placed = withRelativePaths(row, root);
      const parsed = parse(importRow, placed, { depthInRequest: 2 });
      refuseBackspaces(parsed.acceptance_criteria);
      if (parsed.acceptance_criteria.length > 0) criteria.parse(parsed.acceptance_criteria, 'acceptance_criteria');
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
  // A batch holds rows of one dependency level, so their dependencies' outcomes are known when it is sent.
  for (const wave of waves) {
    const ready = wave.filter(({ id, depends_on }) => {
      const lost = depends_on.filter((needed) => refusedIds.has(needed));
      if (lost.length > 0) reject(id, dependsOnRefused(lost));
      return lost.length === 0;
    });
    for (const batch of splitIntoRequests(ready, MAX_ROWS_PER_BATCH)) {
      const needed = dry_run ? [...new Set(batch.flatMap((row) => row.depends_on))] : [];
      const earlier = needed
        .flatMap((id) => imported.get(id) ?? [])
        .map(({ id, state, routine }) => ({ id, state, routine }));
      const { items } = await send({ import_id, dry_run, rows: batch, earlier });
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
