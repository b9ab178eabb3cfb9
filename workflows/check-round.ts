import {
  ActivityFailure,
  type ActivityOptions,
  isCancellation,
  proxyActivities,
  rootCause,
  TimeoutFailure,
  workflowInfo,
} from '@temporalio/workflow';
import type { CheckActivities, RoundCheck } from '../activities/checks.ts';
import type { SnapshotActivities } from '../activities/snapshots.ts';
import type { Inspection, WorkspaceActivities } from '../activities/workspace.ts';
import { summary } from '../core/task/captions.ts';
import { runsInCheckout } from '../core/task/commit.ts';
import { checksBudgetMs, criterionName, type Finding, runsCommand, toCheck } from '../core/task/criteria.ts';
import type { CheckRequest, StoredSnapshot } from '../core/task/messages.ts';
import { resultFieldsOf } from '../core/task/placeholders.ts';
import { TRIES_PER_ROUND } from '../core/task/policy.ts';
import type { ResultFields } from '../core/task/result-fields.ts';
import type { StoredCriterion } from '../core/task/traits.ts';
import { checkedLocationOf } from '../core/task/verdict.ts';
import { runnerQueue, type WorkspaceRef, workspaceRefOf } from '../core/task/workspace.ts';
import { commandQueue } from './queues.ts';

/** A runner that has not picked up its activity within this time counts as down. */
const RUNNER_WAIT = '5s';

export const CHECK_OPTIONS = {
  startToCloseTimeout: '1m',
  heartbeatTimeout: '10s',
  retry: { initialInterval: '250ms', maximumAttempts: TRIES_PER_ROUND },
} satisfies ActivityOptions;

export const snapshots = proxyActivities<SnapshotActivities>(CHECK_OPTIONS);

/** One run of some or all of a task's criteria, each on a worker that has access to what it checks. */
export interface Round {
  /** Indexed like the criteria. A criterion that has not been checked yet has no entry. */
  readonly checks: RoundCheck[];
  inspectWorkspace(): Promise<Inspection>;
  /**
   * Fast checks share one activity, or two if some need the runner. Commands then run one at a time. With
   * `commit: true` this leaves out the checks of the checkout, which `checkCommit` in commit.ts runs.
   */
  run(which: (criterion: StoredCriterion, index: number) => boolean): Promise<void>;
}

export function createRound(request: CheckRequest, caption: string): Round {
  const { runner, baseline } = request;
  const criteria = request.criteria.map((criterion, index) => ({
    ...criterion,
    name: criterionName(criterion, index),
  }));
  const checks: RoundCheck[] = [];
  let runnerDown: Finding | undefined;
  let inspectedAt: number | undefined;

  const needsRunner = (criterion: StoredCriterion): boolean => Boolean(runner) && runsInCheckout(criterion);

  async function runTogether(group: typeof criteria): Promise<void> {
    if (group.length === 0) return;
    const positions = group.map((criterion) => criteria.indexOf(criterion));
    const remote = group.some(needsRunner);
    const { runChecks } = proxyActivities<CheckActivities>({
      ...CHECK_OPTIONS,
      ...(group.some(runsCommand) && { taskQueue: commandQueue() }),
      ...(remote && workspaceQueue(request)),
      summary: summary(`${caption}: ${group.map(({ name }) => name).join(', ')}`),
      startToCloseTimeout: checksBudgetMs(group),
    });
    const found =
      (remote && runnerDown) ||
      (await orError(request, async () => {
        const groupBaseline = Array.isArray(baseline)
          ? positions.map((position) => baseline[position] ?? null)
          : baseline;
        const stamps = positions.map((position) => checks[position]?.stamp ?? null);
        const part = { ...request, criteria: group, baseline: groupBaseline, began_at: inspectedAt, stamps };
        if (!remote) return runChecks(part);
        const runnerBaseline = Array.isArray(groupBaseline)
          ? await Promise.all(groupBaseline.map(forRunner))
          : groupBaseline;
        const result_fields = await fetchResultFields(request, group);
        return runChecks({ ...part, baseline: runnerBaseline, result: { text: null }, result_fields });
      }));
    group.forEach((criterion, index) => {
      const check = Array.isArray(found) ? found[index] : toCheck(criterion, index, found);
      checks[criteria.indexOf(criterion)] = check as RoundCheck;
    });
  }

  return {
    checks,
    async inspectWorkspace() {
      const options = { ...CHECK_OPTIONS, ...workspaceQueue(request), summary: 'Find the workspace and its commit' };
      const { inspectWorkspace } = proxyActivities<WorkspaceActivities>(options);
      const { commit, base, starts_from, reports } = request;
      const wanted = {
        ...workspaceRefOf(request),
        commit,
        base,
        starts_from,
        reports,
        takes_baseline: baseline === 'take',
      };
      const found = await orError(request, () => inspectWorkspace(wanted));
      if ('observed' in found) {
        runnerDown = found;
        return { ...checkedLocationOf({}), refusal: null, obstacle: found };
      }
      inspectedAt = found.at;
      return { ...found, ...checkedLocationOf(found) };
    },
    async run(which) {
      const chosen = criteria.filter(
        (criterion, index) => which(criterion, index) && !(request.commit && runsInCheckout(criterion)),
      );
      const fast = chosen.filter((criterion) => !runsCommand(criterion));
      await Promise.all([
        runTogether(fast.filter((criterion) => !needsRunner(criterion))),
        runTogether(fast.filter(needsRunner)),
      ]);
      for (const command of chosen.filter(runsCommand)) await runTogether([command]);
    },
  };
}

/** The fields of the result that these criteria can read. Undefined if they read none, or there is no result. */
export async function fetchResultFields(
  { result }: CheckRequest,
  criteria: StoredCriterion[],
): Promise<ResultFields | undefined> {
  const wanted = resultFieldsOf(criteria);
  const hasResult = !('text' in result) || result.text !== null;
  if (!hasResult || (wanted.length === 0 && !criteria.some(runsCommand))) return undefined;
  const { readResultFields } = proxyActivities<CheckActivities>({ ...CHECK_OPTIONS, summary: 'Read the result' });
  return readResultFields(result, wanted);
}

export function workspaceQueue({ runner }: WorkspaceRef): ActivityOptions {
  if (!runner) return {};
  return { taskQueue: runnerQueue(workflowInfo().taskQueue, runner), scheduleToStartTimeout: RUNNER_WAIT };
}

/** Turns a failed activity into an `error` finding for the checks that needed it. */
export async function orError<Result>(
  { runner }: WorkspaceRef,
  activity: () => Promise<Result>,
): Promise<Result | Finding> {
  try {
    return await activity();
  } catch (error) {
    if (!(error instanceof ActivityFailure) || isCancellation(error)) throw error;
    const isDown = error.cause instanceof TimeoutFailure && error.cause.timeoutType === 'SCHEDULE_TO_START';
    const observed = isDown
      ? `the runner ${runner} is not responding; start it with: countersign worker --runner ${runner}`
      : `the worker could not run the checks: ${rootCause(error)}`;
    return { status: 'error', observed };
  }
}

export async function forRunner(stored: StoredSnapshot | null): Promise<StoredSnapshot | null> {
  return stored && 'digest' in stored ? { packed: await snapshots.readSnapshot(stored.digest) } : stored;
}
