import type { Services } from '../../runtime/services.ts';
import { deleteOldDryRuns } from '../../store/commits.ts';
import { deleteTemporaryRequests } from '../../store/requests.ts';
import type { BackgroundJob } from './background-jobs.ts';

/** Deletes the stored outcomes that no caller will ask for again, such as those of heartbeats and old dry runs. */
export function oldRequestJob(services: Services): BackgroundJob {
  const run = () => deleteTemporaryRequests(services.db).then(() => deleteOldDryRuns(services.db));
  return { name: 'delete old requests', everyMs: 600_000, run };
}
