// What an author asks of a worker or runner before a task exists. Neither workflow changes anything.
import { type ActivityOptions, proxyActivities } from '@temporalio/workflow';
import type { AuthoringActivities, WorkspaceAnswer, WorkspaceQuestion } from '../activities/authoring.ts';
import { runsInCheckout } from '../core/task/commit.ts';
import type { Finding } from '../core/task/criteria.ts';
import { DO_NOTHING, PROBE_TIMEOUT_MS, type ProbeRequest, type Trial, untried } from '../core/task/trials.ts';
import type { WorkspaceRef } from '../core/task/workspace.ts';
import { CHECK_OPTIONS, orError, workspaceQueue } from './check-round.ts';
import { commandQueue } from './queues.ts';

function activities(place: WorkspaceRef | undefined, options: ActivityOptions): AuthoringActivities {
  return proxyActivities({
    ...CHECK_OPTIONS,
    taskQueue: commandQueue(),
    ...(place && workspaceQueue(place)),
    ...options,
  });
}

/** Gives the trials on the database, and those on the files or why there are none. */
export async function probe(request: ProbeRequest): Promise<[Trial[], Trial[] | string]> {
  const options = (summary: string): ActivityOptions => ({ summary, startToCloseTimeout: PROBE_TIMEOUT_MS });
  const [database, files] = await Promise.all([
    orError(request, () => activities(undefined, options('Try cheats on the database')).probeDatabase(request)),
    request.criteria.some(runsInCheckout)
      ? orError(request, () => activities(request, options('Try cheats on a copy of the files')).probeFiles(request))
      : [{ ...DO_NOTHING, passes: true } as const],
  ]);
  return [
    Array.isArray(database) ? database : [{ ...DO_NOTHING, ...untried(database.observed) }],
    Array.isArray(files) ? files : files.observed,
  ];
}

export function readWorkspace(question: WorkspaceQuestion): Promise<WorkspaceAnswer | Finding> {
  return orError(question, () => activities(question, { summary: 'Read the workspace' }).readWorkspace(question));
}
