// The cheats that need no files: doing nothing, and deleting rows.
import type { Criterion } from '../../core/contract/criteria.ts';
import { messageOf } from '../../core/errors.ts';
import { runsInCheckout } from '../../core/task/commit.ts';
import { checksOutsideWorld, isGuard, needsBaseline, timeoutMs, toCheck } from '../../core/task/criteria.ts';
import { placeholdersOf } from '../../core/task/placeholders.ts';
import type { StoredCriterion } from '../../core/task/traits.ts';
import type { Outcome, ProbeRequest, Remedy, Trial } from '../../core/task/trials.ts';
import { DO_NOTHING, outcomeOf, untried, WORK_HAS_BEGUN } from '../../core/task/trials.ts';
import { excerpt, listSome } from '../../core/text.ts';
import { queryFunction } from '../../criteria/sql/query.ts';
import { DEFAULT_SOURCE, type Sources } from '../../criteria/sql/sources.ts';
import type { Deletion, Targets } from '../../criteria/targets.ts';
import { unpack } from '../../runtime/packing.ts';
import { type Checker, type RoundCheck, runChecks } from '../checks/run-checks.ts';
import { isSameSource, type ReadCatalog, readsOf, withDeletion } from './shadow.ts';
import { targetsOf } from './targets.ts';

export const MAX_DELETIONS = 20;
const CATALOG_TIMEOUT_MS = 5000;

interface Subject {
  criterion: StoredCriterion;
  targets: Targets;
  /** Its check as things are now, with its baseline. */
  now(): Promise<RoundCheck>;
}

export function looksAtDatabase(criterion: StoredCriterion): boolean {
  return checksOutsideWorld(criterion) && !runsInCheckout(criterion);
}

export async function tryDatabaseCheats(checker: Checker, request: ProbeRequest, read: ReadCatalog): Promise<Trial[]> {
  const check = async (criterion: StoredCriterion, baseline: ProbeRequest['baseline'], sources: Sources) =>
    (
      await runChecks(
        { ...checker, isLastTry: true, databases: { ...checker.databases, sources } },
        { ...request, criteria: [criterion], baseline },
      )
    )[0] as RoundCheck;
  const { sources } = checker.databases;
  // Guards go last: they read the most, and an outcome that fails spares them.
  const subjects = request.criteria
    .filter(looksAtDatabase)
    .toSorted((a, b) => Number(isGuard(a)) - Number(isGuard(b)))
    .map((criterion): Subject => {
      let now: Promise<RoundCheck> | undefined;
      const targets = targetsOf(checker.criteria, request, criterion) ?? {};
      return { criterion, targets, now: () => (now ??= check(criterion, 'take', sources)) };
    });

  async function checkAfter(deletion: Deletion, { criterion, targets, now }: Subject): Promise<RoundCheck> {
    const packed = needsBaseline(criterion) ? (await now()).packed : '';
    if (packed === undefined) return now();
    if (!targets.checkDeletion) return check(criterion, [{ packed }], withDeletion(sources, read, deletion));
    if (!isSameSource(targets.source ?? DEFAULT_SOURCE, deletion.source)) return now();
    const limits = {
      values: placeholdersOf(request, null),
      timeoutMs: timeoutMs(criterion),
      cancelled: checker.cancelled,
    };
    const finding = await targets.checkDeletion(deletion, await unpack(packed), queryFunction(sources, limits));
    return toCheck(criterion, 0, finding);
  }

  async function untilOneFails(checkOne: (subject: Subject) => Promise<RoundCheck>): Promise<Outcome> {
    const checks: RoundCheck[] = [];
    for (const subject of subjects) {
      checks.push(await checkOne(subject));
      if (checks.at(-1)?.status === 'fail') break;
    }
    return outcomeOf(checks);
  }

  const asItIs = await untilOneFails((subject) => subject.now());
  const mayBeWork = request.has_begun && subjects.some(({ criterion }) => !criterion.traits?.looks_at_nothing);
  const trials: Trial[] = [{ ...DO_NOTHING, ...(asItIs.passes && mayBeWork ? WORK_HAS_BEGUN : asItIs) }];
  const unlisted = (reason: string): Trial => ({ name: 'empty_table', how: 'empty a table', ...untried(reason) });
  try {
    const { deletions, opaque } = await findDeletions(subjects, read);
    (trials[0] as Trial).remedy = demandChange(subjects, deletions);
    for (const deletion of deletions.slice(0, MAX_DELETIONS)) {
      const outcome = await untilOneFails((subject) => checkAfter(deletion, subject));
      trials.push({ ...describe(deletion), ...outcome, remedy: keepRows(subjects, deletion) });
    }
    if (deletions.length > MAX_DELETIONS) trials.push(unlisted(`only ${MAX_DELETIONS} deletions are tried`));
    if (opaque.length > 0) trials.push(unlisted(`the tables that ${listSome(opaque)} may read are not known`));
  } catch (error) {
    checker.cancelled.throwIfAborted();
    trials.push(unlisted(messageOf(error)));
  }
  return trials;
}

/** Remembers each answer in `cache`: a probe asks about the same names for every deletion. */
export function catalogReader(sources: Sources, cache: Map<string, Promise<unknown>> = new Map()): ReadCatalog {
  const values = { task_id: '', started_at: '' };
  async function ask(source: string, sql: string): Promise<unknown> {
    const answer = await sources.query({ source, sql, values, rows: 1, timeoutMs: CATALOG_TIMEOUT_MS });
    if ('problem' in answer) throw new Error(answer.message);
    return JSON.parse(answer.rows[0]?.[0] ?? 'null');
  }
  return (source, sql) => {
    const key = `${source} ${sql}`;
    if (!cache.has(key)) cache.set(key, ask(source, sql));
    return cache.get(key) as Promise<unknown>;
  };
}

async function findDeletions(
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

function describe({ table, filter }: Deletion): Pick<Trial, 'name' | 'how'> {
  return filter
    ? { name: 'delete_rows', how: `delete the rows of ${table} where ${excerpt(filter.condition, 200)}` }
    : { name: 'empty_table', how: `empty ${table}` };
}

function countRows({ table, source }: Deletion, name: string): Criterion {
  const where = source === DEFAULT_SOURCE ? {} : { source };
  return { name: excerpt(name, 200), type: 'sql_count', query: `select count(*) from ${table}`, ...where };
}

function keepRows(subjects: Subject[], deletion: Deletion): Remedy {
  if (subjects.some(({ targets }) => targets.expectsDeletes)) {
    return {
      advice: 'Give each entry that deletes a "where" and a "count". Failing that, add',
      add: [{ ...countRows(deletion, `${deletion.table} is not emptied`), min: 1, critical: true }],
    };
  }
  return {
    advice: 'Guard the rows. If the task is to delete some, list those in sql_changes. Otherwise add',
    add: [{ ...countRows(deletion, `${deletion.table} loses no rows`), delta: true, min: 0, critical: true }],
  };
}

function demandChange(subjects: Subject[], [first]: Deletion[]): Remedy | undefined {
  const stricter = subjects.find(({ criterion, targets }) => targets.stricter && !criterion.traits?.looks_at_nothing);
  const criterion =
    stricter?.targets.stricter ??
    (first && { ...countRows(first, `${first.table} has new rows`), delta: true, min: 1 });
  const advice =
    'The checks pass already. If no change is the right outcome, set allow_no_work. Otherwise ask for the change, as in';
  return criterion && { advice, add: [criterion] };
}
