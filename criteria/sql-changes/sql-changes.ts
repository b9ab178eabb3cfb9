import type { ChangedRow, ChangeSummary } from '../../core/contract/changes.ts';
import { describeOmissions, describeRow, describeTable } from '../../core/task/changes.ts';
import { count, excerpt } from '../../core/text.ts';
import type { Before, ChangesContext, CheckContext, CheckResult } from '../define.ts';
import { ask, defineCriterion, NO_BASELINE, passIf } from '../define.ts';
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
import { abridge, DIFF, EVIDENCE, firstRows, type Listing, SUMMARY } from './listing.ts';
import { readNetChanges, type TableChanges } from './net-changes.ts';
import { findSchemaChanges } from './schema-changes.ts';
import { findColumn, findTable, NO_JOURNAL, readCatalog, requireReadable, type Table } from './tables.ts';
import { targetsOf } from './targets.ts';
import { findWatchedTables, requireLogin, validate } from './validation.ts';

const [ENTRIES_IN_FEEDBACK, ROWS_IN_FEEDBACK] = [3, 5];

/** One table's changes, and the entries that they were matched against. */
type Found = TableChanges & { expect: Entry[] };

interface Request {
  /** The snapshot that an earlier check read up to. What has happened to the tables since is no matter. */
  until?: string | undefined;
  listing: Listing;
  /** The summary has the values of columns that no condition names. */
  allValues?: boolean;
  keepsEvidence?: boolean;
}

export const sqlChanges = defineCriterion({
  type: 'sql_changes',
  fields,
  expects,
  defaultTimeout: '5m',
  placeholders: { 'expect.where': 'sql', 'expect.was': 'sql' },
  traits: () => ({ baseline: ['source', 'tables'], is_guard: true }),
  validate,
  check: (criterion, context, before: Before<Baseline>) =>
    orFinding(() => (before === undefined ? takeBaseline(criterion, context) : check(criterion, context, before))),
  readChanges: (criterion, context, before, { until, limit = DIFF.rows, values }) =>
    orFinding(async () => {
      const listing = { ...DIFF, rows: limit };
      return (await findChanges(criterion, context, before, { until, listing, allValues: values })).summary;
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

async function check(criterion: Fields, context: CheckContext, before: Baseline | null): Promise<CheckResult<never>> {
  if (!before) return NO_BASELINE;
  const { keepsEvidence } = context;
  const { found, summary, kept, schemaChanges } = await findChanges(criterion, context, before, {
    listing: SUMMARY,
    keepsEvidence,
  });
  const faults = [...unmetEntries(criterion, found), ...unexpectedChanges(summary)];
  const changed = summary.tables.map(describeTable).join('\n') || 'no row changed';
  const leftOut = describeOmissions({ ...summary, tables: [] });
  const observed = [...(faults.length > 0 ? faults : [changed]), ...leftOut].join('\n');
  const total = summary.tables.reduce((sum, { inserted, updated, deleted }) => sum + inserted + updated + deleted, 0);
  const evidence = { rows: kept, not_kept: total - kept.length };
  const finding =
    faults.length === 0 && schemaChanges.length > 0
      ? ask(
          'Does the task call for these changes of the schema, which change what rows say?',
          [...schemaChanges, observed].join('\n'),
        )
      : passIf(faults.length === 0, observed);
  const lacksWork = criterion.expect.some((entry) => matchesOf(entry, found).matched < boundsOf(entry).min);
  return { ...finding, lacksWork, changes: summary, ...(keepsEvidence && { evidence }) };
}

async function findChanges(
  criterion: Fields,
  { query, claimPeriods }: ChangesContext,
  baseline: Baseline,
  { until, listing, allValues, keepsEvidence }: Request,
): Promise<{ found: Found[]; summary: ChangeSummary; kept: ChangedRow[]; schemaChanges: string[] }> {
  const { source, expect, by, ignore_columns = [] } = criterion;
  const read = jsonReader(query, source);
  const wanted = { oids: baseline.tables.map(({ oid }) => oid), names: expect.map(({ table }) => table), login: by };
  const readNow = async () => (await readCatalog(read, wanted)) ?? stopWithError(NO_JOURNAL, { lasting: true });
  const now = await readNow();
  const [since, end] = [baseline.snapshot, until ?? now.snapshot];
  const activity = await readActivity(read, since, end);
  const entriesOf = ({ oid }: Table): Entry[] => expect.filter(({ table }) => now.names[table]?.includes(oid));
  const ignoredIn = (table: Table): string[] => ignore_columns.flatMap((name) => findColumn(table, name) ?? []);

  const schemaChanges: string[] = [];
  for (const before of until ? [] : baseline.tables) {
    const table = now.tables.find(({ oid }) => oid === before.oid) ?? before;
    const named = await Promise.all([before, table].map((version) => namedColumns(version, entriesOf(before))));
    await requireComplete(read, { before, since, named: [...named.flat(), ...ignore_columns] }, now, activity);
    schemaChanges.push(...findSchemaChanges(before, table, ignoredIn(table)));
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
  let kept: ChangedRow[] = [];
  const bounds = keepsEvidence ? EVIDENCE : { ...EVIDENCE, rows: listing.rows };
  for (const table of watched.filter(({ oid }) => activity.some((part) => part.table === oid))) {
    const shown = allValues ? undefined : await testedColumns(table, entriesOf(table));
    const question = { table, expect: entriesOf(table), ignored: ignoredIn(table), bounds };
    const { rows, ...totals } = await readNetChanges(read, entries, question);
    const listed = rows.slice(0, listing.rows).map((row) => ({ ...row, ...abridge(row, shown, listing) }));
    found.push({ ...totals, rows: listed, expect: question.expect });
    if (keepsEvidence) kept = firstRows([...kept, ...rows.map(withoutMatches)], EVIDENCE);
  }

  // A grant can be revoked, and entries pruned, while they are being read.
  const after = await readNow();
  requireUnpruned(baseline, after);
  for (const table of after.tables.filter(({ oid }) => wanted.oids.includes(oid))) requireReadable(table, after);
  return { found, summary: summarize(found, end, listing), kept, schemaChanges };
}

/** The columns whose values bear on the verdict. Every token reads the summary, so it has no other values. */
async function testedColumns(table: Table, entries: Entry[]): Promise<string[]> {
  return (await Promise.all(entries.flatMap(conditionsOf).map((condition) => columnsIn(condition, table)))).flat();
}

async function namedColumns(table: Table, entries: Entry[]): Promise<string[]> {
  const listed = entries.flatMap(({ columns = [] }) => columns).flatMap((name) => findColumn(table, name) ?? []);
  return [...(await testedColumns(table, entries)), ...listed];
}

function withoutMatches({ matches, ...row }: Found['rows'][number]): ChangedRow {
  return row;
}

function summarize(found: Found[], until: string, listing: Listing): ChangeSummary {
  const rows = firstRows(
    found.flatMap((table) => table.rows.map(withoutMatches)),
    listing,
  );
  const tables = found
    .map(({ matched, rows, left_out, expect, ...table }) => table)
    .filter(({ inserted, updated, deleted, truncated }) => truncated || inserted + updated + deleted > 0);
  return { tables, rows, left_out: found.reduce((sum, { left_out }) => sum + left_out, 0), until };
}

/** How many rows the entry matches, and those of them that are listed. */
function matchesOf(entry: Entry, found: Found[]): { matched: number; rows: ChangedRow[] } {
  const table = found.find((candidate) => candidate.expect.includes(entry));
  const index = table?.expect.indexOf(entry) ?? 0;
  return { matched: table?.matched[index] ?? 0, rows: table?.rows.filter(({ matches }) => matches[index]) ?? [] };
}

function unmetEntries({ expect }: Fields, found: Found[]): string[] {
  const faults = expect.flatMap((entry) => {
    const [{ matched, rows }, { min, max }] = [matchesOf(entry, found), boundsOf(entry)];
    const shortfall = `${matched} for ${excerpt(describeEntry(entry), 160)}`;
    if (matched < min) return `Missing: found ${shortfall}`;
    const examples = rows
      .slice(0, ROWS_IN_FEEDBACK)
      .map((row) => describeRow({ ...row, columns: [], old: {}, new: {} }))
      .join(', ');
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
  return [
    ...tables.filter(({ truncated }) => truncated).map(({ table }) => `Not expected: ${table} was truncated`),
    ...(total > 0 ? [`Not expected, ${count(total, 'row')}:`] : []),
    ...listed.map((row) => `- ${excerpt(describeRow(row), 160)}`),
    ...(total > listed.length ? [`- and ${total - listed.length} more`] : []),
  ];
}
