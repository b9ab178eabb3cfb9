// How `sql_changes` takes part in a probe. Its journal cannot be shadowed, so it counts the rows that would be in it.
import type { Finding } from '../../core/task/criteria.ts';
import { count } from '../../core/text.ts';
import { passIf } from '../define.ts';
import type { Deletion, Targets } from '../targets.ts';
import type { Baseline } from './completeness.ts';
import { boundsOf, conditionsOf, describeEntry, type Entry, type Fields } from './fields.ts';
import { identifier, jsonReader, orFinding, type ReadJson } from './journal.ts';
import { NO_JOURNAL, readCatalog } from './tables.ts';

export function targetsOf({ expect, source }: Fields): Targets<Baseline> {
  return {
    // An entry may give a name with capitals without its quotes.
    queries: expect.flatMap(({ table }) => [table, identifier(table)].map((name) => `table ${name}`)),
    source,
    expectsDeletes: expect.some(({ change }) => change === 'delete'),
    checkDeletion: (deletion, before, query) =>
      orFinding(() => checkDeletion(expect, deletion, before, jsonReader(query, source))),
  };
}

async function checkDeletion(expect: Entry[], deletion: Deletion, before: Baseline, read: ReadJson): Promise<Finding> {
  const catalog = await readCatalog(read, { names: expect.map(({ table }) => table) });
  if (!catalog) return { status: 'error', observed: NO_JOURNAL };
  const isDeletedFrom = (oid: number): boolean => deletion.oids.includes(oid);
  const watched = before.tables.find(
    ({ oid, parts }) => isDeletedFrom(oid) || parts.some((part) => isDeletedFrom(part.oid)),
  );
  const entries = expect.filter(
    ({ table, change }) => watched && change === 'delete' && catalog.names[table]?.includes(watched.oid),
  );
  const [unexpected = 0, ...matched] = watched ? await countDeleted(deletion, watched.relname, entries, read) : [];
  if (unexpected > 0) return passIf(false, `not expected: ${count(unexpected, 'row')} of ${deletion.table} deleted`);

  for (const entry of expect) {
    const [found, { min, max }] = [matched[entries.indexOf(entry)] ?? 0, boundsOf(entry)];
    if (found < min || found > max) return passIf(false, `found ${found} for ${describeEntry(entry)}`);
  }
  return passIf(true, 'every entry has its rows');
}

/** How many of the deleted rows match no entry, and then how many match each. */
function countDeleted({ table, filter }: Deletion, alias: string, entries: Entry[], read: ReadJson): Promise<number[]> {
  const rows = `select * from ${table} ${filter ? `${filter.alias} where (${filter.condition}\n)` : ''}`;
  const matches = entries.map((entry) =>
    ['true', ...conditionsOf(entry).map((sql) => `(${sql}\n) is true`)].join(' and '),
  );
  const counts = [`not (${['false', ...matches].join(' or ')})`, ...matches].map(
    (sql) => `count(*) filter (where ${sql})`,
  );
  return read(`select to_json(array[${counts}]) from (${rows}) ${identifier(alias)}`);
}
