import { setTimeout as sleep } from 'node:timers/promises';
import type { Countersign, Task } from '../../client/index.ts';
import { isWorkable, takesLateResult } from '../../core/task/briefing.ts';
import { asks } from '../../core/task/questions.ts';
import { durationMs } from '../../core/time.ts';
import {
  awaitReview,
  claimOrRenew,
  type HeldTask,
  isClaimLost,
  retryDuringOutage,
  submit,
  type WaitOptions,
} from '../agents/claims.ts';
import { abort } from '../exit.ts';
import { printable } from '../output.ts';
import { type Invocation, type Outcome, runAgentProcess } from './agent-process.ts';
import { watchLeftovers } from './leftovers.ts';
import { findRateLimit } from './rate-limits.ts';
import { haveTestsWritten } from './tester.ts';
import type { TesterCommand } from './tester-command.ts';

const MAX_HEARTBEAT_MS = 30_000;
const MAX_RATE_LIMIT_WAITS = 5;

export interface Run extends Invocation {
  client: Countersign;
  workspace: string | undefined;
  tester: TesterCommand | undefined;
  waiting: WaitOptions & { signal: AbortSignal };
  /** The first backoff after a rate limit. It doubles each time. */
  backoffMs: number;
  report(task: Task): void;
}

export interface Attempt {
  task: Task;
  /** The command crashed, or ran into its timeout with the work unfinished. */
  failed: boolean;
  /** The model's provider still refused after every wait. */
  rateLimited: boolean;
  output: string;
}

type Work = Outcome & Pick<Attempt, 'rateLimited'>;

/** Runs the agent's command, then submits its output, or blocks the task if the command failed. */
export async function attempt(run: Run, task: HeldTask): Promise<Attempt> {
  const { client, waiting } = run;
  const stop = new AbortController();
  const working = AbortSignal.any([stop.signal, waiting.signal]);
  const lease = keepLease(run, task, working).finally(() => stop.abort());
  const { output, failure, rateLimited } = await haveTestsWritten(run, task, working)
    .then((tested) => work(run, tested, working))
    .finally(() => stop.abort());
  const wasLost = await lease;
  waiting.signal.throwIfAborted();
  if (wasLost) abort('stale_claim', `${task.id} was cancelled or reassigned, so its command has been ended.`);
  const ended = (after: Task): Attempt => ({
    task: after,
    failed: failure !== null && after.state !== 'verified',
    rateLimited,
    output,
  });

  // The command may have finished the task by itself, through a hook or over MCP.
  const now = await retryDuringOutage(() => client.get(task.id), waiting);
  const takesResult = isWorkable(now) || (!failure && takesLateResult(now, run.agent));
  if (now.attempts > task.attempts || !takesResult) return ended(await awaitReview(client, task.id, waiting));
  if (!failure) return ended(await submit(client, task.id, { result: output, claim_id: task.claim_id }, waiting));
  // A crash is not a claim that the work is done, so block the task instead of submitting.
  await claimOrRenew(client, now, run.workspace);
  return ended(await client.block(task.id, { reason: failure }));
}

/** Some agents print their provider's refusal and exit with 0. That is no "done", so wait and run the command again. */
async function work(run: Run, task: Task, working: AbortSignal): Promise<Work> {
  for (let waits = 0; ; waits++) {
    const leftovers = await watchLeftovers(task);
    const outcome = await runAgentProcess(run, task, working);
    const done = { ...outcome, rateLimited: false };
    if (working.aborted || (outcome.failure && !outcome.timedOut)) return done;
    await leftovers?.commit();
    const refusal = !outcome.timedOut && findRateLimit(outcome.output, outcome.errors);
    const saidDone = !refusal && !outcome.timedOut;
    if (saidDone || (await isFinished(run, task, outcome.output))) return { ...done, failure: null };
    await leftovers?.uncommit();
    if (!refusal) return done;

    const failure = `The command left the work unfinished, and said: ${refusal}`;
    if (task.redo === 'manual' || waits === MAX_RATE_LIMIT_WAITS) return { ...done, failure, rateLimited: true };
    const pause = run.backoffMs * 2 ** waits;
    console.error(
      `countersign: ${printable(failure)}\ncountersign: Nothing is submitted. Trying again in ${pause / 1000}s.`,
    );
    await sleep(pause, undefined, { signal: working }).catch(() => {});
    const now = await retryDuringOutage(() => run.client.get(task.id), run.waiting);
    if (working.aborted || now.attempts > task.attempts || !isWorkable(now)) return { ...done, failure };
  }
}

/** For a command that has not said "done": no check fails or asks, and some check would fail if nothing had been done. */
async function isFinished(
  { client, waiting }: Run,
  { id, baseline, allow_no_work }: Task,
  output: string,
): Promise<boolean> {
  const fails = async (result: string): Promise<boolean> => {
    const { checks } = await retryDuringOutage(() => client.check(id, { result }, { signal: waiting.signal }), waiting);
    return checks.some((check) => check.status === 'fail' || asks(check));
  };
  if (await fails(output)) return false;
  return (baseline !== null && !baseline.passed_before_work && !allow_no_work) || fails('');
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
