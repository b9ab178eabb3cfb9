import { ActivityFailure, CancellationScope, isCancellation, sleep } from '@temporalio/workflow';
import type { RoundCheck } from '../activities/checks.ts';
import type { Inspection } from '../activities/workspace.ts';
import type { NewBaseline } from '../core/task/commands.ts';
import { checksOutsideWorld, isGuard, needsBaseline, needsWorkspace, runsCommand } from '../core/task/criteria.ts';
import type { BaselineOutcome, CheckRequest } from '../core/task/messages.ts';
import type { StoredCriterion } from '../core/task/traits.ts';
import { hasFolder } from '../core/task/workspace.ts';
import { excerpt } from '../core/text.ts';
import { timestamp } from '../core/time.ts';
import { createRound, snapshots } from './check-round.ts';
import { checkCommit } from './commit.ts';

/** Less than a command has before it expires. */
const QUICK_BASELINE_MS = 3000;

const isMeasuredCommand = (criterion: StoredCriterion): boolean => runsCommand(criterion) && needsBaseline(criterion);
const guardsFiles = (criterion: StoredCriterion): boolean => isGuard(criterion) && needsWorkspace(criterion);

/** Takes the snapshots that the criteria will compare with, and tests whether the outside checks already pass. */
export async function baseline(request: CheckRequest): Promise<BaselineOutcome> {
  const { criteria } = request;
  const round = createRound(request, 'Baseline');
  const { checks } = round;
  const needsFiles = Boolean(request.commit) || criteria.some(needsWorkspace);
  const inspection = hasFolder(request) ? await round.inspectWorkspace() : undefined;
  const refusal = needsFiles && inspection && workspaceRefusal(request, inspection);
  if (refusal) return { refusal: { code: 'invalid', message: refusal } };
  const { base, obstacle, warnings = [] } = inspection ?? {};
  const stopped =
    request.commit && (await checkCommit({ ...request, base }, round, base?.commit ?? obstacle, 'Baseline'));
  if (stopped) return { refusal: { code: 'unavailable', message: stopped.observed } };

  const allPass = (): boolean => checks.every(({ status }) => status === 'pass');
  const isFast = (criterion: StoredCriterion): boolean => checksOutsideWorld(criterion) && !runsCommand(criterion);
  // If a guard watches files, run commands first, so that the files they write are not blamed on the agent.
  const goesFirst = criteria.some(guardsFiles) ? runsCommand : isMeasuredCommand;
  await round.run(goesFirst);
  await round.run(isFast);
  // The remaining commands need no baseline. They only decide `passed_before_work`, so skip them if a check failed.
  if (allPass()) await round.run((criterion) => runsCommand(criterion) && !goesFirst(criterion));

  const broken = checks.find(
    (check, index) => check && needsBaseline(criteria[index] as StoredCriterion) && !check.packed,
  );
  if (broken) return { refusal: { code: 'unavailable', message: `${broken.name}: ${broken.observed}` } };
  const digests = criteria.map(async (_, index) => {
    const packed = checks[index]?.packed;
    return packed === undefined ? null : snapshots.storeSnapshot(packed);
  });
  return {
    snapshots: await Promise.all(digests),
    passed_before_work: criteria.some(checksOutsideWorld) && allPass(),
    warnings: [...warnings, ...checks.flatMap(warningsOf)],
    base,
    started_at: request.started_at,
    taken_at: timestamp(Date.now()),
  };
}

/** A baseline inside the task's own workflow. Undefined if it is slow or fails, which the separate workflow handles. */
export async function quickBaseline(
  request: CheckRequest,
): Promise<Omit<NewBaseline, 'criteria_revision'> | undefined> {
  const scope = new CancellationScope();
  try {
    const outcome = await scope.run(() =>
      Promise.race([baseline(request), sleep(QUICK_BASELINE_MS, { summary: 'Time allowed for the baseline' })]),
    );
    return outcome && !('refusal' in outcome) ? outcome : undefined;
  } catch (error) {
    if (error instanceof ActivityFailure && !isCancellation(error)) return undefined;
    throw error;
  } finally {
    scope.cancel();
  }
}

/** Refuses only a folder that the claim named: creating the author's workspace may be part of the agent's task. */
function workspaceRefusal(request: CheckRequest, { refusal, missing }: Inspection): string | null {
  const { criteria, workspace, workspace_from_claim, worktree } = request;
  // The baseline of a missing folder is empty, so it would guard none of the files put there later.
  const comparesFiles = criteria.some((criterion) => needsWorkspace(criterion) && needsBaseline(criterion));
  if (missing && workspace_from_claim && comparesFiles) return `there is no folder ${workspace}`;
  return worktree || workspace_from_claim ? refusal : null;
}

/** A check that cannot run now will probably not run later either, so warn before the work starts. */
function warningsOf({ name, status, observed, warning }: RoundCheck): string[] {
  const text = status === 'error' ? `it cannot be checked now: ${observed}` : warning;
  return text ? [excerpt(`${name}: ${text}`, 500)] : [];
}
