// The net change of each row of one table, matched against `expect`. Postgres does all of it, and sends only the first rows.
import type { ChangedRow, ChangedTable } from '../../core/contract/changes.ts';
import { literal, textArray } from '../sql/quoting.ts';
import { holds, MARKER } from './conditions.ts';
import type { Entry } from './fields.ts';
import type { ReadJson } from './journal.ts';
import type { Entries } from './labels.ts';
import type { Bounds } from './listing.ts';
import { findColumn, type Table } from './tables.ts';

export interface TableChanges extends ChangedTable {
  /** For each entry, the number of rows that it matches. */
  matched: number[];
  /** `matches` says for each entry whether it matches the row. */
  rows: (ChangedRow & { matches: boolean[] })[];
  left_out: number;
}

interface Question {
  table: Table;
  expect: Entry[];
  ignored: string[];
  bounds: Bounds;
}

// A condition can refer to any name of the query around it, so those names all begin with "countersign_".
const [OLD, NEW, CHANGE, COLUMNS] = ['countersign_old', 'countersign_new', 'countersign_change', 'countersign_columns'];

export async function readNetChanges(read: ReadJson, entries: Entries, question: Question): Promise<TableChanges> {
  const { table, expect, ignored, bounds } = question;
  const ofTable = `(${entries.sql}) entry where relid = ${table.oid}`;
  const rowsWhere = (condition: string): string => `count(*) filter (where ${condition})`;
  const matchesOfEntries = await Promise.all(expect.map((entry) => matches(table, entry)));
  const sql = `
    with countersign_rows as materialized (
      select *, array[${matchesOfEntries}]::boolean[] as matches
      from (${netChanges(table, `${ofTable} and counts and kind not in ('t', 'x')`, ignored)}) countersign_row)
    select json_build_object('table', ${literal(table.name)},
      'inserted', ${rowsWhere(`${CHANGE} = 'insert'`)},
      'updated', ${rowsWhere(`${CHANGE} = 'update'`)},
      'deleted', ${rowsWhere(`${CHANGE} = 'delete'`)},
      'unexpected', ${rowsWhere('true <> all (matches)')},
      'matched', array[${expect.map((_, index) => rowsWhere(`matches[${index + 1}]`))}]::bigint[],
      'truncated', exists (select from ${ofTable} and counts and kind = 't'),
      'left_out', (select count(*) from ${ofTable} and not counts and kind <> 'o'),
      'rows', (${listedRows(table, bounds)}))
    from countersign_rows`;
  return read(sql, entries.settings, bounds.bytes);
}

/**
 * Each entry adds a version of a row or takes one away. Within a transaction, the versions in between cancel out, in
 * whatever order its triggers fired. Transactions write a row one after another, so their times give the order.
 * A column has changed if its values do not cancel out, which leaves out what other tasks wrote to the row meanwhile.
 */
function netChanges(table: Table, entries: string, ignored: string[]): string {
  const key = `jsonb_build_array(${table.key.map((name) => `image -> ${literal(name)}`)})`;
  const order = 'order by transaction_at, xid, sign, at';
  const differing = `case when ${CHANGE} <> 'update' then '{}'
    when cardinality(images) = 2 then array(
      select key from jsonb_each(${OLD}) a full join jsonb_each(${NEW}) b using (key)
      where coalesce(a.value, 'null') <> coalesce(b.value, 'null'))
    else array(
      select distinct key from unnest(images, signs) version (image, sign), jsonb_each(image)
      where value <> 'null' group by key, value having sum(sign) <> 0) end`;
  return `
    select countersign_key, ${OLD}, ${NEW}, ${CHANGE}, ${COLUMNS} from (
      select *, array(select name from unnest(${differing}) name where name <> all (${textArray(ignored)})) as ${COLUMNS} from (
        select *, case when ${OLD} is null then 'insert' when ${NEW} is null then 'delete' else 'update' end as ${CHANGE} from (
          select *, case when signs[1] < 0 then images[1] end as ${OLD},
            case when signs[cardinality(signs)] > 0 then images[cardinality(images)] end as ${NEW}
          from (
            select key as countersign_key, array_agg(image ${order}) as images, array_agg(sign ${order}) as signs from (
              select *, max(at) over (partition by key, xid) as transaction_at from (
                select *, ${key} as key from (
                  select xid, image::jsonb, sum(sign) as sign, max(at) as at from (
                    select xid, at, image collate "C", case when kind in ('i', 'n') then 1 else -1 end as sign from ${entries}) signed
                  group by xid, signed.image having sum(sign) <> 0 offset 0) versions) keyed) timed
            group by key) histories offset 0) ends
        where coalesce(${OLD}, ${NEW}) is not null) kinds offset 0) compared
    where ${CHANGE} <> 'update' or ${COLUMNS} <> '{}'`;
}

async function matches(table: Table, { change, where, was, columns }: Entry): Promise<string> {
  const allowed = columns?.flatMap((name) => findColumn(table, name) ?? []);
  const shape = `${CHANGE} = '${change}'${allowed ? ` and ${COLUMNS} <@ ${textArray(allowed)}` : ''}`;
  const conditions = [
    where && (await holds(table, change === 'delete' ? OLD : NEW, where)),
    was && (await holds(table, OLD, was)),
  ];
  // Unlike AND, CASE is sure not to try the conditions on rows of another kind.
  return `case when ${shape} then ${conditions.filter(Boolean).join(' and ') || 'true'} else false end`;
}

/** The rows are already grouped by their keys, so the first ones are taken as they come: a sort of millions is slow. */
function listedRows(table: Table, { rows, bytes }: Bounds): string {
  const inOrder = textArray(table.columns.map(({ name }) => name));
  // The journal has no value of a virtual column to show.
  const stored = table.columns.filter(({ expression }) => !expression).map(({ name }) => name);
  const valuesOf = (image: string, names: string): string => `(
    select coalesce(json_object_agg(name, case
      when value ->> ${MARKER} = 'null' then 'null'
      when value ->> ${MARKER} is not null then '(a large value)'
      else value #>> '{}' end), '{}')
    from (select name, ${image} -> name as value from unnest(${names}) name) named where value is not null)`;
  const shown = `array(select name from unnest(${textArray(stored)}) name
    where case ${CHANGE} when 'update' then name = any (${COLUMNS}) else name <> all (${textArray(table.key)}) end)`;
  const rowsWhere = (condition: string): string => `(select * from countersign_rows where ${condition} limit ${rows})`;
  return `
    select coalesce(json_agg(listed), '[]') from (
      select listed, sum(octet_length(listed::text)) over (rows between unbounded preceding and 1 preceding) as bytes_before
      from (
        select json_build_object('table', ${literal(table.name)}, 'change', ${CHANGE},
          'key', ${valuesOf(`coalesce(${NEW}, ${OLD})`, textArray(table.key))},
          'columns', array(select name from unnest(${COLUMNS}) name order by array_position(${inOrder}, name)),
          'expected', true = any (matches), 'matches', matches,
          'old', ${valuesOf(OLD, 'shown')}, 'new', ${valuesOf(NEW, 'shown')}) as listed
        from (
          select *, ${shown} as shown
          from (${rowsWhere('true <> all (matches)')} union all ${rowsWhere('true = any (matches)')} limit ${rows}) first
          order by true = any (matches), countersign_key) sorted offset 0) built) sized
    where coalesce(bytes_before, 0) < ${bytes}`;
}
