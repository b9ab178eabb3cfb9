import type { Finding } from '../core/task/criteria.ts';

/** Adds how long a check took, unless it was skipped. */
export async function timed<Found extends Finding>(look: () => Promise<Found>): Promise<Found> {
  const start = performance.now();
  const found = await look();
  return found.status === 'skipped' ? found : { ...found, duration_ms: Math.round(performance.now() - start) };
}
