import { parse as parseCsv } from 'csv-parse/sync';
import { visit } from 'jsonc-parser';
import pg from 'pg';
import { messageOf, refuse } from '../../core/errors.ts';
import { parseJson } from '../../core/json.ts';
import { excerpt, withoutFence } from '../../core/text.ts';
import { PostgresClient } from '../../store/connection.ts';
import { ALLOW_PAUSES } from '../../store/database.ts';

const SEPARATORS = [',', ';', '\t', '|'];
const LINES_TO_SEARCH_FOR_A_HEADER = 20;

const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', b: '\b', f: '\f', v: '\v', '\\': '\\' };

/** A user's task table, before any conversion. */
export interface Table {
  headings: string[];
  /** `place` says where a row is, for messages. A row that could not be split into cells has a `fault`. */
  rows: ({ place: string } & ({ cells: unknown[] } | { fault: string }))[];
}

interface TextFile {
  name: string;
  text: string;
}

/** A table in Postgres, or an export of one. */
export type TableSource = { url: string; table: string } | TextFile;

interface Header {
  line: number;
  separator: string;
  /** How many of the required columns this line lacks. */
  missing: number;
}

/** Counts the required columns that a candidate header line lacks. */
type CountMissing = (headings: string[]) => number;

export function readFileTable({ name, text }: TextFile, countMissing: CountMissing): Table {
  if (text.trim() === '') refuse('invalid', `${name} is empty.`);
  const unfenced = withoutFence(text);
  const header = findHeader(unfenced, countMissing);
  const jsonStart = header.missing === 0 ? -1 : unfenced.search(/^[ \t]*[[{]/m);
  if (jsonStart < 0) return csvTable(unfenced, header);
  return jsonTable(unfenced.slice(0, jsonStart).replace(/[^\r\n]/g, '') + unfenced.slice(jsonStart));
}

/** Reads the table in a read-only transaction. */
export async function readPostgresTable(url: string, name: string): Promise<Table> {
  const { JSON: json, JSONB, BOOL, INT2, INT4 } = pg.types.builtins;
  // Other types stay text: pg would read a timestamp without a zone in this machine's time zone.
  const getTypeParser = (oid: number) =>
    [json, JSONB, BOOL, INT2, INT4].includes(oid) ? pg.types.getTypeParser(oid) : String;
  const client = new PostgresClient({
    connectionString: url,
    connectionTimeoutMillis: 10_000,
    types: { getTypeParser },
  });
  client.on('error', () => {});
  await client.connect().catch((error) => refuse('unavailable', `Cannot reach that database: ${messageOf(error)}`));
  try {
    await client.query(
      `begin read only; set local datestyle = 'ISO'; set local intervalstyle = 'postgres'; set local timezone = 'UTC'; set local lock_timeout = '10s'; ${ALLOW_PAUSES}`,
    );
    // Postgres resolves and quotes the name, so it is never taken as SQL.
    const table = (await client.query('select $1::regclass::text as name', [name])).rows[0].name;
    const { fields, rows } = await client.query({ text: `select * from ${table}`, rowMode: 'array' });
    return {
      headings: fields.map((field) => field.name),
      rows: rows.map((cells, index) => ({ place: `row ${index + 1}`, cells })),
    };
  } catch (error) {
    return refuse('invalid', `Cannot read the table ${name} (${messageOf(error)}). Another one is named with --table.`);
  } finally {
    await client.end();
  }
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** As JSON.parse, but throws where an object has a key twice, since one of the two values would be lost. */
export function parseWholeJson(text: string): unknown {
  const value: unknown = JSON.parse(text);
  const objects: Set<string>[] = [];
  visit(text, {
    onObjectBegin: () => void objects.push(new Set()),
    onObjectEnd: () => void objects.pop(),
    onObjectProperty(key, _offset, _length, line) {
      const where = line > 0 ? `, in line ${line + 1}` : '';
      if (objects.at(-1)?.has(key)) refuse('invalid', `an object has the key "${excerpt(key, 60)}" twice${where}`);
      objects.at(-1)?.add(key);
    },
  });
  return value;
}

/** A list of objects, an object with one such list in it, or one object on each line. */
function jsonTable(text: string): Table {
  const entries = jsonEntries(text);
  const headings = [...new Set(entries.flatMap(({ value }) => (isObject(value) ? Object.keys(value) : [])))];
  const rows = entries.map(({ place, value, fault }) =>
    isObject(value)
      ? { place, cells: headings.map((heading) => value[heading]) }
      : { place, fault: fault ?? 'it is not an object' },
  );
  return { headings, rows };
}

function jsonEntries(text: string): { place: string; value?: unknown; fault?: string }[] {
  const whole = tryJson(text);
  if ('value' in whole) {
    const lists =
      isObject(whole.value) && !Object.keys(whole.value).some((key) => /title|status|truth/i.test(key))
        ? Object.values(whole.value).filter(Array.isArray)
        : [];
    const values = lists.length === 1 ? lists.flat() : [whole.value].flat();
    return values.flatMap((value, index) => (value === null ? [] : [{ place: `row ${index + 1}`, value }]));
  }
  const lines = text
    .split(/\r\n|\r|\n/)
    .flatMap((line, index) => (line.trim() === '' ? [] : [{ place: `line ${index + 1}`, ...tryJson(line) }]));
  const isJsonLines = lines.length > 1 && isObject(parseJson(text.trimStart().split(/[\r\n]/, 1)[0] ?? ''));
  if (!isJsonLines) refuse('invalid', `The file is neither JSON nor JSON Lines: ${whole.fault}`);
  return lines;
}

function csvTable(text: string, header: Header): Table {
  // psql's own text format, known by its NULL, has escapes where CSV has quotes.
  const escaped = header.separator === '\t' && /(^|\t)\\N(\t|$)/m.test(text);
  const options = {
    ...(escaped && { quote: false, cast: unescapeCell }),
    delimiter: header.separator,
    from_line: header.line,
    record_delimiter: ['\r\n', '\n', '\r'],
    relax_column_count: true,
    relax_quotes: true,
    ltrim: header.separator !== '\t',
    info: true,
  };
  let records: { record: string[]; info: { lines: number } }[];
  try {
    records = parseCsv(text, options) as unknown as typeof records;
  } catch (error) {
    refuse('invalid', `The file is not CSV: ${messageOf(error)}`);
  }
  const [{ record: headings = [] } = {}, ...body] = records;
  const rows = body
    .filter(({ record }) => record.some((cell) => cell.trim() !== '') && String(record) !== String(headings))
    .map(({ record, info }) => {
      const place = `line ${info.lines}`;
      const spills = record.slice(headings.length).some((cell) => cell.trim() !== '');
      return spills
        ? {
            place,
            fault: `it has ${record.length} cells, and the header ${headings.length}; a cell with "${header.separator}" needs quotes`,
          }
        : { place, cells: record };
    });
  return { headings, rows };
}

/** Finds the line and separator that give the most required columns. Title lines may come before the header. */
function findHeader(text: string, countMissing: CountMissing): Header {
  const lines = text.split(/\r\n|\r|\n/, LINES_TO_SEARCH_FOR_A_HEADER);
  const candidates = SEPARATORS.flatMap((separator) => {
    const filled = lines.map((content) => countFilledCells(content, separator));
    const ofRows = filled.filter((count) => count > 1).sort((a, b) => a - b);
    const median = ofRows[Math.floor(ofRows.length / 2)] ?? Number.POSITIVE_INFINITY;
    return lines.map((content, index) => ({
      line: index + 1,
      separator,
      missing: countMissing(content.replaceAll('"', '').split(separator)),
      // If the names tie, use the shape: a title fills a cell or two, and a header about as many cells as a row.
      sparse: Number((filled[index] ?? 0) <= (median * 2) / 3),
      linesSplit: ofRows.length,
      median,
    }));
  });
  return candidates.reduce((best, next) => {
    const order =
      next.missing - best.missing ||
      next.sparse - best.sparse ||
      best.linesSplit - next.linesSplit ||
      best.median - next.median;
    return order < 0 ? next : best;
  });
}

function countFilledCells(line: string, separator: string): number {
  const cells = line.replace(/(?:"[^"]*")+/g, (quoted) => (quoted === '""' ? '' : 'text')).split(separator);
  return cells.filter((cell) => cell.trim() !== '').length;
}

function unescapeCell(cell: string): string {
  return cell.replace(/\\(.)/g, (whole, letter) => ESCAPES[letter] ?? whole);
}

function tryJson(text: string): { value: unknown } | { fault: string } {
  try {
    return { value: parseWholeJson(text) };
  } catch (error) {
    return { fault: messageOf(error) };
  }
}
