import type { Countersign } from '../../client/index.ts';
import { count } from '../../core/text.ts';
import { auditSource } from '../../operations/audit/own-table.ts';
import type { ImportReport } from '../../operations/imports/import-table.ts';
import { importSource } from '../../operations/imports/import-table.ts';
import type { TableSource } from '../../operations/imports/tables.ts';
import { readText } from '../input.ts';
import { fields, printable } from '../output.ts';
import { registryOfServer } from '../task-files/task-file.ts';

type TableOptions = { table: string; encoding?: string | undefined };

/** What `audit --from` and `import` are given: a Postgres URL, a file, or - for standard input. */
export async function tableSource(given: string, { table, encoding }: TableOptions): Promise<TableSource> {
  return /^postgres(ql)?:\/\//.test(given)
    ? { url: given, table }
    : { name: given, text: await readText(given, encoding) };
}

export async function auditTable(
  given: string,
  options: TableOptions & Parameters<typeof auditSource>[1],
): ReturnType<typeof auditSource> {
  return auditSource(await tableSource(given, options), options);
}

export async function importTable(
  client: Countersign,
  given: string,
  options: TableOptions & Parameters<typeof importSource>[2],
): Promise<ImportReport> {
  const source = await tableSource(given, options);
  return importSource(client.importRows, source, { ...options, criteria: await registryOfServer(client) });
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
