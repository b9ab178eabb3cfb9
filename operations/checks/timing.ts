import type { Finding } from '../../core/task/criteria.ts';

const TICK_MS = 100;

export interface PauseWatch {
  /** The longest time for which this process has not run since the watch began. */
  longestMs(): number;
  stop(): void;
}

/** Adds how long a check took, unless it was skipped. */
export async function timed<Found extends Finding>(check: () => Promise<Found>): Promise<Found> {
  const start = performance.now();
  const found = await check();
  return found.status === 'skipped' ? found : { ...found, duration_ms: Math.round(performance.now() - start) };
}

/** Notices a stopped process, a frozen container, a sleeping laptop or a blocked event loop. */
export function watchForPauses(): PauseWatch {
  // Uses the wall clock, because the monotonic clock stops while the machine sleeps.
  let last = Date.now();
  let longest = 0;
  const tick = (): number => {
    longest = Math.max(longest, Date.now() - last - TICK_MS);
    last = Date.now();
    return longest;
  };
  const timer = setInterval(tick, TICK_MS);
  return { longestMs: tick, stop: () => clearInterval(timer) };
}
