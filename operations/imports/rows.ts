import { IANAZone } from 'luxon';
import { type ImportRow, ROW_STATUSES, ROW_VERIFICATIONS } from '../../core/contract/imports.ts';
import { unknownName } from '../../core/contract/parse.ts';
import { params as paramsSchema } from '../../core/contract/task-fields.ts';
import { messageOf, refuse } from '../../core/errors.ts';
import { parseJson } from '../../core/json.ts';
import type { Registry } from '../../criteria/registry.ts';
import { type DateOptions, readDate, readIds, readInterval } from './cells.ts';
import {
  type Column,
  matchColumns,
  missingColumns,
  noticesOfAbsentColumns,
  noticesOfUnreadColumns,
  parseRenames,
  plainName,
  type Renames,
  requireColumns,
} from './columns.ts';
import { readCriteria } from './criteria.ts';
import type { TableSource } from './tables.ts';
import { readFileTable, readPostgresTable } from './tables.ts';

/** How exports spell an empty cell. */
const BLANK = /^(|null|\\N)$/i;

const START_COLUMNS = ['started_at', 'claimed_at', 'created_at'];

export interface SourceOptions extends DateOptions {
  map: string[];
  /** The types that `map` may name. By default, the built-in ones. */
  criteria?: Registry;
  /** Treat an unreadable cell as empty. For audits, where leaving a row out would inflate the score. */
  lenient?: true;
}

/** A row with our column names. Its criteria are not validated here: the import does that, and an audit counts all. */
export type Row = Omit<ImportRow, 'acceptance_criteria' | 'max_attempts' | 'lease'> & {
  acceptance_criteria: unknown[];
  max_attempts: number | undefined;
  lease: string | undefined;
};

/** A filled cell of a column that is none of ours. */
type OtherCell = [heading: string, value: unknown];

export interface Rejection {
  place: string;
  id: string | null;
  cause: string;
}

/** A cell that `lenient` has treated as empty. */
interface UnreadCell {
  column: Column;
  text: string;
  cause: string;
}

export interface Source {
  rows: { place: string; row: Row; unread: UnreadCell[] }[];
  rejections: Rejection[];
  metadataColumns: string[];
  notices: string[];
}

export async function readSource(source: TableSource, options: SourceOptions): Promise<Source> {
  if (!IANAZone.isValidZone(options.timeZone))
    refuse('invalid', `"${options.timeZone}" is not a time zone, such as Europe/Berlin.`);
  const renames = parseRenames(options.map, options.criteria);
  const table =
    'url' in source
      ? await readPostgresTable(source.url, source.table)
      : readFileTable(source, (headings) => missingColumns(headings, renames).length);
  if (table.headings.length > 0) requireColumns(table.headings, renames);
  const columns = matchColumns(table.headings, renames);
  const names = table.headings.map((heading, index) => columns[index] ?? (heading.trim() || `column ${index + 1}`));
  const otherNames = names.filter((_, index) => !columns[index]);
  const repeated = new Set(otherNames.filter((name, index) => otherNames.indexOf(name) < index));

  const read: Source = {
    rows: [],
    rejections: [],
    notices: [...noticesOfAbsentColumns(columns), ...noticesOfUnreadColumns(table.headings, columns, renames)],
    metadataColumns: [...new Set(table.headings.filter((heading, index) => heading.trim() && !columns[index]))],
  };
  // A data frame writes the ids 1, 2, 3 as 1.0, 2.0, 3.0.
  const ids = table.rows.flatMap((entry) => ('cells' in entry && textOf(entry.cells[columns.indexOf('id')])) || []);
  const idsAreFloats = ids.every((id) => /^\d+\.0+$/.test(id));
  const knownIds = new Set(idsAreFloats ? ids.map((id) => id.replace(/\.0+$/, '')) : ids);
  const placeOf = new Map<string, string>();
  for (const entry of table.rows) {
    const { place } = entry;
    const cells = 'cells' in entry ? entry.cells : [];
    const cell = (column: Column): unknown => cells[columns.indexOf(column)];
    const id = textOf(cell('id'))?.replace(/\.0+$/, (zeros) => (idsAreFloats ? '' : zeros)) ?? null;
    try {
      if ('fault' in entry) refuse('invalid', entry.fault);
      if (id === null) refuse('invalid', 'it has no id');
      if (typeof cell('id') === 'number' && !Number.isSafeInteger(cell('id')))
        refuse('invalid', 'id: this number cannot be read exactly; export it as text');
      const rounded = options.lenient
        ? -1
        : cells.findIndex((value) => Number.isInteger(value) && !Number.isSafeInteger(value));
      if (rounded >= 0) refuse('invalid', `${names[rounded]}: this number cannot be read exactly; export it as text`);
      if (placeOf.has(id)) refuse('invalid', `${placeOf.get(id)} has the same id`);
      placeOf.set(id, place);
      const others = names.flatMap((name, index): OtherCell[] =>
        columns[index] || textOf(cells[index]) === null ? [] : [[name, cells[index]]],
      );
      const cellsOf = (column: Column): unknown[] => cells.filter((_, index) => columns[index] === column);
      const { unread, ...row } = readCells(cellsOf, renames, knownIds, options);
      read.rows.push({
        place,
        unread,
        row: {
          id,
          ...row,
          started_at: startOf(others, options),
          metadata: { ...metadataOf(others, repeated), ...row.metadata },
        },
      });
    } catch (error) {
      read.rejections.push({ place, id, cause: messageOf(error) });
    }
  }
  return read;
}

/** A tracker exports a list, such as a task's labels, as columns that share a heading. */
function metadataOf(cells: OtherCell[], repeated: Set<string>): Record<string, unknown> {
  const valuesOf = (wanted: string): unknown[] => cells.flatMap(([name, value]) => (name === wanted ? [value] : []));
  return Object.fromEntries(cells.map(([name, value]) => [name, repeated.has(name) ? valuesOf(name) : value]));
}

function readCells(
  cellsOf: (column: Column) => unknown[],
  renames: Renames,
  knownIds: Set<string>,
  options: SourceOptions,
): Omit<Row, 'id' | 'started_at'> & { unread: UnreadCell[] } {
  const unread: UnreadCell[] = [];
  const text = (column: Column): string | null => textOf(cellsOf(column)[0]);
  const optional = <Value>(column: Column, read: (text: string) => Value, given = text(column)): Value | undefined => {
    if (given === null) return undefined;
    try {
      return read(given);
    } catch (error) {
      if (!options.lenient) throw error;
      unread.push({ column, text: given, cause: messageOf(error) });
      return undefined;
    }
  };
  const { criteria = [], descriptions = [] } =
    optional('acceptance_criteria', (json) => readCriteria(json, renames)) ?? {};
  const every = optional('every', (given) => readInterval('every', given)) ?? null;
  const [cron, zone] = [text('cron'), text('time_zone')];
  // A column of that name may hold something else, which is then kept like any unknown column.
  const params = paramsSchema.safeParse(parseJson(text('params') ?? '')).data;
  return {
    unread,
    title: text('title') ?? '',
    description: text('description'),
    agent_name: text('agent_name'),
    status: oneOf('status', ROW_STATUSES, text('status') ?? refuse('invalid', 'it has no status'), renames),
    verification_status: oneOf(
      'verification status',
      ROW_VERIFICATIONS,
      text('verification_status') ?? 'none',
      renames,
    ),
    acceptance_criteria: criteria,
    last_result: text('last_result'),
    updated_at: optional('updated_at', (given) => readDate(given, options)) ?? null,
    cron,
    every,
    // Only a cron string needs a time zone, and a routine with an interval refuses one.
    time_zone: cron === null ? 'UTC' : (zone ?? options.timeZone),
    depends_on: cellsOf('depends_on').flatMap(
      (ids) => optional('depends_on', (given) => readIds(given, knownIds), textOf(ids)) ?? [],
    ),
    workspace: text('workspace'),
    runner: text('runner'),
    max_attempts: optional('max_attempts', readAttempts),
    lease: optional('lease', (given) => readInterval('lease', given)),
    ...(params && { params }),
    metadata: {
      ...(!params && text('params') !== null && { params: cellsOf('params')[0] }),
      ...(descriptions.length > 0 && { criteria_descriptions: descriptions }),
      ...(cron === null && zone !== null && { time_zone: zone }),
    },
  };
}

/** The first of `START_COLUMNS` that has a date. Null if it cannot be read, which matters only to `{{started_at}}`. */
function startOf(otherCells: OtherCell[], options: DateOptions): string | null {
  const cells = new Map(otherCells.map(([name, value]) => [plainName(name), textOf(value)]));
  const text = START_COLUMNS.map((name) => cells.get(name)).find(Boolean);
  try {
    return text ? readDate(text, options) : null;
  } catch {
    return null;
  }
}

function readAttempts(text: string): number {
  const attempts = Number(text.replace(/,00?$/, ''));
  return Number.isInteger(attempts) ? attempts : refuse('invalid', `max_attempts: "${text}" is not a whole number`);
}

function textOf(cell: unknown): string | null {
  const text = (typeof cell === 'string' ? cell : (JSON.stringify(cell) ?? '')).trim();
  return BLANK.test(text) ? null : text;
}

function oneOf<Value extends string>(
  kind: string,
  values: readonly Value[],
  text: string,
  { statuses }: Renames,
): Value {
  const known =
    values.find((value) => value === statuses.get(plainName(text))) ??
    values.find((value) => value === plainName(text));
  return known ?? refuse('invalid', `${unknownName(kind, text, values)}; --map yours=ours renames it`);
}
