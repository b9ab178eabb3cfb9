import { workflowInfo } from '@temporalio/workflow';
import { DRY_RUN_WORKFLOW } from '../core/task/messages.ts';
import { PROBE_WORKFLOW } from '../core/task/trials.ts';
import { dryRunQueue, slowQueue } from '../core/task/workspace.ts';

/** The queue for this workflow's commands. A dry run or a probe never takes a slot that a verdict could need. */
export function commandQueue(): string {
  const { taskQueue, workflowType } = workflowInfo();
  const isDryRun = workflowType === DRY_RUN_WORKFLOW || workflowType === PROBE_WORKFLOW;
  return isDryRun ? dryRunQueue(taskQueue) : slowQueue(taskQueue);
}
