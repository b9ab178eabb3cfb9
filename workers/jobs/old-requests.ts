import type { Services } from '../../runtime/services.ts';
import { deleteOldDryRuns } from '../../store/commits.ts';
import { deleteTemporaryRequests } from '../../store/requests.ts';
import { deleteAnsweredSqlRequests } from '../../store/sql-requests.ts';
import type { BackgroundJob } from './background-jobs.ts';

/** Deletes the stored outcomes that no caller will ask for again, such as those of heartbeats and old dry runs. */
export function oldRequestJob(services: Services): BackgroundJob {
  const run = async (): Promise<void> => {
    await deleteTemporaryRequests(services.db);
    await deleteOldDryRuns(services.db);
    await deleteAnsweredSqlRequests(services.db);
  };
  return { name: 'delete old requests', everyMs: 600_000, run };
}
