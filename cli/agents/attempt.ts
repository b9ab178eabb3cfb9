import { setTimeout as sleep } from 'node:timers/promises';
import type { Countersign, Task } from '../../client/index.ts';
import { isWorkable, takesLateResult } from '../../core/task/briefing.ts';
import { durationMs } from '../../core/time.ts';
import { abort } from '../exit.ts';
import { claimOrRenew, type HeldTask, isClaimLost } from './claims.ts';
import { awaitReview, retryDuringOutage, submit, type WaitOptions } from './submission.ts';
import { type Invocation, runWrapped } from './wrapped.ts';

const MAX_HEARTBEAT_MS = 30_000;

export interface Run extends Invocation {
  client: Countersign;
  workspace: string | undefined;
  waiting: WaitOptions & { signal: AbortSignal };
  /** How many times in a row the command has failed. */
  crashes: number;
  report(task: Task): void;
}

/** Runs the agent's command once, then submits its output, or blocks the task if the command failed. */
export async function attempt(run: Run, task: HeldTask): Promise<Task> {
  const { client, waiting } = run;
  const stop = new AbortController();
  const working = AbortSignal.any([stop.signal, waiting.signal]);
  const lease = keepLease(run, task, working).finally(() => stop.abort());
  const { output, failure } = await runWrapped(run, task, working).finally(() => stop.abort());
  const wasLost = await lease;
  waiting.signal.throwIfAborted();
  if (wasLost) abort('stale_claim', `${task.id} was cancelled or reassigned, so its command has been ended.`);
  run.crashes = failure ? run.crashes + 1 : 0;

  // The command may have finished the task by itself, through a hook or over MCP.
  const now = await retryDuringOutage(() => client.get(task.id), waiting);
  const takesResult = isWorkable(now) || (!failure && takesLateResult(now, run.agent));
  if (now.attempts > task.attempts || !takesResult) return awaitReview(client, task.id, waiting);
  if (!failure) return submit(client, task.id, { result: output, claim_id: task.claim_id }, waiting);
  // A crash is not a claim that the work is done, so block the task instead of submitting.
  await claimOrRenew(client, now, run.workspace);
  return client.block(task.id, { reason: failure });
}

/** Sends heartbeats until `working` aborts. Returns true as soon as the task is cancelled or reassigned. */
async function keepLease(
  { client, agent }: Run,
  { id, lease, claim_id }: HeldTask,
  working: AbortSignal,
): Promise<boolean> {
  const pause = Math.min(durationMs(lease) / 3, MAX_HEARTBEAT_MS);
  while (await sleep(pause, true, { signal: working }).catch(() => false)) {
    const refused = await client.heartbeat(id, { claim_id }, { signal: working }).then(() => false, isClaimLost);
    const now = refused && (await client.get(id).catch(() => false as const));
    // An expired lease does not count as losing the task, nor does a block that the command reported.
    if (now && (now.state === 'cancelled' || (now.agent !== agent && now.stop_reason === null))) return true;
  }
  return false;
}
