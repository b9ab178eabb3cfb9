// Runs a round of checks from a workflow: each action of the plan is an activity, on a worker that can do it.
import { type ActivityOptions, proxyActivities } from '@temporalio/workflow';
import type { CheckActivities, KeptInspection } from '../activities/checks.ts';
import type { JudgeActivities, JudgeRequest } from '../activities/judge.ts';
import type { RecordActivities } from '../activities/records.ts';
import { summary } from '../core/task/captions.ts';
import { planRound } from '../core/task/check-plan.ts';
import { type CheckRequest, commandsBefore, criteriaOf, type Item, split } from '../core/task/check-request.ts';
import { checkoutBudgetMs, NO_COMMIT, readOnlyTheCommit, runsInCheckout } from '../core/task/commit.ts';
import { shortId } from '../core/task/commit-text.ts';
import { checksBudgetMs, type Finding, needsWorkspace, runsCommand } from '../core/task/criteria.ts';
import { fill } from '../core/task/fill.ts';
import { failForNoWork } from '../core/task/own-work.ts';
import { placeholdersOf, resultFieldsOf } from '../core/task/placeholders.ts';
import { JUDGE_TRIES, MAX_JUDGE_PAUSE_MS } from '../core/task/policy.ts';
import type { ResultFields } from '../core/task/result-fields.ts';
import { type CheckedItem, followPlan, type Reading, type Round, readingOf } from '../core/task/round.ts';
import { checkedLocationOf } from '../core/task/verdict.ts';
import { hasFolder, workspaceRefOf } from '../core/task/workspace.ts';
import { listSome } from '../core/text.ts';
import { acceptEvidence } from './evidence.ts';
import { CHECK_OPTIONS, commandQueue, orError, workspaceQueue } from './queues.ts';

const { readSnapshot, readTestFiles, saveDryRun, findDryRun, listHeldFolders } =
  proxyActivities<RecordActivities>(CHECK_OPTIONS);

export interface InspectedWorkspace extends KeptInspection {
  /** Why the inspection failed. The runner's checks then report that at once, without each waiting for the runner. */
  unreachable?: Finding;
}

/** What every activity of one round needs. */
interface RoundContext {
  request: CheckRequest;
  workspace: InspectedWorkspace;
  /** Begins each activity's summary in the Web UI. */
  caption: string;
}

/** Comes before the round, since a command can make the git tree dirty. */
export async function inspect(request: CheckRequest): Promise<InspectedWorkspace> {
  const { purpose, commit, base, head, anew, starts_from, reports, evidence_of } = request;
  const criteria = criteriaOf(request.items);
  const unseen = { ...checkedLocationOf({}), refusal: null, commit: NO_COMMIT };
  const isNeeded = purpose === 'look' ? criteria.some(needsWorkspace) : hasFolder({ ...request, criteria });
  if (!isNeeded) return unseen;
  if (request.runner) acceptEvidence();

  const { inspectWorkspace } = proxyActivities<CheckActivities>({
    ...CHECK_OPTIONS,
    ...workspaceQueue(request),
    summary: 'Find the workspace and its commit',
    startToCloseTimeout: '3m',
  });
  const wanted = { ...workspaceRefOf(request), purpose, commit, base, head, anew, starts_from, reports, evidence_of };
  const found = await orError(request, () => inspectWorkspace(wanted));
  return 'observed' in found ? { ...unseen, commit: found, unreachable: found } : found;
}

export function runRound(request: CheckRequest, workspace: InspectedWorkspace, caption: string): Promise<Round> {
  const { at: began_at, base = request.base, lacks_work } = workspace;
  const context = { request: { ...request, began_at, base }, workspace, caption };
  return followPlan(planRound(request), {
    check: (items) => check(context, items),
    async 'check out'(items) {
      const found = await checkOutUnlessCached(context, items);
      return lacks_work ? failForNoWork(items, found) : found;
    },
    judge: async (items, soFar) => (await Promise.all(items.map((item) => judge(context, item, soFar)))).flat(),
  });
}

/** One activity, or two at once if some of the items need the runner. */
async function check(context: RoundContext, items: Item[]): Promise<Reading[]> {
  const [remote, local] = context.request.runner ? split(items, runsInCheckout) : [[], items];
  const readings = await Promise.all([checkOn('worker', context, local), checkOn('runner', context, remote)]);
  return Promise.all(readings.flat().map((reading) => askIfShared(context, reading)));
}

/** Only a guard that has failed costs these activities. */
async function askIfShared({ request }: RoundContext, { ifShared, ...reading }: Reading): Promise<Reading> {
  if (!ifShared) return reading;
  const { root_id, runner, started_at } = request;
  const { findSharers } = proxyActivities<CheckActivities>({ ...CHECK_OPTIONS, ...workspaceQueue(request) });
  const found = await orError(request, async () => {
    const others = await listHeldFolders({ root_id, runner, started_at });
    return others.length > 0 ? findSharers(workspaceRefOf(request), others, ifShared.folders) : [];
  });
  if (!Array.isArray(found)) return { ...reading, check: { ...reading.check, ...found } };
  if (found.length === 0) return reading;
  const observed = `${ifShared.observed}\n${listSome(found)} worked in that folder too. Undo only what you changed yourself`;
  return { ...reading, check: { ...reading.check, status: 'skipped', question: ifShared.question, observed } };
}

async function checkOn(machine: 'worker' | 'runner', context: RoundContext, items: Item[]): Promise<Reading[]> {
  if (items.length === 0) return [];
  const { request, workspace, caption } = context;
  const criteria = criteriaOf(items);
  const { runChecks } = proxyActivities<CheckActivities>({
    ...CHECK_OPTIONS,
    ...(criteria.some(runsCommand) && commandQueue(request.purpose)),
    ...(machine === 'runner' && workspaceQueue(request)),
    summary: summary(`${caption}: ${namesOf(items)}`),
    startToCloseTimeout: checksBudgetMs(criteria),
  });
  const found =
    machine === 'worker'
      ? await orError(request, () => runChecks({ ...request, items }))
      : (workspace.unreachable ?? (await orError(request, async () => runChecks(await selfContained(request, items)))));
  return Array.isArray(found) ? found : items.map((item) => readingOf(item, found));
}

/** A verdict reuses a dry run that has just passed at the same commit, if nothing but the commit is looked at. */
async function checkOutUnlessCached(context: RoundContext, items: Item[]): Promise<Reading[] | Finding> {
  const { request, workspace } = context;
  const { purpose, terms_id } = request;
  const { commit, folder, hidden_digest } = workspace;
  if (typeof commit !== 'string') return commit;
  if (items.length === 0) return [];
  const isCacheable = (purpose === 'verdict' || purpose === 'dry run') && readOnlyTheCommit(criteriaOf(request.items));
  if (!terms_id || !isCacheable) return checkOut(context, items, commit);

  // Commands are given the fields of the result.
  const fields = await orError(request, () => fetchResultFields(request, request.items));
  const inputs = {
    commit,
    base: request.base?.commit,
    folder,
    hidden_digest,
    ...(request.acceptance && { tester: request.acceptance.digest ?? request.acceptance.outcome }),
    fields: fields && 'observed' in fields ? fields : (fields?.values ?? {}),
  };
  if (purpose === 'verdict') {
    const cached = await orError(request, () => findDryRun(terms_id, inputs));
    return Array.isArray(cached) ? cached.map(fromDryRun) : checkOut(context, items, commit);
  }
  const evidence_of = { task_id: terms_id.replace(/:\d+$/, ''), attempt: null };
  const found = await checkOut({ ...context, request: { ...request, evidence_of } }, items, commit);
  const hasPassed = Array.isArray(found) && found.every(({ check }) => check.status === 'pass');
  await orError(request, () => saveDryRun(terms_id, inputs, hasPassed ? found : null));
  return found;
}

function fromDryRun({ check, ...reading }: Reading): Reading {
  return { ...reading, check: { ...check, observed: `${check.observed} (in the dry run of this commit)` } };
}

function checkOut({ request, caption }: RoundContext, items: Item[], commit: string): Promise<Reading[] | Finding> {
  const { checkCommit } = proxyActivities<CheckActivities>({
    ...checkoutOptions(request, items),
    summary: summary(`${caption} at ${shortId(commit)}: ${namesOf(items)}`),
  });
  return orError(request, async () => checkCommit(await selfContained(request, items), commit));
}

export function checkoutOptions(request: CheckRequest, items: Item[]): ActivityOptions {
  const startToCloseTimeout = checkoutBudgetMs(criteriaOf(items));
  return { ...CHECK_OPTIONS, ...commandQueue(request.purpose), ...workspaceQueue(request), startToCloseTimeout };
}

/**
 * The request for a runner, which has no database, or for a checkout. It has the result's fields and not its text, so
 * that nothing else of the result can decide a check.
 */
export async function selfContained(request: CheckRequest, items: Item[]): Promise<CheckRequest> {
  const sent = request.runner ? await Promise.all(items.map(withSnapshotRead)) : items;
  const { runner, root_id, acceptance } = request;
  const tests = runner &&
    acceptance?.digest && { ...acceptance, packed: await readTestFiles(root_id, acceptance.digest) };
  const result_fields = await fetchResultFields(request, items);
  return { ...request, ...(tests && { acceptance: tests }), items: sent, result: { text: null }, result_fields };
}

async function withSnapshotRead(item: Item): Promise<Item> {
  const { snapshot } = item;
  if (!snapshot || snapshot === 'not yet' || 'packed' in snapshot) return item;
  return { ...item, snapshot: { packed: await readSnapshot(snapshot.digest) } };
}

/** The fields of the result that these items can read. Undefined if they read none, or there is no result. */
async function fetchResultFields({ result }: CheckRequest, items: Item[]): Promise<ResultFields | undefined> {
  const criteria = criteriaOf(items);
  const wanted = resultFieldsOf(criteria);
  const hasResult = !('text' in result) || result.text !== null;
  if (!hasResult || (wanted.length === 0 && !criteria.some(runsCommand))) return undefined;
  const { readResultFields } = proxyActivities<CheckActivities>({ ...CHECK_OPTIONS, summary: 'Read the result' });
  return readResultFields(result, wanted);
}

/** Gives no reading for a criterion that only an operator decides. */
async function judge(context: RoundContext, item: Item, soFar: CheckedItem[]): Promise<Reading[]> {
  const { request, workspace } = context;
  const { result, root_id, started_at, date, params } = request;
  const { criterion, name } = item;
  if (!criterion.traits.judge || 'text' in result) return [];
  const activities = proxyActivities<JudgeActivities>({
    ...CHECK_OPTIONS,
    ...commandQueue(),
    summary: summary(`Judge: ${name}`),
    startToCloseTimeout: 2 * checksBudgetMs([criterion]) + MAX_JUDGE_PAUSE_MS,
    retry: { initialInterval: '500ms', maximumAttempts: JUDGE_TRIES },
  });
  const changes = soFar.flatMap(({ check }) => check.changes ?? []);
  const finding = await orError(request, async () => {
    const files = await fetchJudgedFiles(context, item);
    if (!Array.isArray(files)) return files;
    const { git, patch_id, folder_chosen_by_agent } = workspace;
    const work = { head: git?.head ?? undefined, patch_id, folder_chosen_by_agent };
    return activities.judge({ criterion, result, files, work, changes, root_id, started_at, date, params });
  });
  return [readingOf(item, finding)];
}

async function fetchJudgedFiles(
  { request, workspace }: RoundContext,
  item: Item,
): Promise<JudgeRequest['files'] | Finding> {
  const { readJudgedFiles } = proxyActivities<CheckActivities>({ ...CHECK_OPTIONS, ...workspaceQueue(request) });
  const { judge, placeholders } = item.criterion.traits;
  const written = judge?.files ?? [];
  if (written.length === 0) return [];
  const commit = (request.commit && workspace.git?.head) || undefined;
  // The criterion's own check has already failed any value that is missing or leaves the workspace.
  const fields = placeholders && (await fetchResultFields(request, [item]));
  const values = placeholdersOf(request, fields?.values ?? null);
  const paths = placeholders ? written.map((path) => fill('path', path, values).text) : written;
  let files = await readJudgedFiles(workspaceRefOf(request), paths, commit);

  // A file that is not committed may be built. The checkout in which the commands ran is gone, so they run again.
  const builders = commandsBefore(request, item);
  if (commit && !Array.isArray(files) && files.status === 'fail' && (builders.length > 0 || request.commit?.setup)) {
    const { buildJudgedFiles } = proxyActivities<CheckActivities>({
      ...checkoutOptions(request, builders),
      summary: summary(`Build the files for the judge: ${item.name}`),
    });
    files = await buildJudgedFiles(await selfContained(request, builders), paths, commit);
  }
  // A label is outside the prompt's delimiters, so it must not have the agent's words in it.
  return Array.isArray(files) ? files.map((file, index) => ({ ...file, label: `the file ${written[index]}` })) : files;
}

function namesOf(items: Item[]): string {
  return items.map(({ name }) => name).join(', ');
}
