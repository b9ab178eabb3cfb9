import type { Services } from '../../runtime/services.ts';
import { deleteTemporaryRequests } from '../../store/requests.ts';
import type { BackgroundJob } from './background-jobs.ts';

/** Deletes the stored outcomes that no caller will ask for again, such as those of heartbeats. */
export function oldRequestJob(services: Services): BackgroundJob {
  return { name: 'delete old requests', everyMs: 600_000, run: () => deleteTemporaryRequests(services.db) };
}
