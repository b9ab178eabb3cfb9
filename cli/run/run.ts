import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import type { Countersign, Task } from '../../client/index.ts';
import { generateKey } from '../../core/names.ts';
import { withoutVolatile } from '../../core/shortening.ts';
import { isWorkable } from '../../core/task/briefing.ts';
import { isFinal } from '../../core/task/states.ts';
import { durationMs, durationSetting } from '../../core/time.ts';
import { livePid, tryLock } from '../../runtime/programs/pid-file.ts';
import {
  claimOrRenew,
  type HeldTask,
  isClaimLost,
  latestFix,
  retryDuringOutage,
  runLockFile,
  type WaitOptions,
} from '../agents/claims.ts';
import { type Marker, markRun } from '../agents/marks.ts';
import { toolOfCommand } from '../agents/tools.ts';
import {
  type AgentNames,
  claimNext,
  clientForId,
  clientForTask,
  connectAgentNames,
  recentTasks,
} from '../connection/agent-names.ts';
import { callOptions, devFolder } from '../connection/connect.ts';
import { startDevUnlessServed } from '../dev/background.ts';
import { abort, codeOf, EXIT, interruption } from '../exit.ts';
import { isForOtherCheckout } from '../hooks/folders.ts';
import { answerLines } from '../tasks/question-text.ts';
import { outcome } from '../tasks/task-text.ts';
import { warnIfElsewhere, workspaceOf } from '../workspace.ts';
import { endOrphans, type Invocation, requireProgram } from './agent-process.ts';
import { type Attempt, attempt, type Run } from './attempt.ts';
import { chooseTester } from './tester-command.ts';

const IDLE_POLL_MS = 2000;
const DEFAULT_BACKOFF = '30s';
/** Node's timers hold a little under 25 days. */
const LONGEST_WAIT = '24d';
/** A command that cannot work at all must not use up every task in the queue. */
const MAX_UNPRODUCTIVE_TASKS = 3;
const INTERRUPTED =
  'An earlier run was interrupted, so the work may have been done. With redo: manual it is not run again.';

const DEPENDENCY_POLL_MS = 2000;

/** What all tasks of one `run` share. The name, and so the client, depends on the task. */
interface RunContext extends Omit<Run, 'client' | 'agent'> {
  names: AgentNames;
  mark: Marker;
  /** Only tasks with this label are taken. */
  label: string | undefined;
}

interface TaskAttempts {
  task: Task;
  attempts: Attempt[];
}

/** Runs the command in `folder`, by default the current one. Returns the exit code. */
export async function runAgent(
  command: Command,
  id: string | undefined,
  [program, ...args]: Invocation['argv'],
  folder?: string,
): Promise<number> {
  const { loop, label, json, pgoptions, tool } = command.optsWithGlobals();
  const { timeoutMs, backoffMs } = readDurations(command);
  await requireProgram(program);
  const tester = await chooseTester(command, [program, ...args]);
  await startDevUnlessServed(command);
  const names = await connectAgentNames(command, { tool: tool ?? toolOfCommand([program, ...args]) });
  const dataFolder = devFolder(command);
  const paths = {
    argv: [folder && program.includes('/') ? resolve(program) : program, ...args] satisfies Invocation['argv'],
    devFolder: dataFolder && resolve(dataFolder),
  };
  const mark = markRun(dataFolder);
  const origin = process.cwd();
  if (folder) process.chdir(folder);
  const ended = new AbortController();
  const signal = interruption(ended.signal);
  const runs: RunContext = {
    ...paths,
    names,
    mark,
    label,
    tester,
    pgoptions,
    timeoutMs,
    backoffMs,
    echo: json ? process.stderr : process.stdout,
    workspace: workspaceOf(command),
    waiting: { ...callOptions(command), keepWaiting: true, signal },
    report(task) {
      if (json) console.log(JSON.stringify(task));
      const lines = [...(json ? [] : [outcome(task)]), ...answerLines(task)];
      if (lines.length > 0) console.error(lines.join('\n'));
    },
  };

  try {
    await endOrphans();
    const named =
      id === undefined
        ? await findInterruptedTask(runs)
        : await waitForDependencies(await clientForId(names, id), id, runs.waiting);
    const first = named && (await claimOrRenew(clientForTask(names, named), named, runs.workspace));
    if (loop) return await keepWorking(runs, first);
    const task = first ?? (await claimNext(names, { workspace: runs.workspace, label }, { signal }));
    if (!task) console.error('Nothing is ready.');
    return task && (await workUntilVerdict(runs, task)).task.state === 'verified' ? EXIT.done : EXIT.notVerified;
  } catch (error) {
    if (!signal.aborted) throw error;
    console.error('Interrupted. Run the same command again to resume any task that it held.');
    return loop ? EXIT.done : EXIT.notVerified;
  } finally {
    if (!signal.aborted) ended.abort();
    if (folder) process.chdir(origin);
  }
}

export function readDurations(command: Command): { timeoutMs: number | undefined; backoffMs: number } {
  const { timeout, backoff = DEFAULT_BACKOFF } = command.optsWithGlobals();
  const timeoutMs = timeout === undefined ? undefined : durationOption('--timeout', timeout);
  return { timeoutMs, backoffMs: durationOption('--backoff', backoff) };
}

function durationOption(option: string, text: string): number {
  const duration = durationSetting(option, text);
  return duration <= durationMs(LONGEST_WAIT) ? duration : abort('invalid', `${option} is at most ${LONGEST_WAIT}.`);
}

async function findInterruptedTask({ names, workspace }: RunContext): Promise<Task | null> {
  const wasInterrupted = (task: Task): boolean =>
    existsSync(runLockFile(task)) && livePid(runLockFile(task)) === undefined;
  const held = (await recentTasks(names)).filter((task) => task.holder !== null && isWorkable(task));
  for (const task of held.filter((one) => wasInterrupted(one) && !isForOtherCheckout(one, workspace))) {
    if (task.holder === (await clientForTask(names, task).whoami()).name) return task;
  }
  return null;
}

async function keepWorking(runs: RunContext, first: HeldTask | null): Promise<number> {
  const { backoffMs, waiting } = runs;
  let [unproductive, earlierWords] = [0, ''];
  for (let task = first ?? (await waitForTask(runs)); ; task = await waitForTask(runs)) {
    const worked = await workUntilVerdict(runs, task);
    const last = worked.attempts.at(-1);
    if (last?.rateLimited) {
      console.error("The model's provider still refuses the command, so no more tasks are taken.");
      return EXIT.notVerified;
    }
    // An agent that merely finds its tasks hard says something else about each.
    const words = withoutVolatile(last?.output ?? '').replaceAll(last?.task.id ?? '', '');
    if (last?.failed) unproductive += 1;
    else if (madeNoProgress(worked)) unproductive = words === earlierWords ? unproductive + 1 : 1;
    else unproductive = 0;
    earlierWords = words;
    const how = last?.failed ? 'failed' : 'said the same and made no check pass';
    if (unproductive === MAX_UNPRODUCTIVE_TASKS) {
      console.error(`The command has ${how} on ${unproductive} tasks in a row, so no more are taken.`);
      return EXIT.notVerified;
    }
    if (last?.failed || unproductive < 2) continue;
    console.error(`countersign: The command has ${how} twice. The next task is taken in ${backoffMs / 1000}s.`);
    await sleep(backoffMs, undefined, { signal: waiting.signal });
  }
}

/** The work was left failing or blocked, and no check that failed before it has passed since. */
function madeNoProgress({ task, attempts }: TaskAttempts): boolean {
  const isLeftFailing = task.state !== 'verified' && task.state !== 'pending_review' && task.state !== 'cancelled';
  const fixedSome = ({ task: { verification, baseline } }: Attempt): boolean =>
    verification?.checks.some(({ status }, index) => status === 'pass' && baseline?.passed?.[index] === false) ?? false;
  return isLeftFailing && !isWorkable(task) && attempts.length > 0 && !attempts.some(fixedSome);
}

async function waitForTask({ names, workspace, label, waiting }: RunContext): Promise<HeldTask> {
  for (;;) {
    const options = { signal: waiting.signal, idempotencyKey: generateKey() };
    const task = await retryDuringOutage(() => claimNext(names, { workspace, label }, options), waiting).catch(
      (error) => {
        // If one task cannot be checked from this folder, carry on with the others.
        if (codeOf(error) !== 'invalid') throw error;
        console.error(`countersign: ${error.message}`);
      },
    );
    if (task) return task;
    await sleep(IDLE_POLL_MS, undefined, { signal: waiting.signal });
  }
}

/** Reruns the command until the task is verified or passes to someone else. The attempt and fix limits end the loop. */
async function workUntilVerdict(runs: RunContext, first: HeldTask): Promise<TaskAttempts> {
  const { names, workspace, waiting } = runs;
  const client = clientForTask(names, first);
  const run: Run = { ...runs, client, agent: (await retryDuringOutage(() => client.whoami(), waiting)).name };
  runs.mark(run.agent, first);
  // A new claim means that an operator has retried the task since any interruption.
  const wasInterrupted = first.claim_id === undefined && existsSync(runLockFile(first));
  const lock = tryLock(runLockFile(first));
  if ('heldBy' in lock) abort('already_claimed', `Process ${lock.heldBy} is running a command on ${first.id}.`);
  warnIfElsewhere(first, workspace);
  const read = (): Promise<Task> => retryDuringOutage(() => latestFix(client, first.id), waiting);
  const attempts: Attempt[] = [];
  try {
    for (let task = first; ; ) {
      if (wasInterrupted && task === first && task.redo === 'manual') {
        run.report(await client.block(task.id, { reason: INTERRUPTED }));
      } else {
        const made = await attempt(run, task);
        attempts.push(made);
        run.report(made.task);
      }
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
  return { task: await read(), attempts };
}

/** Returns the task, or its correction task, once it waits for nothing. Aborts if it would wait for ever. */
export async function waitForDependencies(client: Countersign, id: string, waiting: WaitOptions): Promise<Task> {
  let task: Task = await latestFix(client, id);
  for (let said = ''; task.waiting_for.length > 0 && !isFinal(task.state); ) {
    const cause = await retryDuringOutage(() => findFailedDependency(client, task, new Set()), waiting);
    if (cause) {
      const advice = `An operator can change that with "countersign task amend ${task.id} --depends-on".`;
      abort('not_ready', `${task.id} cannot start: it waits for ${cause}. ${advice}`);
    }
    const message = `countersign: ${task.id} waits for ${task.waiting_for.join(', ')}.`;
    if (message !== said) console.error(message);
    said = message;
    await sleep(DEPENDENCY_POLL_MS, undefined, { signal: waiting.signal });
    task = await retryDuringOutage(() => latestFix(client, task.id), waiting);
  }
  return task;
}

/** Describes the chain of dependencies that leads to work that has ended unverified. */
async function findFailedDependency(client: Countersign, task: Task, seen: Set<string>): Promise<string | undefined> {
  for (const id of task.waiting_for) {
    if (seen.has(id)) continue;
    seen.add(id);
    const needed = await latestFix(client, id);
    if (needed.state === 'verified') continue;
    if (isFinal(needed.state)) return `${needed.id}, which is ${needed.state}`;
    const cause = await findFailedDependency(client, needed, seen);
    if (cause) return `${needed.id}, which waits for ${cause}`;
  }
  return undefined;
}
