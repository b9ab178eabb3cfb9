import type { RoundCheck } from '../activities/checks.ts';
import type { Inspection } from '../activities/workspace.ts';
import { checksOutsideWorld, isGuard, needsBaseline, needsWorkspace, runsCommand } from '../core/task/criteria.ts';
import type { BaselineOutcome, CheckRequest } from '../core/task/messages.ts';
import type { StoredCriterion } from '../core/task/traits.ts';
import { excerpt } from '../core/text.ts';
import { timestamp } from '../core/time.ts';
import { createRound, snapshots } from './check-round.ts';

const isMeasuredCommand = (criterion: StoredCriterion): boolean => runsCommand(criterion) && needsBaseline(criterion);
const guardsFiles = (criterion: StoredCriterion): boolean => isGuard(criterion) && needsWorkspace(criterion);

/** Measures what the criteria will compare with, and sees whether the outside checks pass with no work done. */
export async function baseline(request: CheckRequest): Promise<BaselineOutcome> {
  const { criteria } = request;
  const round = createRound(request, 'Baseline');
  const { checks } = round;
  const refusal = criteria.some(needsWorkspace) && workspaceRefusal(request, await round.inspectWorkspace());
  if (refusal) return { refusal: { code: 'invalid', message: refusal } };

  const allPass = (): boolean => checks.every(({ status }) => status === 'pass');
  const isFast = (criterion: StoredCriterion): boolean => checksOutsideWorld(criterion) && !runsCommand(criterion);
  // Where files are watched, commands go first: what they leave behind is not the agent's doing.
  const goesFirst = criteria.some(guardsFiles) ? runsCommand : isMeasuredCommand;
  await round.run(goesFirst);
  await round.run(isFast);
  // These need no baseline, so they run only if they could be the last to pass.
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
    passed_before_work: allPass(),
    warnings: checks.flatMap(warningsOf),
    started_at: request.started_at,
    taken_at: timestamp(Date.now()),
  };
}

/** The author's own workspace may be the agent's to make, so only a folder that the claim named is refused here. */
function workspaceRefusal(request: CheckRequest, { refusal, missing }: Inspection): string | null {
  const { criteria, workspace, workspace_from_claim, worktree } = request;
  // A baseline of nothing would guard nothing, whatever is put there afterwards.
  const comparesFiles = criteria.some((criterion) => needsWorkspace(criterion) && needsBaseline(criterion));
  if (missing && workspace_from_claim && comparesFiles) return `there is no folder ${workspace}`;
  return worktree || workspace_from_claim ? refusal : null;
}

/** A check that cannot run now will probably not run later either, and it is better to hear that before the work. */
function warningsOf({ name, status, observed, warning }: RoundCheck): string[] {
  const text = status === 'error' ? `it cannot be checked now: ${observed}` : warning;
  return text ? [excerpt(`${name}: ${text}`, 500)] : [];
}
