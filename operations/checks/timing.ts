import type { Finding } from '../../core/task/criteria.ts';
import { asks } from '../../core/task/questions.ts';
import { startStopwatch } from '../../runtime/pauses.ts';

/**
 * Bounds on the worker pause that a check tolerates. Shorter pauses are normal; longer ones can trigger the timeouts of
 * a project's own tests.
 */
const [MIN_PAUSE_MS, MAX_PAUSE_MS] = [500, 3000];

/** Adds how long a check took, unless it did not run. */
export async function timed<Found extends Finding>(check: () => Promise<Found>): Promise<Found> {
  const start = performance.now();
  const found = await check();
  return found.status === 'skipped' && !asks(found)
    ? found
    : { ...found, duration_ms: Math.round(performance.now() - start) };
}

/** Throws if the worker was stopped or paused during a command or request: that alone can make the check fail. */
export async function unlessInterrupted<Found extends Finding>(
  limitMs: number,
  stopping: AbortSignal,
  measure: () => Promise<Found>,
): Promise<Found> {
  const stopwatch = startStopwatch();
  const measured = await measure();
  // Discard even a pass: a command may catch the signal and exit with 0.
  if (stopping.aborted) throw new Error('the worker was stopped during the check');
  const pause = stopwatch.longestPauseMs();
  const tolerated = Math.min(Math.max(limitMs / 2, MIN_PAUSE_MS), MAX_PAUSE_MS);
  if (measured.status !== 'pass' && pause > tolerated) {
    throw new Error(`the worker was paused for ${Math.round(pause / 1000)} s during the check`);
  }
  return measured;
}
