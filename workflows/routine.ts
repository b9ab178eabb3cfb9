import { proxyActivities, workflowInfo } from '@temporalio/workflow';
import type { RoutineActivities } from '../activities/routines.ts';

const { createOccurrence } = proxyActivities<RoutineActivities>({
  startToCloseTimeout: '1m',
  retry: { maximumInterval: '10s' },
});

// Few retries: the next firing supersedes any tasks that this firing missed.
const { supersedeEarlier } = proxyActivities<RoutineActivities>({
  startToCloseTimeout: '1m',
  retry: { maximumAttempts: 3 },
});

/** One firing of a routine. Ends once its task exists, so a stuck task never delays the next. Null if not due. */
export async function routine(routineId: string, trigger: 'schedule' | 'operator'): Promise<string | null> {
  const taskId = await createOccurrence(routineId, trigger, workflowInfo().workflowId);
  if (taskId !== null) await supersedeEarlier(taskId).catch(() => {});
  return taskId;
}
