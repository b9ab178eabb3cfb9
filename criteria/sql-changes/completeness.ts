// Whether the journal has every change that was made to a table since the baseline.
import { committedBetween, type ReadJson, stopWithError } from './journal.ts';
import type { Entries } from './labels.ts';
import { type Catalog, findColumn, type Part, qualifiedName, type Table, trackingFault } from './tables.ts';

/** The source at the first claim. */
export interface Baseline {
  snapshot: string;
  tables: Table[];
}

/** What the journal says happened to one part of a table, whoever did it. */
interface Activity {
  table: number;
  part: number;
  /** The files that a truncate has left. */
  files: number[];
  /** A write left an error in place of its rows. */
  has_failures: boolean;
}

const OPERATOR = 'An operator has to look at it';

export function readActivity(read: ReadJson, since: string, until: string): Promise<Activity[]> {
  return read(`
    select coalesce(json_agg(json_build_object('table', relid::bigint, 'part', part::bigint, 'files', files, 'has_failures', has_failures)), '[]')
    from (
      select relid, part, coalesce(array_agg(file::bigint) filter (where file is not null), '{}') as files,
        bool_or(is_failure) as has_failures
      from (select relid, part, case kind when 't' then image end as image, kind = 'x' as is_failure
            from countersign_journal.changes where ${committedBetween(since, until)} group by 1, 2, 3, 4) entries
        left join json_array_elements_text(image::json) file on true
      group by 1, 2) parts`);
}

/** Stops the check, for good, if rows of `before` may have changed without an entry. `named` are the criterion's columns. */
export async function requireComplete(
  read: ReadJson,
  { before, since, named }: { before: Table; since: string; named: string[] },
  now: Catalog,
  activity: Activity[],
): Promise<void> {
  const table = now.tables.find(({ oid }) => oid === before.oid);
  const own = activity.filter((part) => part.table === before.oid);
  const gap = table
    ? (tableGap(before, table, named) ?? partGap(before, table, own) ?? (await newPartGap(read, since, before, table)))
    : `${before.name} was dropped`;
  if (gap) stopWithError(`the journal may lack changes: since the claim, ${gap}. ${OPERATOR}`, { lasting: true });
  const fault = table && trackingFault(table);
  if (fault) stopWithError(`the journal may lack changes: ${fault}`, { lasting: true });
}

/** Call it with a catalog that was read after the entries, since a pruning can come at any time. */
export function requireUnpruned({ snapshot, tables }: Baseline, now: Catalog): void {
  const [oldest, next] = snapshot.split(':', 2).map(BigInt) as [bigint, bigint];
  if (BigInt(now.snapshot.split(':')[1] as string) < next) {
    stopWithError(`the database has gone back to a time before the claim. ${OPERATOR}`, { lasting: true });
  }
  for (const { oid, name, prunings, newest_pruned_xid } of now.tables) {
    const before = tables.find((table) => table.oid === oid);
    if (!before || before.prunings === prunings || BigInt(newest_pruned_xid ?? 0) < oldest) continue;
    const remedy = `${OPERATOR}. "countersign track --keep" keeps changes for longer`;
    stopWithError(`changes of ${name} since the claim have been pruned from the journal. ${remedy}`, { lasting: true });
  }
}

export const RESTORED =
  'journal was restored from another server, whose transaction ids would be taken for new changes';

/** Whether the journal names transactions that this server has not reached. The upper bound makes Postgres use the index. */
export function isRestored(read: ReadJson): Promise<boolean> {
  const next = 'pg_snapshot_xmax(pg_current_snapshot())';
  return read(`select to_json(
    exists (select from countersign_journal.changes where xid between ${next} and '9223372036854775807')
    or exists (select from countersign_journal.tracked where newest_pruned_xid > ${next}))`);
}

/** Stops the check, for good, if a write that counts left an error in place of its rows. */
export async function requireRecorded(read: ReadJson, entries: Entries, tables: Table[]): Promise<void> {
  // The rest of the error may quote a private value.
  const unrecorded = await read<{ oid: number; code: string } | null>(
    `select json_build_object('oid', relid::bigint, 'code', left(image, 5)) from (${entries.sql}) entry
     where kind = 'x' and counts and relid = any ('{${tables.map(({ oid }) => oid)}}') limit 1`,
    entries.settings,
  );
  if (!unrecorded) return;
  const gap = `a write to ${tables.find(({ oid }) => oid === unrecorded.oid)?.name} had a value that could not be recorded`;
  stopWithError(`the journal lacks changes: ${gap} (SQLSTATE ${unrecorded.code}). ${OPERATOR}`, { lasting: true });
}

function tableGap(before: Table, now: Table, named: string[]): string | undefined {
  if (qualifiedName(before) !== qualifiedName(now)) return `${before.name} was renamed to ${now.name}`;
  if (now.is_inherited) return `${now.name} became a partition, or began to use inheritance`;
  const needed = [...before.key, ...named.flatMap((name) => [findColumn(before, name), findColumn(now, name)])];
  for (const { number, name, expression } of before.columns) {
    const column = now.columns.find((candidate) => candidate.number === number);
    if (!column) return `column ${name} of ${now.name} was dropped`;
    if (column.name !== name && (needed.includes(name) || needed.includes(column.name)))
      return `column ${name} of ${now.name} was renamed`;
    if (expression !== undefined && column.expression !== expression) {
      return `the expression of the generated column ${name} of ${now.name} was changed`;
    }
  }
  return String(before.key) === String(now.key) ? undefined : `the primary key of ${now.name} was changed`;
}

function partGap(before: Table, now: Table, activity: Activity[]): string | undefined {
  const truncated = activity.flatMap(({ files }) => files);
  const current = (oid: number): Part | undefined => now.parts.find((part) => part.oid === oid);
  for (const { oid, name, file, triggers } of before.parts) {
    const part = current(oid);
    if (!part) return `partition ${name} was dropped or detached`;
    if (part.triggers !== triggers) return `the triggers of ${name} were turned off, changed or removed`;
    if (part.file !== file && !truncated.includes(part.file)) {
      return `${name} was rewritten or emptied in a way that fires no trigger (ALTER TABLE, VACUUM FULL, CLUSTER, or TRUNCATE of a partition)`;
    }
  }
  return activity.every(({ part }) => current(part)) ? undefined : `a partition of ${now.name} was dropped or detached`;
}

/** A partition that was added is fine if every row in it came through the triggers. */
async function newPartGap(read: ReadJson, since: string, before: Table, now: Table): Promise<string | undefined> {
  for (const part of now.parts.filter(({ oid }) => !before.parts.some((old) => old.oid === oid))) {
    if (!part.has_first_triggers) return `the triggers of ${part.name} were turned off or changed`;
    // The source's role may have no grant on the partition itself, and reading through its parent scans the others too.
    const isGranted = await read<boolean>(`select to_json(countersign_journal.may_read(${part.oid}))`);
    const isRecorded = await read<boolean>(`
      with entries as (
        select * from countersign_journal.changes where relid = ${now.oid} and ${committedBetween(since)})
      select to_json(count(*) = (
        select count(*) filter (where kind = 'i') - count(*) filter (where kind = 'd') from entries
        where part = ${part.oid} and at > all (select at from entries where kind = 't')))
      from ${isGranted ? part.name : qualifiedName(now)} where tableoid = ${part.oid}`);
    if (!isRecorded) return `partition ${part.name} gained or lost rows without a trigger, as by ATTACH PARTITION`;
  }
  return undefined;
}
