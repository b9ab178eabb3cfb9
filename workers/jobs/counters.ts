import type { Services } from '../../runtime/services.ts';
import { compactCounters } from '../../store/counters.ts';
import type { BackgroundJob } from './background-jobs.ts';

/** Merges the counter rows, since each verdict adds a few. */
export function counterJob(services: Services): BackgroundJob {
  return { name: 'add up the counters', everyMs: 60_000, run: () => compactCounters(services.db) };
}
