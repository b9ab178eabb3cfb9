// What each kind of round makes of its checks. Those that index.ts names are workflows; the others run inside one.

import { proxyActivities, proxyLocalActivities } from '@temporalio/workflow';
import type { CheckActivities } from '../activities/checks.ts';
import type { RecordActivities } from '../activities/records.ts';
import type { Check, DryRun } from '../core/contract/responses.ts';
import { oneLine } from '../core/shortening.ts';
import type { TrialOutcome } from '../core/task/acceptance.ts';
import { type CheckRequest, criteriaOf, split } from '../core/task/check-request.ts';
import type { Work } from '../core/task/commit.ts';
import {
  checksOutsideWorld,
  type Finding,
  needsBaseline,
  needsWorkspace,
  waitsForPerson,
} from '../core/task/criteria.ts';
import { type EvidenceIds, listIds } from '../core/task/evidence.ts';
import type { BaselineOutcome } from '../core/task/messages.ts';
import { askWhoseWork, mayBeVerified } from '../core/task/own-work.ts';
import { withoutQuestion } from '../core/task/questions.ts';
import { type CheckedItem, checksOf, hasPassed, lacksSnapshot } from '../core/task/round.ts';
import { type CheckedLocation, checkedLocationOf, verdictOf } from '../core/task/verdict.ts';
import { mayPassLater, notYet } from '../core/task/within.ts';
import { excerpt } from '../core/text.ts';
import { timestamp } from '../core/time.ts';
import { CHECK_OPTIONS, orError } from './queues.ts';
import { checkoutOptions, type InspectedWorkspace, inspect, runRound, selfContained } from './round.ts';

// A local activity costs a claim no round trip to Temporal, and keeps a second copy of a snapshot out of the history.
const { storeSnapshot, findUnrelatedAt } = proxyLocalActivities<RecordActivities>({
  startToCloseTimeout: CHECK_OPTIONS.startToCloseTimeout,
  retry: CHECK_OPTIONS.retry,
});

export interface CheckedSubmission {
  location: CheckedLocation;
  /** One for each criterion. */
  checked: CheckedItem[];
  evidence: EvidenceIds | undefined;
  work: Work | undefined;
}

export async function checkSubmission(request: CheckRequest, caption: string): Promise<CheckedSubmission> {
  const workspace = await inspect(request);
  const { checked } = await runRound(request, workspace, caption);
  const ids = { patch: workspace.patch_id ?? null, checks: checked.map(({ evidence_id }) => evidence_id ?? null) };
  const evidence = listIds(ids).length > 0 ? ids : undefined;
  return { location: locationOf(request, workspace), checked, evidence, work: workOf(request, workspace, checked) };
}

/** Undefined unless the round may verify a commit. */
function workOf(
  { root_id }: CheckRequest,
  { own_commits: commits, git, folder }: InspectedWorkspace,
  checked: CheckedItem[],
): Work | undefined {
  if (!commits || !git?.tree || !folder || !mayBeVerified(checked)) return undefined;
  return { root_id, commits, tree: git.tree, folder };
}

/** Returns the same list if no unrelated task has the work. */
export async function askIfTaken(checked: CheckedItem[], work: Work | undefined): Promise<CheckedItem[]> {
  return work ? askWhoseWork(checked, await findUnrelatedAt(work)) : checked;
}

export async function look(request: CheckRequest, caption: string): Promise<CheckedItem[]> {
  const { checked } = await runRound(request, await inspect(request), caption);
  return checked.filter(({ only_builds }) => !only_builds);
}

/** Runs the checks without using an attempt or recording an event. */
export async function dryRun(request: CheckRequest): Promise<DryRun> {
  const workspace = await inspect(request);
  const { checked } = await runRound(request, workspace, 'Dry run');
  const shown = checked.map((item) => ({ ...item, check: asInDryRun(item) }));
  const checks = checksOf(await askIfTaken(shown, workOf(request, workspace, shown)));
  return { verdict: verdictOf(checks), ...locationOf(request, workspace), checks };
}

/** Only questions whose cause an agent can remove are shown, so not those of a review or the judge. */
function asInDryRun({ criterion, check }: CheckedItem): Check {
  if (check.status === 'skipped' && waitsForPerson(criterion))
    return { ...withoutQuestion(check), observed: 'not judged in a dry run' };
  return mayPassLater(criterion, check) ? notYet(criterion, check) : check;
}

/** Runs a tester's new tests at the base. `words` are the task's, with the interface that the tester has stated. */
export function tryAcceptanceTests(request: CheckRequest, words: string): Promise<TrialOutcome | Finding> {
  const activities = proxyActivities<CheckActivities>({
    ...checkoutOptions(request, request.items),
    summary: "Run the tester's tests at the base, twice",
  });
  return orError(request, async () =>
    activities.tryAcceptanceTests(await selfContained(request, request.items), words),
  );
}

const CLAIM_ELSEWHERE = 'Claim it from a folder that the worker can see, or name one as the workspace.';
const FIX_FIRST = 'Fix that first, or have an operator amend the task.';

/** Takes the snapshots that the criteria will compare with, and tests whether the outside checks already pass. */
export async function baseline(request: CheckRequest): Promise<BaselineOutcome> {
  const workspace = await inspect(request);
  const refusal = needsFiles(request) && workspaceRefusal(request, workspace);
  if (refusal) return { refusal: { code: 'invalid', message: `${refusal}. ${CLAIM_ELSEWHERE}` } };

  const { base, warnings = [] } = workspace;
  const { checked, obstacle } = await runRound(request, workspace, 'Baseline');
  if (obstacle) return { refusal: { code: 'unavailable', message: `${obstacle.observed}. ${FIX_FIRST}` } };
  const broken = checked.find(lacksSnapshot);
  if (broken) {
    // Too many files or tests are bad input: repeating the claim would not help.
    const code = broken.check.lasting && needsWorkspace(broken.criterion) ? 'invalid' : 'unavailable';
    return { refusal: { code, message: `${broken.name}: ${broken.check.observed}. ${FIX_FIRST}` } };
  }

  const digests = request.items.map(({ position }) => {
    const packed = checked.find((item) => item.position === position)?.packed;
    return packed ? storeSnapshot(packed) : null;
  });
  const [outside] = split(checked, checksOutsideWorld);
  return {
    snapshots: await Promise.all(digests),
    passed_before_work: outside.length > 0 && checked.every(({ check }) => check.status === 'pass'),
    passed: request.items.map(({ position }) => hasPassed(checked.find((item) => item.position === position))),
    warnings: [...warnings, ...checked.flatMap(warningsOf)],
    base,
    started_at: request.started_at,
    taken_at: timestamp(Date.now()),
  };
}

/** Refuses only a folder that the claim named: creating the author's workspace may be part of the agent's task. */
function workspaceRefusal(request: CheckRequest, { refusal, missing }: InspectedWorkspace): string | null {
  const { items, workspace, workspace_from_claim, worktree } = request;
  // The baseline of a missing folder is empty, so it would guard none of the files put there later.
  const comparesFiles = items.some(({ criterion }) => needsWorkspace(criterion) && needsBaseline(criterion));
  if (missing && workspace_from_claim && comparesFiles) return `there is no folder ${workspace}`;
  return worktree || workspace_from_claim ? refusal : null;
}

/** A check that cannot run now will probably not run later either, so warn before the work starts. */
function warningsOf({ name, check, warning }: CheckedItem): string[] {
  const text = check.status === 'error' ? `it cannot be checked now: ${oneLine(check.observed, 1000)}` : warning;
  return text ? [excerpt(`${name}: ${text}`, 500)] : [];
}

function needsFiles({ commit, items }: CheckRequest): boolean {
  return Boolean(commit) || criteriaOf(items).some(needsWorkspace);
}

/** A round that reads no file records the commit, and no folder. */
function locationOf(request: CheckRequest, workspace: InspectedWorkspace): CheckedLocation {
  return checkedLocationOf(needsFiles(request) ? workspace : { git: workspace.git });
}
