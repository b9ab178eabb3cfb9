import { endAbandonedRuns } from '../../operations/commands/awaited-runs.ts';
import type { Services } from '../../runtime/services.ts';
import type { BackgroundJob } from './background-jobs.ts';

export function abandonedRunJob(services: Services): BackgroundJob {
  return { name: 'end the dry runs of a lost server', everyMs: 30_000, run: () => endAbandonedRuns(services) };
}
