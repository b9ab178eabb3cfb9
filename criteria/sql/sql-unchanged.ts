import type { ChangedRow } from '../../core/contract/changes.ts';
import { filledText } from '../../core/contract/values.ts';
import type { Finding } from '../../core/task/criteria.ts';
import { count, listSome } from '../../core/text.ts';
import type { FieldsOf } from '../define.ts';
import {
  ask,
  type Before,
  type CheckContext,
  type CheckResult,
  defineCriterion,
  isFinding,
  passIf,
} from '../define.ts';
import { problemsOfPlan, sourceName } from './query.ts';
import { subquery } from './sources.ts';

const BUCKETS = 256;
const REMEMBERED_ROWS = 500;
/** The most that a Postgres query can select. */
const MAX_COLUMNS = 1664;
/** The settings that change how a value is written as text. */
const FORMAT_SETTINGS = ['TimeZone', 'DateStyle', 'IntervalStyle', 'bytea_output', 'lc_monetary'];

/**
 * Postgres hashes each row and adds the hashes up by bucket, so order is lost, duplicates count, and the worker never
 * sees the rows. Where a bucket has gained or lost a single row, the change of its sum is that row's hash.
 */
interface Digest {
  buckets: Record<string, Bucket>;
  /** The first characters of some rows, by hash, for naming rows that are later removed. */
  rows: Record<string, string>;
  /** The settings that formatted the rows. Without them, the source's current settings apply. */
  settings?: Settings | undefined;
  /** The names of the columns, in order. A row's text has only its values. */
  columns?: string[];
}

type Settings = Record<string, string>;

type Bucket = [rows: string, sum: string, secondSum: string];

const fields = {
  query: filledText,
  source: sourceName,
};
type Fields = FieldsOf<typeof fields>;

export const sqlUnchanged = defineCriterion({
  type: 'sql_unchanged',
  fields,
  expects: () => 'the same rows as at the baseline',
  detailField: 'query',
  placeholders: { query: 'sql' },
  traits: () => ({ baseline: ['source', 'query'], is_guard: true }),
  validate: async ({ query, source }, { planQuery }) =>
    problemsOfPlan(await planQuery({ sql: `select from ${subquery(query)}`, source }), {
      untilItExists: 'no claim succeeds',
    }),
  check,
  targets: ({ query, source }) => ({ queries: [query], source }),
});

async function check(criterion: Fields, context: CheckContext, before: Before<Digest>): Promise<CheckResult<Digest>> {
  const { query, source } = criterion;
  const settings = before ? before.settings : await formatSettings(criterion, context);
  if (isFinding(settings)) return settings;
  const select = async (columns: string, rest: string, rows: number): Promise<string[][] | Finding> => {
    const sql = `select ${columns} from ${hashed(query)} ${rest}`;
    const answer = await context.query({ sql, source, rows, settings });
    return isFinding(answer) ? answer : (answer.rows as string[][]);
  };
  const startsOfRows = async (rest: string, rows: number): Promise<Digest['rows'] | undefined> => {
    const found = await select(`${hashPart(1)}, left(text, 100)`, rest, rows);
    return isFinding(found) ? undefined : Object.fromEntries(found);
  };

  const sums = await select(
    `get_byte(hash, 0), count(*), sum(${hashPart(1)}), sum(${hashPart(2)})`,
    'group by 1',
    BUCKETS,
  );
  // At the baseline a missing table is an error, since there would be nothing to guard.
  if (isFinding(sums)) return before ? sums : { ...sums, status: 'error' };
  const buckets = Object.fromEntries(sums.map(([number, ...bucket]) => [number, bucket as Bucket]));
  const total = count(rowCount(buckets), 'row');
  if (!before) {
    const rows = (await startsOfRows('', REMEMBERED_ROWS)) ?? {};
    const columns = await columnNames(criterion, context);
    return isFinding(columns) ? columns : { ...passIf(true, total), snapshot: { buckets, rows, settings, columns } };
  }

  const changes = differences(before.buckets, buckets);
  if (changes.length === 0) {
    const columns = await columnNames(criterion, context);
    return isFinding(columns) ? columns : describeSameRows(total, before.columns ?? [], columns);
  }
  const hashesOf = (sign: bigint): string[] =>
    changes.filter(({ rows }) => rows === sign).map(({ sum }) => `${sum * sign}`);
  const [lost, gained, remembered] = [hashesOf(-1n), hashesOf(1n), Object.keys(before.rows)];
  const isAmong = (hashes: string[]): string => `${hashPart(1)} = any ('{${hashes}}'::numeric[])`;
  // If the baseline remembers every row, any other row is new.
  const had = rowCount(before.buckets);
  const knowsAll = had === 0 || (had <= REMEMBERED_ROWS && remembered.length > 0);
  const now = await startsOfRows(
    `where ${knowsAll} or ${isAmong([...remembered, ...gained])} group by hash, text order by ${isAmong(remembered)} desc, text`,
    2 * REMEMBERED_ROWS,
  );
  const gone = Object.entries(before.rows).filter(([hash]) => lost.includes(hash) || (now && !(hash in now)));
  const added = Object.entries(now ?? {}).filter(([hash]) => gained.includes(hash) || !(hash in before.rows));
  const textsOf = (rows: [string, string][]): string[] => rows.map(([, text]) => text);
  return describeDifference(`${total}, which differ from the ${had} before`, textsOf(gone), textsOf(added));
}

/** A column may get a new name. If it gets that of another column, the same rows say something else. */
function describeSameRows(total: string, then: string[], now: string[]): Finding {
  const moved = now.flatMap((name, index) =>
    name !== then[index] && then.includes(name) ? `${then[index]} is now called ${name}` : [],
  );
  if (moved.length === 0) return passIf(true, `${total} as before`);
  return ask('Is it right that a column has taken the name of another?', `${total} as before, but ${listSome(moved)}`);
}

function describeDifference(totals: string, gone: string[], added: string[]): Finding {
  const named = Object.entries({ 'gone or changed': gone, 'new or changed': added }).flatMap(([change, rows]) =>
    rows.length > 0 ? `${change}: ${listSome(rows.map(byFirstColumn))}` : [],
  );
  // A query's rows have no key, so a changed row is one that is gone and one that is new.
  const blank = { table: 'the query', key: {}, columns: [], expected: false, old: {}, new: {} };
  const rows = [
    ...gone.map((row): ChangedRow => ({ ...blank, change: 'delete', old: { row } })),
    ...added.map((row): ChangedRow => ({ ...blank, change: 'insert', new: { row } })),
  ];
  return { ...passIf(false, [totals, ...named].join('\n')), evidence: { rows } };
}

/** "(7,…)" for "(7,Ada,ada@example.com)". Every token reads `observed`, so the other values are only in the evidence. */
function byFirstColumn(row: string): string {
  return row.replace(/^(\((?:(?:"[^"]*")+|[^",]*)),.*/s, '$1,…)');
}

/** The source's own settings, since the query may rely on its time zone, but with floats at full precision. */
async function formatSettings(criterion: Fields, context: CheckContext): Promise<Settings | Finding> {
  const sql = `select name, current_setting(name) from unnest('{${FORMAT_SETTINGS}}'::text[]) name`;
  const answer = await context.query({ sql, source: criterion.source, rows: FORMAT_SETTINGS.length });
  return isFinding(answer) ? answer : { ...Object.fromEntries(answer.rows), extra_float_digits: '3' };
}

/** The join gives one row of nulls without running the query, so an empty result has names too. */
async function columnNames({ query, source }: Fields, context: CheckContext): Promise<string[] | Finding> {
  const sql = `select json_object_keys(to_json(blank.*))
               from (select given.* from (select) one left join ${subquery(query)} on false) blank`;
  const answer = await context.query({ sql, source, rows: MAX_COLUMNS });
  return isFinding(answer) ? answer : (answer.rows.flat() as string[]);
}

// `offset 0` keeps Postgres from computing a row's hash anew for each use of it.
function hashed(query: string): string {
  return `(select text, sha256(convert_to(text, 'UTF8')) as hash
           from (select row(given.*)::text as text from ${subquery(query)} offset 0) spelled offset 0) hashed`;
}

/** Eight bytes of the hash as a number. */
function hashPart(index: number): string {
  return `('x' || encode(substr(hash, ${index * 8 + 1}, 8), 'hex'))::bit(64)::bigint`;
}

function rowCount(buckets: Digest['buckets']): number {
  return Object.values(buckets).reduce((total, [rows]) => total + Number(rows), 0);
}

function differences(then: Digest['buckets'], now: Digest['buckets']): { rows: bigint; sum: bigint }[] {
  return Object.keys({ ...then, ...now })
    .filter((number) => String(then[number]) !== String(now[number]))
    .map((number) => {
      const change = (part: 0 | 1): bigint => BigInt(now[number]?.[part] ?? 0) - BigInt(then[number]?.[part] ?? 0);
      return { rows: change(0), sum: change(1) };
    });
}
