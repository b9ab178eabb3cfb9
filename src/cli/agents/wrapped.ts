import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Writable } from 'node:stream';
import { execa } from 'execa';
import type { Task } from '../../client/index.ts';
import { briefing, feedbackList } from '../../core/briefing.ts';
import { LIMITS } from '../../core/limits.ts';
import { excerpt, storable } from '../../core/text.ts';
import { abort } from '../exit.ts';

/** Bytes that are not UTF-8 become three each, so this much of the output always fits. */
const KEPT_BYTES = Math.floor(LIMITS.resultBytes / 6) - 100;

export interface Outcome {
  output: string;
  /** How the command ended, if not with 0. */
  failure: string | null;
}

export interface Invocation {
  argv: [string, ...string[]];
  agent: string;
  /** Where its standard output is shown. */
  echo: Writable;
}

export async function requireProgram(program: string): Promise<void> {
  const { failed } = await execa('/bin/sh', ['-c', 'command -v "$1"', 'sh', program], { reject: false });
  if (failed) abort('invalid', `There is no program "${program}" to run.`);
}

/** The task goes in by standard input, the environment and a file, and never through a shell or an argument. */
export async function runWrapped(
  { argv: [program, ...args], agent, echo }: Invocation,
  task: Task,
  cancelSignal: AbortSignal,
): Promise<Outcome> {
  const folder = await mkdtemp(join(tmpdir(), 'countersign-run-'));
  try {
    const env = {
      COUNTERSIGN_TASK: task.id,
      COUNTERSIGN_AGENT: agent,
      COUNTERSIGN_FEEDBACK: excerpt(feedbackList(task.feedback), 30_000),
      COUNTERSIGN_TASK_FILE: join(folder, 'task.json'),
    };
    await writeFile(env.COUNTERSIGN_TASK_FILE, JSON.stringify(task, null, 2));
    const child = execa(program, args, {
      env,
      input: `${briefing(task)}\n`,
      cancelSignal,
      buffer: false,
      reject: false,
    });
    const [output, errors] = [keepEnds(), keepEnds()];
    child.stdout.on('data', output.add).pipe(echo, { end: false });
    child.stderr.on('data', errors.add).pipe(process.stderr, { end: false });
    const { exitCode, signal, code } = await child;
    const lastWords = (errors.text() || output.text()).trim().slice(-1000);
    const how = exitCode === undefined ? (signal ?? code) : `exit code ${exitCode}`;
    return {
      output: output.text(),
      failure: exitCode === 0 ? null : `The command ended with ${how}. ${lastWords}`.trim(),
    };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** All of a stream if it fits in a result, and else its start and its end. */
function keepEnds(): { add(chunk: Buffer): void; text(): string } {
  let [head, tail, total] = [Buffer.alloc(0), Buffer.alloc(0), 0];
  return {
    add(chunk) {
      total += chunk.length;
      if (head.length < LIMITS.resultBytes) head = Buffer.concat([head, chunk]);
      tail = Buffer.concat([tail, chunk]).subarray(-KEPT_BYTES);
    },
    text() {
      const whole = storable(head.toString());
      if (total === head.length && Buffer.byteLength(whole) <= LIMITS.resultBytes) return whole;
      return storable(`${head.subarray(0, KEPT_BYTES)}\n[${total - 2 * KEPT_BYTES} bytes left out]\n${tail}`);
    },
  };
}
