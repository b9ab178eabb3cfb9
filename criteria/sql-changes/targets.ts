// How `sql_changes` takes part in a probe. Its journal cannot be shadowed, so it counts the rows that would be in it.
import type { Finding } from '../../core/task/criteria.ts';
import { count } from '../../core/text.ts';
import { passIf } from '../define.ts';
import { identifier } from '../sql/quoting.ts';
import { type Deletion, rowsOf, type Targets } from '../targets.ts';
import type { Baseline } from './completeness.ts';
import { boundsOf, conditionsOf, describeEntry, type Entry, type Fields } from './fields.ts';
import { jsonReader, orFinding, type ReadJson } from './journal.ts';
import { NO_JOURNAL, readCatalog } from './tables.ts';

export function targetsOf({ expect, source }: Fields): Targets<Baseline> {
  return {
    // An entry may give a name with capitals without its quotes.
    queries: expect.flatMap(({ table }) => [table, identifier(table)].map((name) => `table ${name}`)),
    source,
    expectsDeletes: expect.some(({ change }) => change === 'delete'),
    checkDeletions: (deletions, before, query) =>
      orFinding(() => checkDeletions(expect, deletions, before, jsonReader(query, source))),
  };
}

async function checkDeletions(
  expect: Entry[],
  deletions: Deletion[],
  before: Baseline,
  read: ReadJson,
): Promise<Finding> {
  const catalog = await readCatalog(read, { names: expect.map(({ table }) => table) });
  if (!catalog) return { status: 'error', observed: NO_JOURNAL };
  const totals = new Map<Entry, number>();
  for (const deletion of deletions) {
    const watched = before.tables.find((table) =>
      [table, ...table.parts].some(({ oid }) => deletion.oids.includes(oid)),
    );
    if (!watched) continue;
    const entries = expect.filter(
      ({ table, change }) => change === 'delete' && catalog.names[table]?.includes(watched.oid),
    );
    const [unexpected = 0, ...matched] = await countDeleted(deletion, watched.relname, entries, read);
    if (unexpected > 0) return passIf(false, `not expected: ${count(unexpected, 'row')} of ${deletion.table} deleted`);
    for (const [index, entry] of entries.entries()) totals.set(entry, (totals.get(entry) ?? 0) + (matched[index] ?? 0));
  }

  for (const entry of expect) {
    const [found, { min, max }] = [totals.get(entry) ?? 0, boundsOf(entry)];
    if (found < min || found > max) return passIf(false, `found ${found} for ${describeEntry(entry)}`);
  }
  return passIf(true, 'every entry has its rows');
}

/** How many of the deleted rows match no entry, and then how many match each. */
function countDeleted(deletion: Deletion, alias: string, entries: Entry[], read: ReadJson): Promise<number[]> {
  const matches = entries.map((entry) =>
    ['true', ...conditionsOf(entry).map((sql) => `(${sql}\n) is true`)].join(' and '),
  );
  const counts = [`not (${['false', ...matches].join(' or ')})`, ...matches].map(
    (sql) => `count(*) filter (where ${sql})`,
  );
  return read(`select to_json(array[${counts}]) from (${rowsOf(deletion)}) ${identifier(alias)}`);
}
