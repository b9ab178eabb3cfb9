import { setTimeout as sleep } from 'node:timers/promises';
import type { ActionInput, CallOptions, Countersign, Task, VerdictStatus } from '../../client/index.ts';
import { isTemporary } from '../../core/errors.ts';
import { generateKey } from '../../core/names.ts';
import { codeOf } from '../exit.ts';

const OUTAGE_TIMEOUT_MS = 10 * 60_000;
/** A hook must not sit out a check's `within`, which can be days. */
const SHORT_WAIT_SECONDS = 2;

/** With `keepWaiting`, calls retry during an outage and wait for `within` and for the rounds that follow a check's error. */
export interface WaitOptions extends CallOptions {
  keepWaiting: boolean;
}

/** Completes a task exactly once, and returns it when its checks have finished. */
export async function submit(
  client: Countersign,
  id: string,
  body: ActionInput<'complete'>,
  waiting: WaitOptions,
): Promise<Task> {
  const options = { ...waiting, idempotencyKey: generateKey() };
  const task = await retryDuringOutage(() => client.complete(id, { ...body, wait: 1 }, options), waiting);
  return task.state === 'pending_review' ? awaitReview(client, task.id, waiting) : task;
}

export async function awaitReview(client: Countersign, id: string, waiting: WaitOptions): Promise<Task> {
  const { keepWaiting } = waiting;
  for (;;) {
    const query = keepWaiting ? { rechecks: true } : { wait: SHORT_WAIT_SECONDS };
    const ask = (): Promise<VerdictStatus> => client.verdict(id, query, waiting);
    const { checking, ...task } = await retryDuringOutage(ask, waiting);
    if (!checking || (!keepWaiting && task.waiting_until)) return task;
  }
}

export async function retryDuringOutage<Result>(
  call: () => Promise<Result>,
  { keepWaiting, signal }: WaitOptions,
): Promise<Result> {
  const giveUpAt = Date.now() + OUTAGE_TIMEOUT_MS;
  for (let pause = 500; ; pause = Math.min(2 * pause, 10_000)) {
    try {
      return await call();
    } catch (error) {
      if (!keepWaiting || !isTemporary(codeOf(error)) || Date.now() > giveUpAt) throw error;
      console.error(`countersign: ${(error as Error).message} Trying again.`);
      await sleep(pause, undefined, { signal });
    }
  }
}
