import { renewHolds } from '../../operations/journal/holds.ts';
import type { Services } from '../../runtime/services.ts';
import type { BackgroundJob } from './background-jobs.ts';

/** Rarely, since it connects to every source, and a late renewal only keeps entries for longer. */
export function journalHoldJob(services: Services): BackgroundJob {
  return {
    name: "renew the holds on the sources' journals",
    everyMs: 3_600_000,
    run: (stopping) => renewHolds(services, stopping),
  };
}
