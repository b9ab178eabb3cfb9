import { reloadWorkflow } from '../../operations/commands/workflows.ts';
import type { Services } from '../../runtime/services.ts';
import { overdueReviews } from '../../store/tasks.ts';
import type { BackgroundJob } from './background-jobs.ts';

const OVERDUE_AFTER_SECONDS = 10;

/**
 * If Temporal dies, a committed submission can be lost from the workflow's history, and stays lost unless the request
 * is retried. So signal each workflow with overdue checks to reread the ledger, but only once: they may just be slow.
 */
export function overdueReviewJob(services: Services): BackgroundJob {
  let signalled = new Set<string>();
  return {
    name: 'signal workflows with overdue checks',
    everyMs: OVERDUE_AFTER_SECONDS * 1000,
    async run(stopping) {
      const stillOverdue = new Set<string>();
      for (const { id, revision } of await overdueReviews(services.db, OVERDUE_AFTER_SECONDS)) {
        if (stopping.aborted) return;
        const step = `${id} ${revision}`;
        if (signalled.has(step) || (await reloadWorkflow(services, id))) stillOverdue.add(step);
      }
      signalled = stillOverdue;
    },
  };
}
