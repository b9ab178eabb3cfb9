// What one caller may use of this process at a time, so that the other callers are still served.
import { refuse } from '../core/errors.ts';

const MIB = 1024 * 1024;
/** How many jobs may wait for each slot of a quota that queues. */
const WAITING_PER_SLOT = 8;

export type Release = () => void;

export interface Quota {
  /** Takes `amount` of the caller's share, after a wait if the quota queues. Refuses with `too_many_requests`. */
  take(caller: string, options?: { amount?: number; signal?: AbortSignal | undefined }): Promise<Release>;
}

export type Quotas = Record<'requests' | 'bodyBytes' | 'waits' | 'dryRuns' | 'baselines' | 'drafts', Quota>;

interface Share {
  used: number;
  /** In order of arrival. Calling one hands it the slot that has just been released. */
  waiting: Set<() => void>;
}

export function createQuotas(slots: number): Quotas {
  return {
    requests: createQuota(256, '256 requests in progress'),
    bodyBytes: createQuota(32 * MIB, '32 MiB of request bodies in progress'),
    waits: createQuota(128, '128 requests waiting for a task'),
    dryRuns: createQueue(slots, 'dry runs, probes and inspections'),
    baselines: createQueue(slots, 'claims that run commands'),
    drafts: createQueue(2, 'drafts'),
  };
}

export async function withQuota<Result>(
  quota: Quota,
  caller: string,
  signal: AbortSignal | undefined,
  work: () => Promise<Result>,
): Promise<Result> {
  const release = await quota.take(caller, { signal });
  try {
    return await work();
  } finally {
    release();
  }
}

/** A quota for jobs that take one slot each, and wait for it in order. */
function createQueue(slots: number, jobs: string): Quota {
  const maxWaiting = slots * WAITING_PER_SLOT;
  return createQuota(slots, `${slots + maxWaiting} ${jobs} running or waiting`, maxWaiting);
}

function createQuota(limit: number, description: string, maxWaiting = 0): Quota {
  const shares = new Map<string, Share>();
  return {
    async take(caller, { amount = 1, signal } = {}) {
      const share = shares.get(caller) ?? { used: 0, waiting: new Set() };
      if (share.used + amount <= limit) {
        share.used += amount;
        shares.set(caller, share);
      } else if (share.waiting.size < maxWaiting) {
        await waitForSlot(share, signal);
      } else {
        refuse('too_many_requests', `${caller} is at the limit of ${description}. Try again when some have ended.`);
      }
      return () => {
        const [next] = share.waiting;
        if (next) return next();
        share.used -= amount;
        if (share.used === 0) shares.delete(caller);
      };
    },
  };
}

function waitForSlot({ waiting }: Share, signal: AbortSignal | undefined): Promise<void> {
  signal?.throwIfAborted();
  return new Promise((resolve, reject) => {
    const stopWaiting = (): void => {
      waiting.delete(stopWaiting);
      signal?.removeEventListener('abort', stopWaiting);
      if (signal?.aborted) reject(signal.reason);
      else resolve();
    };
    waiting.add(stopWaiting);
    signal?.addEventListener('abort', stopWaiting);
  });
}
