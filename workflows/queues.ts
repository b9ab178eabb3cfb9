// Where the activities of checks run, and what a check says when its activity fails.
import {
  ActivityFailure,
  type ActivityOptions,
  isCancellation,
  rootCause,
  TimeoutFailure,
  workflowInfo,
} from '@temporalio/workflow';
import type { Purpose } from '../core/task/check-request.ts';
import type { Finding } from '../core/task/criteria.ts';
import { TRIES_PER_ROUND } from '../core/task/policy.ts';
import { dryRunQueue, runnerQueue, slowQueue, type WorkspaceRef } from '../core/task/workspace.ts';
import { VERSION } from '../core/version.ts';

/** A runner that has not picked up its activity within this time counts as down. */
const RUNNER_WAIT = '5s';

export const CHECK_OPTIONS = {
  startToCloseTimeout: '1m',
  heartbeatTimeout: '10s',
  retry: { initialInterval: '250ms', maximumAttempts: TRIES_PER_ROUND },
} satisfies ActivityOptions;

/** The queue for commands and judges. A dry run or a probe never takes a slot that a verdict could need. */
export function commandQueue(purpose?: Purpose): ActivityOptions {
  const queueOf = purpose === 'dry run' || purpose === 'cheat' ? dryRunQueue : slowQueue;
  return { taskQueue: queueOf(workflowInfo().taskQueue) };
}

/** The queue of the task's runner, if it has one. */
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
      ? `the runner ${runner} is not responding, or is not of version ${VERSION}; start it with: countersign worker --runner ${runner}`
      : `the worker could not run the checks: ${rootCause(error)}`;
    return { status: 'error', observed };
  }
}
