import { scheduleChangedRoutines } from '../../operations/routines/schedules.ts';
import type { Services } from '../../runtime/services.ts';
import type { BackgroundJob } from './background-jobs.ts';

/** Retries the Schedules that Temporal did not accept when their routines were saved. */
export function routineScheduleJob(services: Services): BackgroundJob {
  return { name: 'update schedules', everyMs: 5000, run: () => scheduleChangedRoutines(services) };
}
