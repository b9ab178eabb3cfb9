import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { messageOf } from '../../core/errors.ts';

/** Background work that runs outside Temporal. */
export interface BackgroundJob {
  name: string;
  /** The pause between one run's end and the next one's start. */
  everyMs: number;
  run(stopping: AbortSignal): Promise<unknown>;
}

/** Returns a function that stops the jobs. A failed run is logged, and the next run happens as usual. */
export function startBackgroundJobs(log: Logger, jobs: BackgroundJob[]): () => Promise<void> {
  const stopping = new AbortController();
  const { signal } = stopping;
  // Every job listens for the stop, and Node warns of a leak from the eleventh listener on.
  setMaxListeners(0, signal);
  const loops = jobs.map(async ({ name, everyMs, run }) => {
    while (!signal.aborted) {
      await run(signal).catch((error) => log.warn({ cause: messageOf(error) }, `could not ${name}`));
      await sleep(everyMs, undefined, { signal }).catch(() => {});
    }
  });
  return async () => {
    stopping.abort();
    await Promise.all(loops);
  };
}
