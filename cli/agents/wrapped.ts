import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Task } from '../../client/index.ts';
import { LIMITS } from '../../core/limits.ts';
import { briefing, feedbackList } from '../../core/task/briefing.ts';
import { excerpt, storable } from '../../core/text.ts';
import { hasCommand, signalGroup } from '../../criteria/command/processes.ts';
import { abort } from '../exit.ts';

/** Bytes that are not UTF-8 become three each, so this much of the output always fits. */
const KEPT_BYTES = Math.floor(LIMITS.resultBytes / 6) - 100;

const STOP_GRACE_MS = 5000;
const DRAIN_MS = 1000;

export interface Outcome {
  output: string;
  /** How the command ended, if not with 0. */
  failure: string | null;
}

export interface Invocation {
  argv: [string, ...string[]];
  agent: string;
  devFolder: string | undefined;
  /** Where its standard output is shown. */
  echo: Writable;
}

export async function requireProgram(program: string): Promise<void> {
  if (!(await hasCommand(program, process.env))) abort('invalid', `There is no program "${program}" to run.`);
}

/** The task goes in by standard input, the environment and a file, and never through a shell or an argument. */
export async function runWrapped(
  { argv: [program, ...args], agent, devFolder, echo }: Invocation,
  task: Task,
  cancelSignal: AbortSignal,
): Promise<Outcome> {
  const folder = await mkdtemp(join(tmpdir(), 'countersign-run-'));
  try {
    const env = {
      COUNTERSIGN_TASK: task.id,
      COUNTERSIGN_AGENT: agent,
      COUNTERSIGN_DIR: devFolder,
      COUNTERSIGN_FEEDBACK: excerpt(feedbackList(task.feedback), 30_000),
      COUNTERSIGN_TASK_FILE: join(folder, 'task.json'),
    };
    await writeFile(env.COUNTERSIGN_TASK_FILE, JSON.stringify(task, null, 2));
    // In a group of its own, so that ending it ends all that it has started.
    const child = spawn(program, args, { env: { ...process.env, ...env }, detached: true });
    await once(child, 'spawn');
    const closed = once(child, 'close');
    child.stdin.on('error', () => {}).end(`${briefing(task)}\n`);
    const [output, errors] = [keepStartAndEnd(child.stdout, echo), keepStartAndEnd(child.stderr, process.stderr)];
    const [exitCode, signal] = await once(child, 'exit', { signal: cancelSignal }).catch(async () => {
      signalGroup(child, 'SIGTERM');
      await Promise.race([closed, sleep(STOP_GRACE_MS, null, { ref: false })]);
      signalGroup(child, 'SIGKILL');
      return [null, 'SIGTERM'];
    });
    // It may leave a server running for the checks, which holds the pipes open and is not waited for.
    await Promise.race([closed, sleep(DRAIN_MS, null, { ref: false })]);
    for (const pipe of [child.stdout, child.stderr]) (pipe as Socket).unref();
    const lastWords = (errors() || output()).trim().slice(-1000);
    const how = exitCode === null ? signal : `exit code ${exitCode}`;
    return {
      output: output(),
      failure: exitCode === 0 ? null : `The command ended with ${how}. ${lastWords}`.trim(),
    };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Shows a stream, and keeps all of it if that fits in a result, and else its start and its end. */
function keepStartAndEnd(stream: Readable, echo: Writable): () => string {
  let [head, tail, total] = [Buffer.alloc(0), Buffer.alloc(0), 0];
  // Not piped: a reader that goes away, as `head` does, would stall the command.
  stream.on('data', (chunk: Buffer) => {
    echo.write(chunk);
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
