import { finishRedactions } from '../../operations/erasure/redact.ts';
import type { Services } from '../../runtime/services.ts';
import { deleteUnneededUnmaskedResults } from '../../store/submissions.ts';
import type { BackgroundJob } from './background-jobs.ts';

/** Removes the texts that were kept only for as long as the work went on. */
export function erasureJob(services: Services): BackgroundJob {
  const run = async (): Promise<void> => {
    await deleteUnneededUnmaskedResults(services.db);
    await finishRedactions(services);
  };
  return { name: 'erase what ended work no longer needs', everyMs: 2000, run };
}
