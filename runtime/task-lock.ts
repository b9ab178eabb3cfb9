import { Mutex } from 'async-mutex';
import type { CountersignError } from '../core/errors.ts';
import { explainFailure } from './failures.ts';

export type WithTaskLock = <Result>(taskId: string, work: () => Promise<Result>) => Promise<Result>;

/**
 * Lets this process have one command for each task on its way. A workflow takes ten updates at a time, and Temporal
 * drops its workflow task when an eleventh comes, so thirty claims at once would mostly time out.
 */
export function createTaskLock(): WithTaskLock {
  const lines = new Map<string, { mutex: Mutex; outage?: CountersignError }>();
  return async (taskId, work) => {
    const line = lines.get(taskId) ?? { mutex: new Mutex() };
    lines.set(taskId, line);
    try {
      return await line.mutex.runExclusive(async () => {
        // Those behind a caller who found nobody there need not each wait as long to learn it.
        if (line.outage) throw line.outage;
        return work().catch((error) => {
          const explained = explainFailure(error);
          if (explained?.code === 'unavailable') line.outage = explained;
          throw error;
        });
      });
    } finally {
      if (!line.mutex.isLocked() && lines.get(taskId) === line) lines.delete(taskId);
    }
  };
}
