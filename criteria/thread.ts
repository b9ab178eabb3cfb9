import { AsyncLocalStorage } from 'node:async_hooks';
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { Semaphore } from 'async-mutex';
import { packagePath } from '../core/package.ts';
import type { Jobs } from './thread-entry.ts';

// A thread cannot load TypeScript.
const ENTRY = packagePath('dist/criteria/thread-entry.js');
const KEEP_IDLE_MS = 10_000;

/** Dry runs have slots of their own, so that no verdict waits for one. */
const SLOTS = { verdicts: new Semaphore(4), dryRuns: new Semaphore(2) };

/** The threads that have no job, each with the timer that ends it. */
const idle = new Map<Worker, NodeJS.Timeout>();

/** Lets the pools of threads tell a dry run from a verdict, without a field in the context that plug-ins see. */
const dryRunScope = new AsyncLocalStorage<true>();

/** Runs a job that could take seconds in a thread, so that it blocks no other check and `signal` can stop it. */
export function inThread<Job extends keyof Jobs>(
  job: Job,
  args: Parameters<Jobs[Job]>,
  signal: AbortSignal,
): Promise<Awaited<ReturnType<Jobs[Job]>>> {
  return SLOTS[isDryRun() ? 'dryRuns' : 'verdicts'].runExclusive(async () => {
    signal.throwIfAborted();
    const thread = takeThread();
    try {
      thread.postMessage({ job, args });
      const [answer] = await once(thread, 'message', { signal });
      keepThread(thread);
      return answer;
    } catch (error) {
      await thread.terminate();
      throw error;
    }
  });
}

function takeThread(): Worker {
  const [thread] = idle.keys();
  if (!thread) return new Worker(ENTRY, { execArgv: [], resourceLimits: { maxOldGenerationSizeMb: 512 } });
  clearTimeout(idle.get(thread));
  idle.delete(thread);
  thread.ref();
  return thread;
}

function keepThread(thread: Worker): void {
  const end = (): void => {
    idle.delete(thread);
    void thread.terminate();
  };
  idle.set(thread, setTimeout(end, KEEP_IDLE_MS).unref());
  thread.unref();
}

export function asDryRun<Result>(work: () => Result): Result {
  return dryRunScope.run(true, work);
}

export function isDryRun(): boolean {
  return dryRunScope.getStore() ?? false;
}
