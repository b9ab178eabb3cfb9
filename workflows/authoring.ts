// What an author asks of a worker or runner before a task exists. Neither workflow changes anything.
import { proxyActivities } from '@temporalio/workflow';
import type { CheckActivities, WorkspaceAnswer, WorkspaceQuestion } from '../activities/checks.ts';
import { runsInCheckout } from '../core/task/commit.ts';
import type { Finding } from '../core/task/criteria.ts';
import { DO_NOTHING, PROBE_TIMEOUT_MS, type ProbeRequest, type Trial, untried } from '../core/task/trials.ts';
import { CHECK_OPTIONS, commandQueue, orError, workspaceQueue } from './queues.ts';

/** Gives the trials on the database, and those on the files or why there are none. */
export async function probe(request: ProbeRequest): Promise<[Trial[], Trial[] | string]> {
  const options = { ...CHECK_OPTIONS, ...commandQueue('cheat'), startToCloseTimeout: PROBE_TIMEOUT_MS };
  const { probeDatabase } = proxyActivities<CheckActivities>({ ...options, summary: 'Try cheats on the database' });
  const { probeFiles } = proxyActivities<CheckActivities>({
    ...options,
    ...workspaceQueue(request),
    summary: 'Try cheats on a copy of the files',
  });
  const [database, files] = await Promise.all([
    orError(request, () => probeDatabase(request)),
    request.items.some(({ criterion }) => runsInCheckout(criterion))
      ? orError(request, () => probeFiles(request))
      : [{ ...DO_NOTHING, passes: true } as const],
  ]);
  return [
    Array.isArray(database) ? database : [{ ...DO_NOTHING, ...untried(database.observed) }],
    Array.isArray(files) ? files : files.observed,
  ];
}

export function readWorkspace(question: WorkspaceQuestion): Promise<WorkspaceAnswer | Finding> {
  const activities = proxyActivities<CheckActivities>({
    ...CHECK_OPTIONS,
    ...commandQueue(),
    ...workspaceQueue(question),
    summary: 'Read the workspace',
  });
  return orError(question, () => activities.readWorkspace(question));
}
