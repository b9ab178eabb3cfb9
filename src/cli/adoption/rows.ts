import { IANAZone } from 'luxon';
import { type ImportRow, ROW_STATUSES, ROW_VERIFICATIONS } from '../../core/contract/imports.ts';
import { unknownName } from '../../core/contract/parse.ts';
import { messageOf, refuse } from '../../core/errors.ts';
import {
  type Column,
  matchColumns,
  missingColumns,
  noticesOfAbsentColumns,
  parseRenames,
  plainName,
  type Renames,
  requireColumns,
} from './columns.ts';
import { type DateOptions, readDate } from './dates.ts';
import { isObject, isPostgresUrl, readFileTable, readPostgresTable } from './tables.ts';

/** How exports spell an empty cell. */
const BLANK = /^(|null|\\N)$/i;

export interface SourceOptions extends DateOptions {
  table: string;
  map: string[];
  /** For an audit, where a row left out would flatter the score: criteria or a date that cannot be read count as none. */
  lenient?: true;
}

/** A row in our terms. Whether its criteria are valid is for the import to say: an audit counts them either way. */
export type Row = Omit<ImportRow, 'acceptance_criteria'> & { acceptance_criteria: unknown[] };

export interface Rejection {
  place: string;
  id: string | null;
  cause: string;
}

export interface Source {
  rows: { place: string; row: Row }[];
  rejections: Rejection[];
  metadataColumns: string[];
  notices: string[];
}

export async function readSource(source: string, options: SourceOptions): Promise<Source> {
  if (!IANAZone.isValidZone(options.timeZone))
    refuse('invalid', `"${options.timeZone}" is not a time zone, such as Europe/Berlin.`);
  const renames = parseRenames(options.map);
  const table = await (isPostgresUrl(source)
    ? readPostgresTable(source, options.table)
    : readFileTable(source, (headings) => missingColumns(headings, renames).length));
  if (table.headings.length > 0) requireColumns(table.headings, renames);
  const columns = matchColumns(table.headings, renames);
  const names = table.headings.map((heading, index) => columns[index] ?? (heading.trim() || `column ${index + 1}`));

  const read: Source = {
    rows: [],
    rejections: [],
    notices: noticesOfAbsentColumns(columns),
    metadataColumns: table.headings.filter((heading, index) => heading.trim() && !columns[index]),
  };
  // A data frame writes the ids 1, 2, 3 as 1.0, 2.0, 3.0.
  const ids = table.rows.flatMap((entry) => ('cells' in entry && textOf(entry.cells[columns.indexOf('id')])) || []);
  const idsAreFloats = ids.every((id) => /^\d+\.0+$/.test(id));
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
      if (placeOf.has(id)) refuse('invalid', `${placeOf.get(id)} has the same id`);
      placeOf.set(id, place);
      const metadata = names.flatMap((name, index) =>
        columns[index] || textOf(cells[index]) === null ? [] : [[name, cells[index]]],
      );
      read.rows.push({
        place,
        row: { id, ...readCells(cell, renames, options), metadata: Object.fromEntries(metadata) },
      });
    } catch (error) {
      read.rejections.push({ place, id, cause: messageOf(error) });
    }
  }
  return read;
}

function readCells(
  cell: (column: Column) => unknown,
  renames: Renames,
  options: SourceOptions,
): Omit<Row, 'id' | 'metadata'> {
  const text = (column: Column): string | null => textOf(cell(column));
  const updatedAt = text('updated_at');
  const orNone = <Value>(read: () => Value): Value | null => {
    try {
      return read();
    } catch (error) {
      if (options.lenient) return null;
      throw error;
    }
  };
  return {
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
    acceptance_criteria: orNone(() => readCriteria(text('acceptance_criteria'), renames)) ?? [],
    last_result: text('last_result'),
    updated_at: updatedAt && orNone(() => readDate(updatedAt, options)),
    cron: text('cron'),
    time_zone: options.timeZone,
  };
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

/** A list, one criterion, or `{criteria: [...]}`. */
function readCriteria(json: string | null, { criterionKeys, criterionTypes }: Renames): unknown[] {
  let value: unknown;
  try {
    value = JSON.parse(json ?? '[]');
    // A JSON column that was given a string of JSON.
    if (typeof value === 'string') value = JSON.parse(value);
  } catch (error) {
    refuse('invalid', `acceptance_criteria: is not JSON (${messageOf(error)})`);
  }
  if (isObject(value) && Object.keys(value).every((key) => key === 'criteria')) value = value.criteria ?? [];

  return [value].flat().map((criterion) => {
    if (!isObject(criterion)) return criterion;
    const entries = Object.entries(criterion).filter(([, given]) => given !== null);
    const renamed = Object.fromEntries(
      entries.map(([key, given]) => [criterionKeys.get(plainName(key)) ?? plainName(key), given]),
    );
    if (Object.keys(renamed).length < entries.length)
      refuse('invalid', 'acceptance_criteria: two keys of a criterion have the same meaning');
    for (const key of ['min', 'max', 'min_bytes']) {
      if (/^-?\d+(\.\d{1,2})?$/.test(String(renamed[key]))) renamed[key] = Number(renamed[key]);
    }
    const type = typeof renamed.type === 'string' && plainName(renamed.type);
    return type ? { ...renamed, type: criterionTypes.get(type) ?? type } : renamed;
  });
}
