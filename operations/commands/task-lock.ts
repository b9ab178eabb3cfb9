import { Mutex } from 'async-mutex';
import type { CountersignError } from '../../core/errors.ts';
import { explainFailure } from '../../runtime/failures.ts';
import { perServices } from '../../runtime/per-services.ts';
import type { Services } from '../../runtime/services.ts';

const taskLocks = perServices(() => new Map<string, { mutex: Mutex; outage?: CountersignError }>());

/**
 * Limits this process to one command in flight per task. A workflow accepts ten updates at a time, and Temporal drops
 * its workflow task when an eleventh arrives, so thirty simultaneous claims would mostly time out.
 */
export async function withTaskLock<Result>(
  services: Services,
  taskId: string,
  work: () => Promise<Result>,
): Promise<Result> {
  const locks = taskLocks(services);
  const lock = locks.get(taskId) ?? { mutex: new Mutex() };
  locks.set(taskId, lock);
  try {
    return await lock.mutex.runExclusive(async () => {
      // If an earlier caller got `unavailable`, fail the queued callers at once instead of letting each time out.
      if (lock.outage) throw lock.outage;
      return work().catch((error) => {
        const explained = explainFailure(error);
        if (explained?.code === 'unavailable') lock.outage = explained;
        throw error;
      });
    });
  } finally {
    if (!lock.mutex.isLocked() && locks.get(taskId) === lock) locks.delete(taskId);
  }
}
