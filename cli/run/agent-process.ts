// Runs the agent's command as a process, and sees that the process does not outlive `run`.

import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, rmSync } from 'node:fs';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Task } from '../../client/index.ts';
import { LIMITS } from '../../core/limits.ts';
import { briefing } from '../../core/task/briefing.ts';
import { checksText, FRONTS } from '../../core/task/feedback.ts';
import { excerpt, lastWords, storable } from '../../core/text.ts';
import { hasCommand, isAlive, signalGroup } from '../../criteria/processes.ts';
import { timeoutWhileAwake } from '../../runtime/pauses.ts';
import { identifyProcess, isRunning, type ProcessIdentity } from '../../runtime/programs/pid-file.ts';
import { stateAt, stateFolder } from '../agents/state.ts';
import { abort } from '../exit.ts';

/** An invalid UTF-8 byte decodes to three bytes, so a start and an end of this size always fit in a result. */
const KEPT_BYTES = Math.floor(LIMITS.resultBytes / 6) - 100;

const DRAIN_MS = 1000;

const STOP_GRACE_MS = 5000;
const POLL_MS = 100;

/** `read` fails when the pipe from `run` closes without a line. */
const WATCHER = `read _ || { kill -TERM -"$1" && sleep ${STOP_GRACE_MS / 1000} && kill -KILL -"$1"; }`;

const IF_NO_COMMIT =
  '\nIf you cannot commit, leave all of your changes in the files, and they are committed for you.\n';

export interface Outcome {
  output: string;
  errors: string;
  /** How the command ended, if not with 0. */
  failure: string | null;
  timedOut: boolean;
}

export interface Invocation {
  argv: [string, ...string[]];
  agent: string;
  devFolder: string | undefined;
  /** Whether to label the command's Postgres connections for `sql_changes`. */
  pgoptions: boolean;
  timeoutMs: number | undefined;
  /** Where the command's standard output is shown. */
  echo: Writable;
}

interface Launch extends Pick<Invocation, 'argv' | 'timeoutMs'> {
  env: NodeJS.ProcessEnv;
  prompt: string;
  /** Without it, none of the output is shown. */
  echo?: Writable;
  /** The command runs there, and nothing that it starts outlives it. */
  throwawayFolder?: string;
}

type RunningCommand = Record<'run' | 'command' | 'watcher', ProcessIdentity>;

export async function requireProgram(program: string): Promise<void> {
  if (!(await hasCommand(program, process.env))) abort('invalid', `There is no program "${program}" to run.`);
}

/** Passes the task by standard input, the environment and a file, never through a shell or an argument. */
export async function runAgentProcess(
  { argv, agent, devFolder, pgoptions, timeoutMs, echo }: Invocation,
  task: Task,
  cancelSignal: AbortSignal,
): Promise<Outcome> {
  const folder = await mkdtemp(join(tmpdir(), 'countersign-run-'));
  try {
    const env = {
      COUNTERSIGN_TASK: task.id,
      COUNTERSIGN_AGENT: agent,
      COUNTERSIGN_DIR: devFolder,
      COUNTERSIGN_FEEDBACK: excerpt(checksText(task.feedback, { room: 20_000 }), 30_000),
      COUNTERSIGN_TASK_FILE: join(folder, 'task.json'),
      ...(pgoptions && connectionLabel(task)),
    };
    await writeFile(env.COUNTERSIGN_TASK_FILE, JSON.stringify(task, null, 2));
    const prompt = `${briefing(task, FRONTS.shell)}\n${task.commit ? IF_NO_COMMIT : ''}`;
    const outcome = await runProcess({ argv, env, prompt, timeoutMs, echo }, cancelSignal);
    const outputTail = lastWords((outcome.errors || outcome.output).trim(), 1000);
    return { ...outcome, failure: outcome.failure && `The command ${outcome.failure}. ${outputTail}`.trim() };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

export async function runProcess(
  { argv: [program, ...args], env, prompt, timeoutMs, echo, throwawayFolder: cwd }: Launch,
  cancelSignal: AbortSignal,
): Promise<Outcome> {
  if (cancelSignal.aborted) return { output: '', errors: '', failure: 'was not started', timedOut: false };
  // A separate process group, so that killing the command also kills everything it started.
  const child = spawn(program, args, { cwd, env: { ...process.env, ...env }, detached: true });
  await once(child, 'spawn');
  const release = endWithThisProcess(child);
  const timeout = timeoutMs === undefined ? undefined : timeoutWhileAwake(timeoutMs);
  const mustEnd = timeout ? AbortSignal.any([cancelSignal, timeout]) : cancelSignal;
  let timedOut = false;
  const closed = once(child, 'close');
  child.stdin.on('error', () => {}).end(prompt);
  const [output, errors] = [keepStartAndEnd(child.stdout, echo), keepStartAndEnd(child.stderr, echo && process.stderr)];
  const [exitCode, signal] = await once(child, 'exit', { signal: mustEnd }).catch(async () => {
    timedOut = timeout?.aborted ?? false;
    signalGroup(child, 'SIGTERM');
    await Promise.race([closed, sleep(STOP_GRACE_MS, null, { ref: false })]);
    signalGroup(child, 'SIGKILL');
    return [null, 'SIGTERM'];
  });
  if (cwd) signalGroup(child, 'SIGKILL');
  release();
  // The command may leave a server running for the checks. That server holds the pipes open, so do not wait.
  await Promise.race([closed, sleep(DRAIN_MS, null, { ref: false })]);
  for (const pipe of [child.stdout, child.stderr]) (pipe as Socket).unref();
  const how = timedOut
    ? `was ended after its --timeout of ${(timeoutMs ?? 0) / 1000}s`
    : `ended with ${exitCode === null ? signal : `exit code ${exitCode}`}`;
  return { output: output(), failure: exitCode === 0 ? null : how, errors: errors(), timedOut };
}

/** The root's id, since a process that the command leaves running may outlast a correction. An id needs no quoting. */
function connectionLabel({ root_id, criteria }: Task): { PGOPTIONS: string } | false {
  const options = [process.env.PGOPTIONS, `-c countersign.task=${root_id}`];
  return criteria.some(({ type }) => type === 'sql_changes') && { PGOPTIONS: options.filter(Boolean).join(' ') };
}

/** Echoes a stream and keeps its text: all of it if that fits in a result, otherwise the start and the end. */
function keepStartAndEnd(stream: Readable, echo: Writable | undefined): () => string {
  let [head, tail, total] = [Buffer.alloc(0), Buffer.alloc(0), 0];
  // Not piped: a reader that closes early, as `head` does, would stall the command.
  stream.on('data', (chunk: Buffer) => {
    echo?.write(chunk);
    total += chunk.length;
    if (head.length < LIMITS.resultBytes) head = Buffer.concat([head, chunk]);
    tail = Buffer.concat([tail, chunk]).subarray(-KEPT_BYTES);
  });
  return () => {
    const whole = storable(head.toString());
    if (total === head.length && Buffer.byteLength(whole) <= LIMITS.resultBytes) return whole;
    return storable(`${head.subarray(0, KEPT_BYTES)}\n[${total - 2 * KEPT_BYTES} bytes left out]\n${tail}`);
  };
}

/**
 * The command has its own process group, so it would outlive a `run` that is killed with SIGKILL. A watcher process then
 * ends the group. Call the result once the command has exited.
 */
function endWithThisProcess(child: ChildProcess): () => void {
  const pid = child.pid as number;
  const watcher = spawn('/bin/sh', ['-c', WATCHER, 'sh', `${pid}`], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  watcher.on('error', () => {}).unref();
  (watcher.stdin as Socket).on('error', () => {}).unref();
  const file = join(stateFolder('commands'), `${process.pid}-${pid}`);
  stateAt<RunningCommand>(file).save({
    run: identifyProcess(process.pid),
    command: identifyProcess(pid),
    watcher: identifyProcess(watcher.pid ?? pid),
  });
  return () => {
    watcher.stdin.end('\n');
    rmSync(file, { force: true });
  };
}

/** Ends the commands of runs that were killed, so that none works beside the next. Their watchers may be slow, or dead. */
export async function endOrphans(): Promise<void> {
  const folder = stateFolder('commands');
  for (const file of readdirSync(folder).map((name) => join(folder, name))) {
    const { run, command, watcher } = stateAt<RunningCommand>(file).last ?? {};
    if (!run || !command || !watcher || isRunning(run)) continue;
    // Once both have ended, the group's id may belong to something else.
    if (isRunning(command) || isRunning(watcher)) {
      console.error(`countersign: Ending process ${command.pid}, the command of a run that was killed.`);
      signalGroup(command, 'SIGTERM');
      for (let waited = 0; waited < STOP_GRACE_MS && isAlive(-command.pid); waited += POLL_MS) await sleep(POLL_MS);
      signalGroup(command, 'SIGKILL');
    }
    rmSync(file, { force: true });
  }
}
