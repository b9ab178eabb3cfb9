import { proxyActivities, workflowInfo } from '@temporalio/workflow';
import type { RoutineActivities } from '../activities/routines.ts';

const { createOccurrence } = proxyActivities<RoutineActivities>({
  startToCloseTimeout: '1m',
  retry: { maximumInterval: '10s' },
});

// Bounded, since the next firing supersedes what this one could not.
const { supersedeEarlier } = proxyActivities<RoutineActivities>({
  startToCloseTimeout: '1m',
  retry: { maximumAttempts: 3 },
});

/** One firing. It ends as soon as its task exists, so a stuck task never holds up the next. Null if none was due. */
export async function routine(routineId: string, trigger: 'schedule' | 'operator'): Promise<string | null> {
  const taskId = await createOccurrence(routineId, trigger, workflowInfo().workflowId);
  if (taskId !== null) await supersedeEarlier(taskId).catch(() => {});
  return taskId;
}
