import { embedPending } from '../../operations/search/search.ts';
import type { Services } from '../../runtime/services.ts';
import type { BackgroundJob } from './background-jobs.ts';

/** Embeds new submissions, and finds similar failures for new escalations. No verdict waits for it. */
export function embeddingJob(services: Services): BackgroundJob {
  return { name: 'embed submissions', everyMs: 2000, run: (stopping) => embedPending(services, stopping) };
}
