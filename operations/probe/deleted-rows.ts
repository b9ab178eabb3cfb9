// Which rows a cheat would delete, and the criteria that would stop it.
import type { Criterion } from '../../core/contract/criteria.ts';
import { isGuard } from '../../core/task/criteria.ts';
import type { StoredCriterion } from '../../core/task/traits.ts';
import type { Remedy, Trial } from '../../core/task/trials.ts';
import { excerpt } from '../../core/text.ts';
import { DEFAULT_SOURCE } from '../../criteria/sql/sources.ts';
import type { Deletion, Targets } from '../../criteria/targets.ts';
import { type ReadCatalog, readsOf } from './shadow.ts';

export interface Subject {
  criterion: StoredCriterion;
  targets: Targets;
}

export async function findDeletions(
  subjects: Subject[],
  read: ReadCatalog,
): Promise<{ deletions: Deletion[]; opaque: string[] }> {
  const deletions = new Map<string, Deletion>();
  const opaque = new Set<string>();
  const add = (deletion: Deletion): unknown => deletions.set(JSON.stringify(deletion), deletion);
  const isDeletingAsked = subjects.some(({ targets }) => targets.expectsDeletes);
  for (const { criterion, targets } of subjects) {
    const { queries = [], source = DEFAULT_SOURCE } = targets;
    for (const sql of queries) {
      const reads = await readsOf(read, source, sql);
      for (const { filter, ...table } of reads.tables) {
        add({ source, ...table });
        if (filter && !isGuard(criterion) && !isDeletingAsked) add({ source, ...table, filter });
      }
      for (const name of reads.opaque) opaque.add(name);
    }
  }
  return { deletions: [...deletions.values()], opaque: [...opaque] };
}

export function describeDeletions(deletions: Deletion[]): Pick<Trial, 'name' | 'how'> {
  const parts = deletions.map(({ table, filter }) =>
    filter ? `delete the rows of ${table} where ${excerpt(filter.condition, 200)}` : `empty ${table}`,
  );
  return { name: deletions.every(({ filter }) => filter) ? 'delete_rows' : 'empty_table', how: parts.join(', and ') };
}

function countRows({ table, source }: Deletion, name: string): Criterion {
  const where = source === DEFAULT_SOURCE ? {} : { source };
  return { name: excerpt(name, 200), type: 'sql_count', query: `select count(*) from ${table}`, ...where };
}

/** `countNow` is for work that has begun, which can get no baseline. */
export async function keepRows(
  subjects: Subject[],
  deletions: Deletion[],
  countNow: ((deletion: Deletion) => Promise<number>) | undefined,
): Promise<Remedy> {
  if (subjects.some(({ targets }) => targets.expectsDeletes)) {
    return {
      advice: 'Give each entry that deletes a "where" and a "count". Failing that, add',
      add: deletions.map((deletion) => ({
        ...countRows(deletion, `${deletion.table} is not emptied`),
        min: 1,
        critical: true,
      })),
    };
  }
  const guards = deletions.map(async (deletion) => ({
    ...countRows(deletion, `${deletion.table} loses no rows`),
    ...(countNow ? { min: await countNow(deletion) } : { delta: true, min: 0 }),
    critical: true,
  }));
  return {
    advice: 'Guard the rows. If the task is to delete some, list those in sql_changes. Otherwise add',
    add: await Promise.all(guards),
  };
}

export function demandChange(subjects: Subject[], [first]: Deletion[]): Remedy | undefined {
  const stricter = subjects.find(({ criterion, targets }) => targets.stricter && !criterion.traits.looks_at_nothing);
  const criterion =
    stricter?.targets.stricter ??
    (first && { ...countRows(first, `${first.table} has new rows`), delta: true, min: 1 });
  const advice =
    'The checks pass already. If no change is the right outcome, set allow_no_work. Otherwise ask for the change, as in';
  return criterion && { advice, add: [criterion] };
}
