import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { packagePath } from '../core/package.ts';
import type { Jobs } from './thread-entry.ts';

// A thread cannot load TypeScript.
const ENTRY = packagePath('dist/criteria/thread-entry.js');

/** Runs a job that could take seconds in a thread, so that it blocks no other check and `signal` can stop it. */
export async function inThread<Job extends keyof Jobs>(
  job: Job,
  args: Parameters<Jobs[Job]>,
  signal: AbortSignal,
): Promise<Awaited<ReturnType<Jobs[Job]>>> {
  const thread = new Worker(ENTRY, {
    workerData: { job, args },
    execArgv: [],
    resourceLimits: { maxOldGenerationSizeMb: 512 },
  });
  try {
    const [answer] = await once(thread, 'message', { signal });
    return answer;
  } finally {
    await thread.terminate();
  }
}
