// The part of a round that runs in a fresh checkout, for a task with `commit: true`.
import { proxyActivities } from '@temporalio/workflow';
import type { CheckActivities } from '../activities/checks.ts';
import type { DryRunActivities } from '../activities/dry-runs.ts';
import type { Inspection } from '../activities/workspace.ts';
import { summary } from '../core/task/captions.ts';
import { checkoutBudgetMs, checksWithout, readOnlyTheCommit, runsInCheckout } from '../core/task/commit.ts';
import { shortId } from '../core/task/commit-text.ts';
import { criterionName, type Finding } from '../core/task/criteria.ts';
import type { CheckRequest } from '../core/task/messages.ts';
import { CHECK_OPTIONS, fetchResultFields, forRunner, orError, type Round, workspaceQueue } from './check-round.ts';
import { commandQueue } from './queues.ts';

const NO_COMMIT: Finding = { status: 'error', observed: 'there is no commit to check' };

const { saveDryRun, findDryRun } = proxyActivities<DryRunActivities>(CHECK_OPTIONS);

/** Checks HEAD, unless a dry run has just passed at that commit and nothing else is looked at. */
export async function checkSubmittedCommit(
  request: CheckRequest,
  round: Round,
  inspection: Inspection,
  caption: string,
): Promise<void> {
  const { criteria, terms_id, result, baseline } = request;
  const { git, folder, obstacle, hidden_digest } = inspection;
  const head = git?.fresh_checkout ? (git.head as string) : obstacle;
  if (typeof head !== 'string' || !terms_id || !Array.isArray(baseline) || !readOnlyTheCommit(criteria)) {
    await checkCommit(request, round, head, caption);
    return;
  }

  // Commands are given the fields of the result.
  const fields = await orError(request, () => fetchResultFields(request, criteria));
  const inputs = {
    head,
    folder,
    hidden_digest,
    fields: fields && 'observed' in fields ? fields : (fields?.values ?? {}),
  };
  const positions = criteria.flatMap((criterion, index) => (runsInCheckout(criterion) ? index : []));
  const isDryRun = 'text' in result;
  const passed = isDryRun ? null : await orError(request, () => findDryRun(terms_id, inputs));
  if (Array.isArray(passed)) {
    for (const [index, check] of passed.entries()) {
      round.checks[positions[index] as number] = {
        ...check,
        observed: `${check.observed} (in the dry run of this commit)`,
      };
    }
    return;
  }
  await checkCommit(request, round, head, caption);
  if (!isDryRun) return;
  const checks = round.checks.filter((_, index) => positions.includes(index));
  await orError(request, () =>
    saveDryRun(terms_id, inputs, checks.every(({ status }) => status === 'pass') ? checks : null),
  );
}

/** Adds the checks of the checkout to `round`. Returns the finding that kept them from running, if there is one. */
export async function checkCommit(
  request: CheckRequest,
  round: Round,
  commit: string | Finding | undefined,
  caption: string,
  only?: number[],
): Promise<Finding | undefined> {
  const { criteria } = request;
  const positions = criteria.flatMap((criterion, index) =>
    runsInCheckout(criterion) && (only?.includes(index) ?? true) ? index : [],
  );
  if (typeof commit === 'string' && positions.length === 0) return undefined;
  const found =
    typeof commit === 'string'
      ? await orError(request, () => runInCheckout(request, positions, commit, caption))
      : (commit ?? NO_COMMIT);
  // With no check of files, the first criterion reports work that is not committed.
  const affected = positions.length > 0 ? positions : [only?.[0] ?? 0];
  const checks = Array.isArray(found) ? found : checksWithout(found, criteria, affected);
  for (const [index, check] of checks.entries()) round.checks[affected[index] as number] = check;
  return Array.isArray(found) ? undefined : found;
}

async function runInCheckout(
  request: CheckRequest,
  positions: number[],
  commit: string,
  caption: string,
): ReturnType<CheckActivities['checkCommit']> {
  const { runner, baseline } = request;
  const criteria = request.criteria
    .map((criterion, index) => ({ ...criterion, name: criterionName(criterion, index) }))
    .filter((_, index) => positions.includes(index));
  const activities = proxyActivities<CheckActivities>({
    ...CHECK_OPTIONS,
    taskQueue: commandQueue(),
    ...workspaceQueue(request),
    summary: summary(`${caption} at ${shortId(commit)}: ${criteria.map(({ name }) => name).join(', ')}`),
    startToCloseTimeout: checkoutBudgetMs(criteria),
  });
  const stored = Array.isArray(baseline) && positions.map((position) => baseline[position] ?? null);
  const own = stored && runner ? await Promise.all(stored.map(forRunner)) : stored || baseline;
  // Without the result's text, so that nothing but the commit and these fields can decide a check.
  const result_fields = await fetchResultFields(request, criteria);
  return activities.checkCommit({ ...request, criteria, baseline: own, result: { text: null }, result_fields }, commit);
}
