import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import type { Countersign, Task } from '../../client/index.ts';
import { isWorkable } from '../../core/briefing.ts';
import { durationMs } from '../../core/time.ts';
import { callOptions, connectAsAgent } from '../connect.ts';
import { EXIT } from '../exit.ts';
import { interruption } from '../interruption.ts';
import { outcome } from '../task-text.ts';
import { warnIfElsewhere, workspaceOf } from '../workspace.ts';
import { codeOf, hold, latestFix } from './holding.ts';
import { awaitReview, despiteOutage, submit, type Waiting } from './submission.ts';
import { type Invocation, requireProgram, runWrapped } from './wrapped.ts';

const IDLE_POLL_MS = 2000;
const MAX_HEARTBEAT_MS = 30_000;
/** A command that cannot work at all must not block every task in the queue. */
const MAX_CRASHES_IN_A_ROW = 3;
const LOST = ['already_claimed', 'stale_claim', 'wrong_state', 'not_ready', 'forbidden'];

type Held = Awaited<ReturnType<typeof hold>>;

interface Run extends Invocation {
  client: Countersign;
  workspace: string | undefined;
  waiting: Waiting & { signal: AbortSignal };
  crashes: number;
  report(task: Task): void;
}

/** Returns the exit code. */
export async function runAgent(command: Command, id: string | undefined, argv: Invocation['argv']): Promise<number> {
  const { loop, json } = command.optsWithGlobals();
  await requireProgram(argv[0]);
  const client = await connectAsAgent(command);
  const signal = interruption();
  const run: Run = {
    client,
    argv,
    agent: (await client.whoami()).name,
    echo: json ? process.stderr : process.stdout,
    workspace: workspaceOf(command),
    waiting: { ...callOptions(command), patient: true, signal },
    crashes: 0,
    report: (task) => (json ? console.log(JSON.stringify(task)) : console.error(outcome(task))),
  };

  try {
    const first = id === undefined ? undefined : await hold(client, await latestFix(client, id), run.workspace);
    if (loop) return await keepWorking(run, first);
    const task = first ?? (await client.next({ workspace: run.workspace }, { signal }));
    if (!task) console.error('Nothing is ready.');
    return task && (await seeThrough(run, task)).state === 'verified' ? EXIT.done : EXIT.notVerified;
  } catch (error) {
    if (!signal.aborted) throw error;
    return loop ? EXIT.done : EXIT.notVerified;
  }
}

async function keepWorking(run: Run, first: Held | undefined): Promise<number> {
  const { client, workspace, waiting } = run;
  if (first) await seeThrough(run, first);
  while (run.crashes < MAX_CRASHES_IN_A_ROW) {
    const options = { signal: waiting.signal, idempotencyKey: crypto.randomUUID() };
    const task = await despiteOutage(() => client.next({ workspace }, options), waiting).catch((error) => {
      // A task that cannot be checked from here is no reason to leave the others.
      if (codeOf(error) !== 'invalid') throw error;
      console.error(`countersign: ${error.message}`);
    });
    if (task) await seeThrough(run, task);
    else await sleep(IDLE_POLL_MS, undefined, { signal: waiting.signal });
  }
  console.error(`The command has failed on ${run.crashes} tasks in a row, so no more are taken.`);
  return EXIT.notVerified;
}

/** Runs the command until the work is verified, or is somebody else's. Attempts and fixes are bounded, so this is. */
async function seeThrough(run: Run, task: Held): Promise<Task> {
  const { client, workspace, waiting } = run;
  const read = (): Promise<Task> => despiteOutage(() => latestFix(client, task.id), waiting);
  try {
    warnIfElsewhere(task, workspace);
    const judged = await attempt(run, task);
    run.report(judged);
    const next = await read();
    if (!isWorkable(next)) return next;
    return await seeThrough(
      run,
      await despiteOutage(() => hold(client, next, workspace), waiting).then((held) => ({
        claim_id: held.id === task.id ? task.claim_id : undefined,
        ...held,
      })),
    );
  } catch (error) {
    if (!LOST.includes(codeOf(error) ?? '')) throw error;
    console.error(`countersign: ${(error as Error).message}`);
    return read();
  }
}

async function attempt(run: Run, task: Held): Promise<Task> {
  const { client, waiting } = run;
  const stop = new AbortController();
  const working = AbortSignal.any([stop.signal, waiting.signal]);
  const lease = keepLease(run, task, working).finally(() => stop.abort());
  const { output, failure } = await runWrapped(run, task, working).finally(() => stop.abort());
  const wasLost = await lease;
  waiting.signal.throwIfAborted();
  run.crashes = failure && !wasLost ? run.crashes + 1 : 0;

  // The command may have finished the task by itself, through a hook or over MCP.
  const now = await despiteOutage(() => client.get(task.id), waiting);
  if (now.attempts > task.attempts || !isWorkable(now)) return awaitReview(client, task.id, waiting);
  // To crash is not to say "done".
  if (failure && !wasLost) {
    await hold(client, now, run.workspace);
    return client.block(task.id, { reason: failure });
  }
  if (wasLost) throw Object.assign(new Error(`${task.id} has been taken from this agent.`), { code: 'stale_claim' });
  return submit(client, task.id, { result: output, claim_id: task.claim_id }, waiting);
}

/** Ends with `working`, or with true as soon as the task is cancelled or somebody else's. */
async function keepLease(
  { client, agent }: Run,
  { id, lease, claim_id }: Held,
  working: AbortSignal,
): Promise<boolean> {
  const pause = Math.min(durationMs(lease) / 3, MAX_HEARTBEAT_MS);
  while (await sleep(pause, true, { signal: working }).catch(() => false)) {
    const refused = await client.heartbeat(id, { claim_id }, { signal: working }).then(
      () => false,
      (error) => LOST.includes(codeOf(error) ?? ''),
    );
    const now = refused && (await client.get(id).catch(() => false as const));
    // A lease that has merely run out is no loss: its holder may still complete.
    if (now && (now.state === 'cancelled' || (now.holder ?? now.assignee ?? agent) !== agent)) return true;
  }
  return false;
}
