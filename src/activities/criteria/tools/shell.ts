import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { stat } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { type CriterionOf, type Finding, timeoutMs } from '../../../core/criteria.ts';
import type { CheckContext } from '../checker.ts';
import { hasCommand, signalGroup } from './processes.ts';
import { watchFor } from './search.ts';
import { locate } from './workspace.ts';

const TAIL_KEPT = 4000;
const TAIL_SHOWN = 300;
const NOT_FOUND = 127;
/** A process that has left the group can hold the output open for ever. */
const DRAIN_MS = 1000;

/** Descriptor 3 closes when the worker dies, however it dies, and the first job then ends the group. */
const LAUNCHER = '(read _ <&3; kill -9 0) >/dev/null 2>&1 & exec sh -c "$1" 3<&-';

type Runnable = CriterionOf<'command' | 'junit'>;

export interface Ending {
  /** Null if a signal or the timeout ended it. */
  exitCode: number | null;
  /** How it ended, with the last of what it printed. */
  account: string;
  printedText: boolean;
}

export interface Shell {
  folder: string;
  run(awaitedText?: string): Promise<Ending | Finding>;
}

export async function openShell(criterion: Runnable, context: CheckContext): Promise<Shell | Finding> {
  const { commandEnv: env, cancelled } = context;
  if (env === null) {
    return { status: 'error', observed: 'commands are off on this worker; start it with --allow-commands' };
  }
  const folder = await locate(await context.workspace(), criterion.cwd ?? '.', `folder as ${criterion.cwd}`);
  if (typeof folder !== 'string') return folder;
  if (!(await stat(folder)).isDirectory()) return { status: 'fail', observed: `${criterion.cwd} is not a folder` };
  return {
    folder,
    async run(awaitedText = '') {
      const ending = await runInGroup(criterion, { cwd: folder, env }, awaitedText, cancelled);
      const missing = ending.exitCode === NOT_FOUND && (await missingProgram(criterion.run, ending.account, env));
      return missing ? { status: 'error', observed: `the worker's /bin/sh has no command ${missing}` } : ending;
    },
  };
}

async function runInGroup(
  criterion: Runnable,
  options: { cwd: string; env: Record<string, string> },
  awaitedText: string,
  cancelled: AbortSignal,
): Promise<Ending> {
  cancelled.throwIfAborted();
  // Or a script of several lines would pass on its last line alone.
  const script = criterion.run.trim().includes('\n') ? `set -e\n${criterion.run}` : criterion.run;
  const child = spawn('/bin/sh', ['-c', LAUNCHER, 'sh', script], {
    ...options,
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
  });
  await once(child, 'spawn');
  const closed = once(child, 'close');

  let tail = '';
  let printedText = awaitedText === '';
  for (const stream of [child.stdout, child.stderr]) {
    const hasCome = watchFor(awaitedText);
    stream?.setEncoding('utf8').on('data', (piece: string) => {
      tail = (tail + piece).slice(-TAIL_KEPT);
      printedText ||= hasCome(piece);
    });
  }

  const timeout = AbortSignal.timeout(timeoutMs(criterion));
  const exit = await Promise.race([once(child, 'exit', { signal: cancelled }), once(timeout, 'abort')]).catch(() => {});
  const timedOut = child.exitCode === null && child.signalCode === null;
  // After a clean exit too, so that nothing it started runs on into the next check.
  signalGroup(child, 'SIGKILL');
  await Promise.race([closed, sleep(DRAIN_MS, undefined, { ref: false })]);
  for (const stream of child.stdio) stream?.destroy();
  if (!exit) cancelled.throwIfAborted();

  const how = timedOut
    ? `no end within ${timeoutMs(criterion) / 1000} s`
    : child.exitCode === null
      ? `killed by ${child.signalCode}`
      : `exit code ${child.exitCode}`;
  const lastWords = stripVTControlCharacters(tail).trim().slice(-TAIL_SHOWN);
  return { exitCode: child.exitCode, printedText, account: lastWords ? `${how}: ${lastWords}` : how };
}

/** A tool that the worker lacks is our fault. A script that is missing from the workspace is not. */
async function missingProgram(run: string, account: string, env: Record<string, string>): Promise<string | undefined> {
  const program = /: (\w[\w.+-]*): (?:command )?not found$/.exec(account)?.[1];
  if (program === undefined || !run.split(/[\s;&|()]+/).includes(program)) return undefined;
  return (await hasCommand(program, env)) ? undefined : program;
}
