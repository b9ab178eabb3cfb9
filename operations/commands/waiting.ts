import { CLOCK_ADVICE, findEarlyExpiry } from '../../runtime/clocks.ts';
import type { Services } from '../../runtime/services.ts';
import { hasSeenWorker } from '../../store/health.ts';

/** How long a worker has to accept a command or a workflow, before the server asks whether there is one. */
export const ACCEPT_WITHIN_MS = 5000;

/** Longer than the ten seconds after which Temporal reassigns a workflow task that a stopping worker holds. */
const BUSY_WAIT_MS = 30_000;
/** Workers report every five seconds, and a busy one is late. */
const WORKER_SEEN_WITHIN_MS = 12_000;

const NO_WORKER = `No worker answered within ${ACCEPT_WITHIN_MS / 1000} seconds. See that one is running, then repeat the request.`;
const BUSY_WORKERS = `No worker was free within ${BUSY_WAIT_MS / 1000} seconds. Repeat the request, and add a worker if this goes on.`;

/** Why to give up on a request that no worker has taken since `sentAt`. Undefined while a busy worker may still take it. */
export async function reasonToStopWaiting({ db }: Services, sentAt: number): Promise<string | undefined> {
  if (!(await hasSeenWorker(db, WORKER_SEEN_WITHIN_MS))) return NO_WORKER;
  return Date.now() - sentAt < BUSY_WAIT_MS ? undefined : BUSY_WORKERS;
}

/** `reasonToStopWaiting` for a command. A worker drops a command that has expired by Temporal's clock, and so only seems to be busy. */
export async function reasonToStopSending(services: Services, sentAt: number): Promise<string | undefined> {
  const reason = await reasonToStopWaiting(services, sentAt);
  if (reason) return reason;
  const fault = await findEarlyExpiry(services).catch(() => undefined);
  return fault && `The request expired before a worker took it. ${fault} ${CLOCK_ADVICE}`;
}
