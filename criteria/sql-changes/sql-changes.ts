import type { ChangeSummary } from '../../core/contract/changes.ts';
import { describeOmissions, describeRow, describeTable } from '../../core/task/changes.ts';
import type { Finding } from '../../core/task/criteria.ts';
import { byteLength, count, excerpt } from '../../core/text.ts';
import type { Before, ChangesContext, CheckContext, CheckResult } from '../define.ts';
import { defineCriterion, NO_BASELINE, passIf } from '../define.ts';
import {
  type Baseline,
  isRestored,
  RESTORED,
  readActivity,
  requireComplete,
  requireRecorded,
  requireUnpruned,
} from './completeness.ts';
import { columnsIn } from './conditions.ts';
import { boundsOf, conditionsOf, describeEntry, type Entry, expects, type Fields, fields } from './fields.ts';
import { committedBetween, jsonReader, orFinding, stopWithError } from './journal.ts';
import { entriesByLabel, entriesByRole } from './labels.ts';
import { type Listing, readNetChanges, type TableChanges } from './net-changes.ts';
import { findColumn, findTable, NO_JOURNAL, readCatalog, requireReadable, type Table } from './tables.ts';
import { targetsOf } from './targets.ts';
import { findWatchedTables, requireLogin, validate } from './validation.ts';

type Limits = Omit<Listing, 'values'>;

/** A summary is stored with the verdict, and passes through the workflow's history. */
const SUMMARY: Limits = { rows: 20, bytes: 8 * 1024, valueLength: 60 };
/** The sandbox refuses an answer of 1 MiB. */
const DIFF: Limits = { rows: 100, bytes: 512 * 1024, valueLength: 500 };
const [ENTRIES_IN_FEEDBACK, ROWS_IN_FEEDBACK] = [3, 5];

/** One table's changes, and the entries that they were matched against. */
type Found = TableChanges & { expect: Entry[] };

export const sqlChanges = defineCriterion({
  type: 'sql_changes',
  fields,
  expects,
  detailField: 'expect',
  defaultTimeout: '5m',
  placeholders: { 'expect.where': 'sql', 'expect.was': 'sql' },
  traits: () => ({ baseline: ['source', 'tables'], is_guard: true }),
  validate,
  check: (criterion, context, before: Before<Baseline>) =>
    orFinding(() => (before === undefined ? takeBaseline(criterion, context) : check(criterion, context, before))),
  readChanges: (criterion, context, before, { until, limit = DIFF.rows, values }) =>
    orFinding(async () => {
      const limits = { ...DIFF, rows: limit };
      return (await findChanges(criterion, context, before, { until, limits, allValues: values })).summary;
    }),
  targets: targetsOf,
});

async function takeBaseline(criterion: Fields, { query }: CheckContext): Promise<CheckResult<Baseline>> {
  const read = jsonReader(query, criterion.source);
  const { catalog, tables } = await findWatchedTables(criterion, read);
  if (await isRestored(read)) stopWithError(`the ${RESTORED}. Run "countersign track ${tables[0]?.name}"`);
  const finding = passIf(
    criterion.expect.every((entry) => boundsOf(entry).min === 0),
    'no row changed',
  );
  return { ...finding, snapshot: { snapshot: catalog.snapshot, tables } };
}

async function check(criterion: Fields, context: CheckContext, before: Baseline | null): Promise<Finding> {
  if (!before) return NO_BASELINE;
  const { found, summary } = await findChanges(criterion, context, before, { limits: SUMMARY });
  const faults = [...unmetEntries(criterion, found), ...unexpectedChanges(summary)];
  const changed = summary.tables.map(describeTable).join('; ') || 'no row changed';
  const leftOut = describeOmissions({ ...summary, tables: [] });
  const observed = [...(faults.length > 0 ? faults : [changed]), ...leftOut].join('. ');
  return { ...passIf(faults.length === 0, observed), changes: summary };
}

/** With `until`, these are the changes that an earlier check saw, so what has happened to the tables since is no matter. */
async function findChanges(
  criterion: Fields,
  { query, claimPeriods }: ChangesContext,
  baseline: Baseline,
  { until, limits, allValues }: { until?: string | undefined; limits: Limits; allValues?: boolean },
): Promise<{ found: Found[]; summary: ChangeSummary }> {
  const { source, expect, by, ignore_columns = [] } = criterion;
  const read = jsonReader(query, source);
  const wanted = { oids: baseline.tables.map(({ oid }) => oid), names: expect.map(({ table }) => table), login: by };
  const readNow = async () => (await readCatalog(read, wanted)) ?? stopWithError(NO_JOURNAL, { lasting: true });
  const now = await readNow();
  const [since, end] = [baseline.snapshot, until ?? now.snapshot];
  const activity = await readActivity(read, since, end);
  const entriesOf = ({ oid }: Table): Entry[] => expect.filter(({ table }) => now.names[table]?.includes(oid));

  for (const before of until ? [] : baseline.tables) {
    const named = [...(await namedColumns(before, entriesOf(before))), ...ignore_columns];
    await requireComplete(read, { before, since, named }, now, activity);
  }
  const watched = now.tables.filter(({ oid }) => wanted.oids.includes(oid));
  for (const table of watched) requireReadable(table, now);
  for (const { table } of expect) {
    if (watched.includes(findTable(now, table))) continue;
    stopWithError(`${table} was not watched at the claim. Amend the task, with a new baseline`, { lasting: true });
  }

  const window = committedBetween(since, end);
  const entries = by ? entriesByRole(window, requireLogin(now, by)) : await entriesByLabel(read, window, claimPeriods);
  if (activity.some(({ has_failures }) => has_failures)) await requireRecorded(read, entries, watched);
  const found: Found[] = [];
  for (const table of watched.filter(({ oid }) => activity.some((part) => part.table === oid))) {
    const named = await namedColumns(table, entriesOf(table));
    // The journal has no value of a virtual column to show.
    const values = table.columns.flatMap(({ name, expression }) =>
      !expression && (allValues || named.includes(name)) ? name : [],
    );
    const ignored = ignore_columns.flatMap((name) => findColumn(table, name) ?? []);
    const question = { table, expect: entriesOf(table), ignored, listing: { ...limits, values } };
    found.push({ ...(await readNetChanges(read, entries, question)), expect: question.expect });
  }

  // A grant can be revoked, and entries pruned, while they are being read.
  const after = await readNow();
  requireUnpruned(baseline, after);
  for (const table of after.tables.filter(({ oid }) => wanted.oids.includes(oid))) requireReadable(table, after);
  return { found, summary: summarize(found, end, limits) };
}

async function namedColumns(table: Table, entries: Entry[]): Promise<string[]> {
  const inConditions = await Promise.all(entries.flatMap(conditionsOf).map((condition) => columnsIn(condition, table)));
  const listed = entries.flatMap(({ columns = [] }) => columns).flatMap((name) => findColumn(table, name) ?? []);
  const named = [...inConditions.flat(), ...listed];
  return table.columns.map(({ name }) => name).filter((name) => named.includes(name));
}

function summarize(found: Found[], until: string, limits: Limits): ChangeSummary {
  let bytes = 0;
  const rows = found
    .flatMap((table) => table.rows.map(({ matches, ...row }) => row))
    .sort((a, b) => Number(a.expected) - Number(b.expected))
    .slice(0, limits.rows)
    .filter((row, index) => {
      bytes += byteLength(JSON.stringify(row));
      return index === 0 || bytes <= limits.bytes;
    });
  const tables = found
    .map(({ matched, rows, left_out, expect, ...table }) => table)
    .filter(({ inserted, updated, deleted, truncated }) => truncated || inserted + updated + deleted > 0);
  return { tables, rows, left_out: found.reduce((sum, { left_out }) => sum + left_out, 0), until };
}

function unmetEntries({ expect }: Fields, found: Found[]): string[] {
  const faults = expect.flatMap((entry) => {
    const table = found.find((candidate) => candidate.expect.includes(entry));
    const index = table?.expect.indexOf(entry) ?? 0;
    const [matched, { min, max }] = [table?.matched[index] ?? 0, boundsOf(entry)];
    const shortfall = `${matched} for ${excerpt(describeEntry(entry), 160)}`;
    if (matched < min) return `Missing: found ${shortfall}`;
    const rows = table?.rows.filter(({ matches }) => matches[index]).slice(0, ROWS_IN_FEEDBACK) ?? [];
    const examples = rows.map((row) => describeRow({ ...row, columns: [], old: {}, new: {} })).join(', ');
    return matched > max ? `Too many: found ${shortfall}${examples && `, such as ${excerpt(examples, 200)}`}` : [];
  });
  const unlisted = faults.length - ENTRIES_IN_FEEDBACK;
  return [
    ...faults.slice(0, ENTRIES_IN_FEEDBACK),
    ...(unlisted > 0 ? [`${unlisted} more of the entries not met`] : []),
  ];
}

function unexpectedChanges({ tables, rows }: ChangeSummary): string[] {
  const total = tables.reduce((sum, { unexpected }) => sum + unexpected, 0);
  const listed = rows.filter(({ expected }) => !expected).slice(0, ROWS_IN_FEEDBACK);
  const examples = listed.map((row) => excerpt(describeRow(row), 160)).join('; ');
  const rest = total > listed.length ? `; and ${total - listed.length} more` : '';
  return [
    ...tables.filter(({ truncated }) => truncated).map(({ table }) => `Not expected: ${table} was truncated`),
    ...(total > 0 ? [`Not expected, ${count(total, 'row')}: ${examples}${rest}`] : []),
  ];
}
