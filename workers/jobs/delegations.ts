import { signalOutcomes } from '../../operations/tasks/delegation.ts';
import type { Services } from '../../runtime/services.ts';
import type { BackgroundJob } from './background-jobs.ts';

/** Tells the workflows that called `delegate` how their tasks ended. */
export function delegationJob(services: Services): BackgroundJob {
  return { name: 'signal outcomes', everyMs: 1000, run: (stopping) => signalOutcomes(services, stopping) };
}
