import { updateStaleRows } from '../../operations/sql-agents/task-table.ts';
import type { Services } from '../../runtime/services.ts';
import type { BackgroundJob } from './background-jobs.ts';
import { pollingJob } from './polling.ts';

/** Writes the agents' own table outside the tasks' steps, so that its locks and constraints can hold up no verdict. */
export function taskTableJob(services: Services): BackgroundJob {
  return pollingJob("update the agents' task table", () => updateStaleRows(services));
}
