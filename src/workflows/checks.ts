import { ActivityFailure, isCancellation, proxyActivities, rootCause } from '@temporalio/workflow';
import type { CheckActivities, CheckRequest } from '../activities/checks.ts';
import type { Check, DryRun } from '../core/contract/responses.ts';
import { checksBudgetMs, criterionName, toCheck } from '../core/criteria.ts';
import { TRIES_PER_ROUND } from '../core/policy.ts';
import { verdictOf } from '../core/verdict.ts';
import { summary } from './captions.ts';

/** Always gives one check for each criterion. If the activity cannot be run at all, that is an `error` of each. */
export async function checkCriteria(request: CheckRequest, caption: string): Promise<Check[]> {
  const { criteria } = request;
  const { runChecks } = proxyActivities<CheckActivities>({
    summary: summary(`${caption}: ${criteria.map(criterionName).join(', ')}`),
    startToCloseTimeout: checksBudgetMs(criteria),
    heartbeatTimeout: '10s',
    retry: { initialInterval: '250ms', maximumAttempts: TRIES_PER_ROUND },
  });
  try {
    return await runChecks(request);
  } catch (error) {
    if (!(error instanceof ActivityFailure) || isCancellation(error)) throw error;
    const observed = `the worker could not run the checks: ${rootCause(error)}`;
    return criteria.map((criterion, index) => toCheck(criterion, index, { status: 'error', observed }));
  }
}

/** The checks and nothing else: no attempt, no event. */
export async function dryRun(request: CheckRequest): Promise<DryRun> {
  const checks = await checkCriteria(request, 'Dry run');
  return { verdict: verdictOf(checks), checks };
}
