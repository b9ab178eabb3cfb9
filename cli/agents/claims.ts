// Takes, renews and submits a claim, for the hooks and for `run`.

import { setTimeout as sleep } from 'node:timers/promises';
import type { ActionInput, CallOptions, Countersign, Task, TaskDetail, VerdictStatus } from '../../client/index.ts';
import { isTemporary } from '../../core/errors.ts';
import { generateKey } from '../../core/names.ts';
import { startStopwatch } from '../../runtime/pauses.ts';
import { codeOf } from '../exit.ts';
import { requireTaskWorktree } from '../workspace.ts';
import { stateFile } from './state.ts';

const OUTAGE_TIMEOUT_MS = 10 * 60_000;
/** A hook must not sit out a check's `within`, which can be days. */
const SHORT_WAIT_SECONDS = 2;

/** `claim_id` is set only after a new claim: a heartbeat does not return it. */
export type HeldTask = Task & { claim_id?: string | undefined };

/** With `keepWaiting`, calls retry during an outage and wait for `within` and for the rounds that follow a check's error. */
export interface WaitOptions extends CallOptions {
  keepWaiting: boolean;
}

/** Returns the task or, if it was rejected, its latest correction task. */
export async function latestFix(client: Countersign, id: string): Promise<TaskDetail> {
  const task = await client.get(id);
  return task.correction_task_id ? latestFix(client, task.correction_task_id) : task;
}

/** Renews the caller's claim, or takes one. */
export async function claimOrRenew(client: Countersign, task: Task, workspace: string | undefined): Promise<HeldTask> {
  await requireTaskWorktree(() => task, workspace);
  if (task.holder !== null) {
    try {
      return await client.heartbeat(task.id);
    } catch (error) {
      // The lease ran out a moment ago.
      if (codeOf(error) !== 'stale_claim') throw error;
    }
  }
  return client.claim(task.id, { workspace });
}

/** Two runs may share an agent name, so the server cannot tell them apart. An interrupted run leaves this file. */
export function runLockFile({ root_id, started_at }: Task): string {
  return stateFile('run', root_id, started_at);
}

/** Whether the error means that this agent may no longer work on the task. */
export function isClaimLost(error: unknown): boolean {
  return ['already_claimed', 'stale_claim', 'wrong_state', 'not_ready', 'forbidden'].includes(codeOf(error) ?? '');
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
  const stopwatch = startStopwatch();
  for (let pause = 500; ; pause = Math.min(2 * pause, 10_000)) {
    try {
      return await call();
    } catch (error) {
      if (!keepWaiting || !isTemporary(codeOf(error)) || stopwatch.awakeMs() > OUTAGE_TIMEOUT_MS) throw error;
      console.error(`countersign: ${(error as Error).message} Trying again.`);
      await sleep(pause, undefined, { signal });
    }
  }
}
