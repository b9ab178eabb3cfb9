import { proxyActivities, workflowInfo } from '@temporalio/workflow';
import type { JudgeActivities, JudgeRequest } from '../activities/judge.ts';
import type { WorkspaceActivities } from '../activities/workspace.ts';
import type { Check, DryRun } from '../core/contract/responses.ts';
import { summary } from '../core/task/captions.ts';
import {
  checksBudgetMs,
  criterionName,
  type Finding,
  isGuard,
  needsWorkspace,
  runsCommand,
  toCheck,
  traitsOf,
  waitsForPerson,
} from '../core/task/criteria.ts';
import { fill } from '../core/task/fill.ts';
import type { Attempt, CheckRequest } from '../core/task/messages.ts';
import { placeholdersOf } from '../core/task/placeholders.ts';
import { JUDGE_TRIES, MAX_JUDGE_PAUSE_MS } from '../core/task/policy.ts';
import type { StoredCriterion } from '../core/task/traits.ts';
import { checkedLocationOf, hasError, type RoundResult, verdictOf } from '../core/task/verdict.ts';
import { mayPassLater, notYet } from '../core/task/within.ts';
import { hasFolder, slowQueue, workspaceRefOf } from '../core/task/workspace.ts';
import { CHECK_OPTIONS, createRound, fetchResultFields, orError, workspaceQueue } from './check-round.ts';
import { checkCommit, checkSubmittedCommit } from './commit.ts';

/** Always gives one check for each criterion. */
export async function checkCriteria(request: CheckRequest, caption: string): Promise<RoundResult> {
  const { criteria, commit, result } = request;
  const round = createRound(request, caption);
  // Inspect before a command can make the git tree dirty.
  const inspection = hasFolder(request) ? await round.inspectWorkspace() : undefined;
  const location = checkedLocationOf(
    commit || criteria.some(needsWorkspace) ? (inspection ?? {}) : { git: inspection?.git ?? null },
  );
  await round.run(() => true);
  if (commit && inspection) await checkSubmittedCommit(request, round, inspection, caption);

  // Rerun the guards: a command runs the agent's code, and lasts long enough for others to change what is guarded.
  if (criteria.some(runsCommand) && criteria.some(isGuard)) {
    await round.run((criterion, index) => isGuard(criterion) && round.checks[index]?.status === 'pass');
  }
  const checks: Check[] = round.checks.map(({ stamp, ...check }) => check);

  const unjudged = (observed: string): Check[] =>
    checks.map((check, index) =>
      check.status === 'skipped' && waitsForPerson(criteria[index] as StoredCriterion) ? { ...check, observed } : check,
    );
  if ('text' in result) return { ...location, checks: unjudged('not judged in a dry run') };
  if (checks.some(({ status }) => status === 'fail')) {
    const mayWait = checks.some((check, index) => mayPassLater(criteria[index] as StoredCriterion, check));
    return {
      ...location,
      checks: unjudged(`not judged, since another check ${mayWait ? 'has not passed' : 'failed'}`),
    };
  }
  if (hasError(checks)) return { ...location, checks: unjudged('not judged, since another check could not run') };

  const judged = criteria.map(async (criterion, index) => {
    if (!traitsOf(criterion).judge) return checks[index] as Check;
    const name = criterionName(criterion, index);
    return toCheck(
      criterion,
      index,
      await orError(request, () => askJudge(request, criterion, result, name, { ...location, checks })),
    );
  });
  return { ...location, checks: await Promise.all(judged) };
}

/** Runs only the criteria at these positions, and gives their checks in the same order. */
export async function checkSome(request: CheckRequest, positions: number[], caption: string): Promise<Check[]> {
  const round = createRound(request, caption);
  if (request.criteria.some((criterion, index) => positions.includes(index) && needsWorkspace(criterion))) {
    const { git, obstacle } = await round.inspectWorkspace();
    // Work that is uncommitted by now is not this task's.
    if (request.commit) await checkCommit(request, round, git?.head ?? obstacle, caption, positions);
  }
  await round.run((_, index) => positions.includes(index));
  return round.checks.flatMap(({ stamp, ...check }) => check);
}

async function askJudge(
  request: CheckRequest,
  criterion: StoredCriterion,
  result: Attempt,
  name: string,
  { checks, git }: RoundResult,
): Promise<Finding> {
  const { root_id, started_at, date, params } = request;
  const files = await readEvidenceFiles(request, criterion, (request.commit && git?.head) || undefined);
  if (!Array.isArray(files)) return files;

  const { judge } = proxyActivities<JudgeActivities>({
    ...CHECK_OPTIONS,
    summary: summary(`Judge: ${name}`),
    taskQueue: slowQueue(workflowInfo().taskQueue),
    startToCloseTimeout: 2 * checksBudgetMs([criterion]) + MAX_JUDGE_PAUSE_MS,
    retry: { initialInterval: '500ms', maximumAttempts: JUDGE_TRIES },
  });
  const changes = checks.flatMap((check) => check.changes ?? []);
  return judge({ criterion, result, files, changes, root_id, started_at, date, params });
}

async function readEvidenceFiles(
  request: CheckRequest,
  criterion: StoredCriterion,
  commit: string | undefined,
): Promise<JudgeRequest['files'] | Finding> {
  const { readEvidence } = proxyActivities<WorkspaceActivities>({ ...CHECK_OPTIONS, ...workspaceQueue(request) });
  const { judge, placeholders } = traitsOf(criterion);
  const written = judge?.files ?? [];
  if (written.length === 0) return [];
  if (!placeholders) return readEvidence(workspaceRefOf(request), written, commit);

  // The criterion's own check has already failed any value that is missing or leaves the workspace.
  const values = placeholdersOf(request, (await fetchResultFields(request, [criterion]))?.values ?? null);
  const paths = written.map((path) => fill('path', path, values).text);
  const files = await readEvidence(workspaceRefOf(request), paths, commit);
  // A label is outside the prompt's delimiters, so it must not have the agent's words in it.
  return Array.isArray(files) ? files.map((file, index) => ({ ...file, label: `the file ${written[index]}` })) : files;
}

/** Runs the checks without using an attempt or recording an event. */
export async function dryRun(request: CheckRequest): Promise<DryRun> {
  const found = await checkCriteria(request, 'Dry run');
  const checks = found.checks.map((check, index) => {
    const criterion = request.criteria[index] as StoredCriterion;
    return mayPassLater(criterion, check) ? notYet(criterion, check) : check;
  });
  return { verdict: verdictOf(checks), ...found, checks };
}
