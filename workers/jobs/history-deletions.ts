import { deleteQueuedHistories } from '../../operations/erasure/histories.ts';
import type { Services } from '../../runtime/services.ts';
import type { BackgroundJob } from './background-jobs.ts';

export function historyDeletionJob(services: Services): BackgroundJob {
  return {
    name: 'delete the histories of redacted tasks',
    everyMs: 1000,
    run: (stopping) => deleteQueuedHistories(services, stopping),
  };
}
