import { removeAbandonedCheckouts } from '../../criteria/workspace/scratch-folders.ts';
import type { BackgroundJob } from './background-jobs.ts';

export function abandonedCheckoutJob(): BackgroundJob {
  return { name: 'remove the checkouts of dead workers', everyMs: 600_000, run: removeAbandonedCheckouts };
}
