import { startQueued } from '../../operations/commands/workflows.ts';
import type { Services } from '../../runtime/services.ts';
import { takeQueuedStarts } from '../../store/inbox.ts';
import { findTask } from '../../store/tasks.ts';
import type { BackgroundJob } from './background-jobs.ts';

const BATCH = 100;

/** Starts the workflows of tasks that were created while Temporal was down, or by a process that then died. */
export function queuedWorkflowJob(services: Services): BackgroundJob {
  return {
    name: 'start queued workflows',
    everyMs: 2000,
    async run() {
      for (const id of await takeQueuedStarts(services.db, BATCH)) {
        const task = await findTask(services.db, id);
        if (task && !(await startQueued(services, task))) return;
      }
    },
  };
}
