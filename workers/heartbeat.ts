import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { CheckPermissions } from '../criteria/define.ts';
import { isPolled } from '../operations/health/health.ts';
import type { PeriodicKind } from '../runtime/jobs.ts';
import type { Services } from '../runtime/services.ts';
import { deleteWorker, saveWatch, saveWorkerHeartbeat } from '../store/health.ts';

const FIRST_HEARTBEAT_TRIES = 50;

interface WorkerHeartbeat extends PeriodicKind {
  /** Waits some seconds for Temporal to list the new poller, so that a worker which has started is also healthy. */
  first(): Promise<void>;
  stop(): Promise<void>;
}

/** Records in Postgres that the task queue is being polled, so that plain SQL can detect when it is not. */
export function createWorkerHeartbeat(
  services: Services,
  { commandEnv, sandbox }: CheckPermissions,
  isRunning: () => boolean,
): WorkerHeartbeat {
  const id = randomUUID();
  const run = async (): Promise<boolean> => {
    const alive = isRunning() && (await isPolled(services));
    const state = { is_off: commandEnv !== null && !sandbox, fault: sandbox?.fault ?? null };
    if (!alive) return false;
    await saveWorkerHeartbeat(services.db, id, services.criteria.types, state);
    await saveWatch(services.db);
    return true;
  };
  return {
    name: 'report to the watchdog',
    every: '5s',
    run,
    async first() {
      for (let tries = 0; tries < FIRST_HEARTBEAT_TRIES && !(await run().catch(() => false)); tries++) await sleep(100);
    },
    // If Postgres is down, the row goes stale by itself.
    stop: () => deleteWorker(services.db, id).catch(() => {}),
  };
}
