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
import {
  checksBudgetMs,
  criterionName,
  type Finding,
  needsWorkspace,
  runsCommand,
  toCheck,
  waitsForPerson,
} from '../core/task/criteria.ts';
import type { CheckRequest, StoredSnapshot } from '../core/task/messages.ts';
import { unknownToOldRunner } from '../core/task/old-traits.ts';
import { TRIES_PER_ROUND } from '../core/task/policy.ts';
import type { StoredCriterion } from '../core/task/traits.ts';
import { scopeOf } from '../core/task/verdict.ts';
import { runnerQueue, slowQueue, type WorkspaceRef, workspaceRefOf } from '../core/task/workspace.ts';

/** A runner that has not taken its work by then is away. */
const RUNNER_WAIT = '5s';

export const CHECK_OPTIONS = {
  startToCloseTimeout: '1m',
  heartbeatTimeout: '10s',
  retry: { initialInterval: '250ms', maximumAttempts: TRIES_PER_ROUND },
} satisfies ActivityOptions;

export const snapshots = proxyActivities<SnapshotActivities>(CHECK_OPTIONS);

/** One run of a task's criteria, or of some of them, each on the worker that can look. */
export interface Round {
  /** By the criteria's positions. Empty where nothing has looked yet. */
  readonly checks: RoundCheck[];
  inspectWorkspace(): Promise<Inspection>;
  /** The fast ones share an activity, or two if some need the runner. Commands follow, one at a time. */
  run(which: (criterion: StoredCriterion, index: number) => boolean): Promise<void>;
}

export function createRound(request: CheckRequest, caption: string): Round {
  const { runner, baseline } = request;
  const criteria = request.criteria.map((criterion, index) => ({
    ...criterion,
    name: criterionName(criterion, index),
  }));
  const checks: RoundCheck[] = [];
  let runnerAway: Finding | undefined;
  /** A runner of 0.2.0 gives none. */
  let inspectedAt: number | undefined;

  const needsRunner = (criterion: StoredCriterion): boolean =>
    Boolean(runner) && needsWorkspace(criterion) && !waitsForPerson(criterion);

  async function runTogether(group: typeof criteria): Promise<void> {
    if (group.length === 0) return;
    const positions = group.map((criterion) => criteria.indexOf(criterion));
    const remote = group.some(needsRunner);
    const { runChecks } = proxyActivities<CheckActivities>({
      ...CHECK_OPTIONS,
      ...(group.some(runsCommand) && { taskQueue: slowQueue(workflowInfo().taskQueue) }),
      ...(remote && workspaceQueue(request)),
      summary: summary(`${caption}: ${group.map(({ name }) => name).join(', ')}`),
      startToCloseTimeout: checksBudgetMs(group),
    });
    const found =
      (remote && runnerAway) ||
      (await orError(request, async () => {
        const own = Array.isArray(baseline) ? positions.map((position) => baseline[position] ?? null) : baseline;
        const stamps = positions.map((position) => checks[position]?.stamp ?? null);
        const part = { ...request, criteria: group, baseline: own, began_at: inspectedAt, stamps };
        if (!remote) return runChecks(part);
        const unknown = inspectedAt === undefined && group.map(unknownToOldRunner).find(Boolean);
        if (unknown) return { status: 'error', observed: `the runner does not know ${unknown}; upgrade it` } as const;
        const carried = Array.isArray(own) ? await Promise.all(own.map(forRunner)) : own;
        return runChecks({ ...part, baseline: carried, result: { text: null } });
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
      const found = await orError(request, () => inspectWorkspace(workspaceRefOf(request)));
      if ('observed' in found) {
        runnerAway = found;
        return { ...scopeOf({}), refusal: null };
      }
      inspectedAt = found.at;
      return { ...found, ...scopeOf(found) };
    },
    async run(which) {
      const chosen = criteria.filter(which);
      const fast = chosen.filter((criterion) => !runsCommand(criterion));
      await Promise.all([
        runTogether(fast.filter((criterion) => !needsRunner(criterion))),
        runTogether(fast.filter(needsRunner)),
      ]);
      for (const command of chosen.filter(runsCommand)) await runTogether([command]);
    },
  };
}

export function workspaceQueue({ runner }: WorkspaceRef): ActivityOptions {
  if (!runner) return {};
  return { taskQueue: runnerQueue(workflowInfo().taskQueue, runner), scheduleToStartTimeout: RUNNER_WAIT };
}

/** An activity that cannot be run at all is an `error` of the checks that needed it. */
export async function orError<Result>(
  { runner }: WorkspaceRef,
  activity: () => Promise<Result>,
): Promise<Result | Finding> {
  try {
    return await activity();
  } catch (error) {
    if (!(error instanceof ActivityFailure) || isCancellation(error)) throw error;
    const isAway = error.cause instanceof TimeoutFailure && error.cause.timeoutType === 'SCHEDULE_TO_START';
    const observed = isAway
      ? `the runner ${runner} is away; start it with: countersign worker --runner ${runner}`
      : `the worker could not run the checks: ${rootCause(error)}`;
    return { status: 'error', observed };
  }
}

async function forRunner(stored: StoredSnapshot | null): Promise<StoredSnapshot | null> {
  return stored && 'digest' in stored ? { packed: await snapshots.readSnapshot(stored.digest) } : stored;
}
