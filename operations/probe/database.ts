// The cheats that need no files: doing nothing, and deleting rows.
import pMap from 'p-map';
import { messageOf } from '../../core/errors.ts';
import { planRound } from '../../core/task/check-plan.ts';
import { type Item, type Purpose, split } from '../../core/task/check-request.ts';
import { NO_COMMIT, runsInCheckout } from '../../core/task/commit.ts';
import { checksOutsideWorld, isGuard, needsBaseline, timeoutMs } from '../../core/task/criteria.ts';
import { placeholdersOf } from '../../core/task/placeholders.ts';
import { checksOf, followPlan, type Reading, readingOf } from '../../core/task/round.ts';
import type { StoredCriterion } from '../../core/task/traits.ts';
import type { Outcome, ProbeRequest, Trial } from '../../core/task/trials.ts';
import { DO_NOTHING, outcomeOf, untried, WORK_HAS_BEGUN } from '../../core/task/trials.ts';
import { listSome } from '../../core/text.ts';
import { type CheckContext, isFinding } from '../../criteria/define.ts';
import { queryFunction } from '../../criteria/sql/query.ts';
import { DEFAULT_SOURCE, type Sources } from '../../criteria/sql/sources.ts';
import { type Deletion, rowsOf } from '../../criteria/targets.ts';
import { unpack } from '../../runtime/packing.ts';
import { type Checker, runChecks } from '../checks/run-checks.ts';
import { demandChange, describeDeletions, findDeletions, keepRows, type Subject } from './deleted-rows.ts';
import { isSameSource, type ReadCatalog, withDeletion } from './shadow.ts';
import { targetsOf } from './targets.ts';

const MAX_DELETIONS = 20;
const CATALOG_TIMEOUT_MS = 5000;
const COUNT_TIMEOUT_MS = 30_000;
/** Each query takes a connection to the source, and a task may have a hundred criteria. */
const FEW_AT_ONCE = { concurrency: 4 };

/** Checks a criterion as if these rows had been deleted. With none, that is its check now. */
type CheckAfter = (deletions: Deletion[], item: Item) => Promise<Reading>;

export function looksAtDatabase(criterion: StoredCriterion): boolean {
  return checksOutsideWorld(criterion) && !runsInCheckout(criterion);
}

export async function tryDatabaseCheats(checker: Checker, request: ProbeRequest, read: ReadCatalog): Promise<Trial[]> {
  const [items] = split(request.items, looksAtDatabase);
  const subjects = guardsLast(items).map(
    ({ criterion }): Subject => ({ criterion, targets: targetsOf(checker.criteria, request, criterion) ?? {} }),
  );
  const checkAfter = deletionChecker(checker, request, read);

  async function outcomeAfter(deletions: Deletion[], among: Item[] = items): Promise<Outcome> {
    const { checked } = await followPlan(planRound({ purpose: 'cheat', items: among }), {
      // One at a time, so that a failure spares the source the remaining queries.
      async check(batch) {
        const readings: Reading[] = [];
        for (const item of guardsLast(batch)) {
          readings.push(await checkAfter(deletions, item));
          if (readings.at(-1)?.check.status === 'fail') break;
        }
        return readings;
      },
      'check out': async () => NO_COMMIT,
      judge: async () => [],
    });
    return outcomeOf(checksOf(checked));
  }

  async function count(sql: string, { source }: Deletion): Promise<number> {
    const answer = await queryOf(
      checker,
      request,
      COUNT_TIMEOUT_MS,
    )({ sql: `select count(*) from (${sql}) counted`, source, rows: 1 });
    if (isFinding(answer)) throw new Error(answer.observed);
    return Number(answer.rows[0]?.[0]);
  }

  /** A deletion of no rows is doing nothing, and is not reported again under another name. */
  async function tryDeleting(deletions: Deletion[]): Promise<Trial[]> {
    const outcome = await outcomeAfter(deletions);
    if (!outcome.passes) return [{ ...describeDeletions(deletions), ...outcome }];
    const found = await pMap(deletions, (deletion) => count(`${rowsOf(deletion)} limit 1`, deletion), FEW_AT_ONCE);
    const real = deletions.filter((_, index) => found[index]);
    if (real.length === 0) return [];
    const countNow = (deletion: Deletion): Promise<number> => count(`table ${deletion.table}`, deletion);
    const remedy = await keepRows(subjects, real, request.is_claimable ? undefined : countNow);
    return [{ ...describeDeletions(real), ...outcome, remedy }];
  }

  /** Where several criteria fail now, each may need a deletion of its own. These sets break nothing that passes now. */
  async function combine(deletions: Deletion[]): Promise<Deletion[][]> {
    if (deletions.length < 2) return [];
    const now = await pMap(items, async (item) => ({ item, ...(await checkAfter([], item)) }), FEW_AT_ONCE);
    const passing = now.filter(({ check }) => check.status === 'pass').map(({ item }) => item);
    const harmless: Deletion[] = [];
    for (const deletion of deletions)
      if ((await outcomeAfter([deletion], passing)).passes !== false) harmless.push(deletion);
    const isEmptied = ({ table }: Deletion): boolean =>
      harmless.some((other) => other.table === table && !other.filter);
    const widest = harmless.filter((deletion) => !deletion.filter || !isEmptied(deletion));
    const narrowest = harmless.filter(({ filter }) => filter);
    return [narrowest, ...(widest.some(({ filter }) => !filter) ? [widest] : [])].filter((set) => set.length > 1);
  }

  const asItIs = await outcomeAfter([]);
  const mayBeWork = request.has_begun && subjects.some(({ criterion }) => !criterion.traits.looks_at_nothing);
  const doNothing: Trial = { ...DO_NOTHING, ...(asItIs.passes && mayBeWork ? WORK_HAS_BEGUN : asItIs) };
  const trials = [doNothing];
  const unlisted = (reason: string): Trial => ({ name: 'empty_table', how: 'empty a table', ...untried(reason) });
  try {
    const { deletions: all, opaque } = await findDeletions(subjects, read);
    const deletions = all.slice(0, MAX_DELETIONS);
    doNothing.remedy = demandChange(subjects, deletions);
    for (const deletion of deletions) trials.push(...(await tryDeleting([deletion])));
    for (const together of asItIs.passes ? [] : await combine(deletions)) {
      const { name } = describeDeletions(together);
      if (!trials.some((trial) => trial.name === name && trial.passes)) trials.push(...(await tryDeleting(together)));
    }
    if (all.length > MAX_DELETIONS) trials.push(unlisted(`only ${MAX_DELETIONS} deletions are tried`));
    if (opaque.length > 0) trials.push(unlisted(`the tables that ${listSome(opaque)} may read are not known`));
  } catch (error) {
    checker.cancelled.throwIfAborted();
    trials.push(unlisted(messageOf(error)));
  }
  return trials;
}

/** Guards read the most. */
function guardsLast(items: Item[]): Item[] {
  const [guards, others] = split(items, isGuard);
  return [...others, ...guards];
}

function deletionChecker(checker: Checker, request: ProbeRequest, read: ReadCatalog): CheckAfter {
  async function check(purpose: Purpose, item: Item, deletions: Deletion[]): Promise<Reading> {
    const sources = deletions.reduce(
      (inner, deletion) => withDeletion(inner, read, deletion),
      checker.databases.sources,
    );
    const shadowed = { ...checker, databases: { ...checker.databases, sources } };
    return (await runChecks(shadowed, { ...request, purpose, items: [item] }))[0] as Reading;
  }
  const baselines = new Map<number, Promise<Reading>>();
  function now(item: Item): Promise<Reading> {
    const reading = baselines.get(item.position) ?? check('full baseline', item, []);
    baselines.set(item.position, reading);
    return reading;
  }

  return async (deletions, item) => {
    const { criterion } = item;
    const packed = needsBaseline(criterion) ? (await now(item)).packed : '';
    if (deletions.length === 0 || packed === undefined) return now(item);
    const targets = targetsOf(checker.criteria, request, criterion);
    if (!targets?.checkDeletions) return check('cheat', { ...item, snapshot: packed ? { packed } : null }, deletions);
    const own = deletions.filter(({ source }) => isSameSource(source, targets.source ?? DEFAULT_SOURCE));
    const query = queryOf(checker, request, timeoutMs(criterion));
    return readingOf(item, await targets.checkDeletions(own, await unpack(packed), query));
  };
}

function queryOf({ databases, cancelled }: Checker, request: ProbeRequest, timeoutMs: number): CheckContext['query'] {
  return queryFunction(databases.sources, { values: placeholdersOf(request, null), timeoutMs, cancelled });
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
