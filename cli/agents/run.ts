import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import type { Task } from '../../client/index.ts';
import { isWorkable } from '../../core/task/briefing.ts';
import { callOptions, connectAsAgent, devFolder } from '../connect.ts';
import { tryLock } from '../dev/pid-file.ts';
import { abort, EXIT } from '../exit.ts';
import { interruption } from '../interruption.ts';
import { outcome } from '../task-text.ts';
import { warnIfElsewhere, workspaceOf } from '../workspace.ts';
import { attempt, type Run } from './attempt.ts';
import { claimOrRenew, codeOf, type HeldTask, isClaimLost, latestFix } from './claims.ts';
import { stateFile } from './state.ts';
import { retryDuringOutage } from './submission.ts';
import { type Invocation, requireProgram } from './wrapped.ts';

const IDLE_POLL_MS = 2000;
/** A command that cannot work at all must not block every task in the queue. */
const MAX_CRASHES_IN_A_ROW = 3;
const INTERRUPTED =
  'An earlier run was interrupted, so the work may have been done. With redo: manual it is not run again.';

/** Returns the exit code. */
export async function runAgent(command: Command, id: string | undefined, argv: Invocation['argv']): Promise<number> {
  const { loop, json, pgoptions } = command.optsWithGlobals();
  await requireProgram(argv[0]);
  const client = await connectAsAgent(command);
  const signal = interruption();
  const folder = devFolder(command);
  const run: Run = {
    client,
    argv,
    agent: (await client.whoami()).name,
    devFolder: folder && resolve(folder),
    pgoptions,
    echo: json ? process.stderr : process.stdout,
    workspace: workspaceOf(command),
    waiting: { ...callOptions(command), keepWaiting: true, signal },
    crashes: 0,
    report: (task) => (json ? console.log(JSON.stringify(task)) : console.error(outcome(task))),
  };

  try {
    const named = id === undefined ? await findInterruptedTask(run) : await latestFix(client, id);
    const first = named && (await claimOrRenew(client, named, run.workspace));
    if (loop) return await keepWorking(run, first);
    const task = first ?? (await client.next({ workspace: run.workspace }, { signal }));
    if (!task) console.error('Nothing is ready.');
    return task && (await workUntilVerdict(run, task)).state === 'verified' ? EXIT.done : EXIT.notVerified;
  } catch (error) {
    if (!signal.aborted) throw error;
    console.error('Interrupted. Run the same command again to resume any task that it held.');
    return loop ? EXIT.done : EXIT.notVerified;
  }
}

/** Two runs may share an agent name, so the server cannot tell them apart. An interrupted run leaves this file. */
function lockFile({ root_id, started_at }: Task): string {
  return stateFile('run', root_id, started_at);
}

async function findInterruptedTask({ client, agent }: Run): Promise<Task | null> {
  const task = await client.currentTask();
  if (task?.holder !== agent || !isWorkable(task) || !existsSync(lockFile(task))) return null;
  const lock = tryLock(lockFile(task));
  if ('heldBy' in lock) return null;
  lock.release();
  return task;
}

async function keepWorking(run: Run, first: HeldTask | null): Promise<number> {
  const { client, workspace, waiting } = run;
  if (first) await workUntilVerdict(run, first);
  while (run.crashes < MAX_CRASHES_IN_A_ROW) {
    const options = { signal: waiting.signal, idempotencyKey: crypto.randomUUID() };
    const task = await retryDuringOutage(() => client.next({ workspace }, options), waiting).catch((error) => {
      // If one task cannot be checked from this folder, carry on with the others.
      if (codeOf(error) !== 'invalid') throw error;
      console.error(`countersign: ${error.message}`);
    });
    if (task) await workUntilVerdict(run, task);
    else await sleep(IDLE_POLL_MS, undefined, { signal: waiting.signal });
  }
  console.error(`The command has failed on ${run.crashes} tasks in a row, so no more are taken.`);
  return EXIT.notVerified;
}

/** Reruns the command until the task is verified or passes to someone else. The attempt and fix limits end the loop. */
async function workUntilVerdict(run: Run, first: HeldTask): Promise<Task> {
  const { client, workspace, waiting } = run;
  // A new claim means that an operator has retried the task since any interruption.
  const wasInterrupted = first.claim_id === undefined && existsSync(lockFile(first));
  const lock = tryLock(lockFile(first));
  if ('heldBy' in lock) abort('already_claimed', `Process ${lock.heldBy} is running a command on ${first.id}.`);
  warnIfElsewhere(first, workspace);
  const read = (): Promise<Task> => retryDuringOutage(() => latestFix(client, first.id), waiting);
  try {
    for (let task = first; ; ) {
      const mustNotRepeat = wasInterrupted && task === first && task.redo === 'manual';
      run.report(await (mustNotRepeat ? client.block(task.id, { reason: INTERRUPTED }) : attempt(run, task)));
      const next = await read();
      if (!isWorkable(next)) break;
      const held = await retryDuringOutage(() => claimOrRenew(client, next, workspace), waiting);
      task = { claim_id: held.id === task.id ? task.claim_id : undefined, ...held };
    }
  } catch (error) {
    if (!isClaimLost(error)) throw error;
    console.error(`countersign: ${(error as Error).message}`);
  }
  lock.release();
  return read();
}
