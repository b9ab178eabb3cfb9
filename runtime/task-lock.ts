import { Mutex } from 'async-mutex';
import type { CountersignError } from '../core/errors.ts';
import { explainFailure } from './failures.ts';

export type WithTaskLock = <Result>(taskId: string, work: () => Promise<Result>) => Promise<Result>;

/**
 * Limits this process to one command in flight per task. A workflow accepts ten updates at a time, and Temporal drops
 * its workflow task when an eleventh arrives, so thirty simultaneous claims would mostly time out.
 */
export function createTaskLock(): WithTaskLock {
  const locks = new Map<string, { mutex: Mutex; outage?: CountersignError }>();
  return async (taskId, work) => {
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
  };
}
