import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { stat } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { filledText, relativePath } from '../../core/contract/values.ts';
import { maskOf } from '../../core/secrets.ts';
import type { Finding } from '../../core/task/criteria.ts';
import { lastWords } from '../../core/text.ts';
import { type CheckContext, type FieldsOf, isFinding } from '../define.ts';
import { signalGroup } from '../processes.ts';
import type { Confinement } from '../sandbox/confinement.ts';
import type { Hint } from '../sandbox/hints.ts';
import { locate } from '../workspace/workspace.ts';
import { accountOf, captureOutput } from './output.ts';
import type { CommandExit } from './shell-faults.ts';
import { SHELL_NAME, shellFault } from './shell-faults.ts';
import { optionsOf } from './shell-script.ts';

const TAIL_READ_FOR_HINT = 4000;
const TAIL_SHOWN = 300;
/** A process that has left the group can hold the output open for ever. */
const DRAIN_MS = 1000;
/** A sandbox can fail to start while the last one's mounts are being released, or when a file that it hides vanishes. */
const START_PAUSES_MS = [100, 500, 2000];

/** Descriptor 3 closes whenever the worker dies, and the background job then kills the process group. */
const LAUNCHER = '(read _ <&3; kill -9 0) >/dev/null 2>&1 & exec "$@" 3<&-';
/** Without these, bash ignores a failure inside `$(…)` and `**` matches one folder deep. macOS's bash has neither. */
const BASH_OPTIONS = 'shopt -s inherit_errexit globstar 2>/dev/null || true; ';

/** The signals of a supervisor, an operator or the out-of-memory killer. A shell reports them as 128 + the number. */
const STOP_SIGNALS = { SIGHUP: 129, SIGINT: 130, SIGKILL: 137, SIGTERM: 143 };

export const SHELL_FIELDS = {
  run: filledText,
  cwd: relativePath.optional(),
  shell: z.literal('bash', 'can only be bash; leave it out for /bin/sh').optional(),
};

type Runnable = FieldsOf<typeof SHELL_FIELDS> & { exit_code?: number | undefined };

type ShellContext = Pick<
  CheckContext,
  | 'commandEnv'
  | 'commandSecrets'
  | 'sandbox'
  | 'cache'
  | 'isLastTry'
  | 'workspace'
  | 'cancelled'
  | 'timeoutMs'
  | 'commit'
>;

export interface Shell {
  folder: string;
  run(awaitedText?: string): Promise<CommandExit | Finding>;
}

type Launch = Confinement & { cwd: string; hint?: Hint };
type Ending = CommandExit & { hasStarted: boolean; wasStopped: boolean };

/** `reads` are files of Countersign's own that the command needs. */
export async function openShell(
  criterion: Runnable,
  context: ShellContext,
  reads: string[] = [],
): Promise<Shell | Finding> {
  const { commandEnv: env, sandbox, cache = { name: 'folders', writes: false }, isLastTry, cancelled } = context;
  if (env === null) {
    return { status: 'error', observed: 'commands are off on this worker; start it with --allow-commands' };
  }
  const workspace = await context.workspace();
  if (isFinding(workspace)) return workspace;
  const folder = await locate(workspace, criterion.cwd ?? '.', `folder as ${criterion.cwd}`);
  if (typeof folder !== 'string') return folder;
  if (!(await stat(folder)).isDirectory()) return { status: 'fail', observed: `${criterion.cwd} is not a folder` };

  const start = async (awaitedText: string, pauses: number[]): Promise<Ending | Finding> => {
    const launch = (confinement: Omit<Launch, 'cwd'>): Promise<Ending> =>
      runInGroup(criterion, { ...confinement, cwd: folder }, awaitedText, context);
    const job = { command: commandLine(criterion), workspace, cwd: folder, env, cache, reads };
    const ending = await (sandbox ? sandbox.run(job, launch) : launch({ argv: job.command, env }));
    if (isFinding(ending) || ending.hasStarted) return ending;
    if (pauses.length === 0) return { status: 'error', observed: `the sandbox did not start (${ending.account})` };
    await sleep(pauses[0], undefined, { signal: cancelled });
    return start(awaitedText, pauses.slice(1));
  };
  return {
    folder,
    async run(awaitedText = '') {
      const ended = await start(awaitedText, START_PAUSES_MS);
      if (isFinding(ended)) return ended;
      const { hasStarted, wasStopped, ...ending } = ended;
      // Throw to retry. If a signal stops every try, the command is sending it to itself.
      if (wasStopped && !isLastTry) throw new Error(`the command was stopped by a signal (${ending.account})`);
      const fault = await shellFault(criterion, ending, env);
      return fault ? { status: 'error', observed: fault, evidence: { output: ending.output } } : ending;
    },
  };
}

function commandLine(criterion: Runnable): string[] {
  const { run, shell } = criterion;
  if (shell === 'bash') return ['bash', '-e', '-o', 'pipefail', '-c', BASH_OPTIONS + run, SHELL_NAME];
  return ['sh', ...(optionsOf(criterion).errexit ? ['-e'] : []), '-c', run, SHELL_NAME];
}

async function runInGroup(
  criterion: Runnable,
  { cwd, env, argv, supervise, hint }: Launch,
  awaitedText: string,
  { cancelled, timeoutMs, commit, commandSecrets }: ShellContext,
): Promise<Ending> {
  cancelled.throwIfAborted();
  const child = spawn('/bin/sh', ['-c', LAUNCHER, SHELL_NAME, ...argv], {
    cwd,
    env,
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe', 'pipe', ...(supervise ? (['ipc', 'pipe'] as const) : [])],
  });
  await once(child, 'spawn');
  const supervision = supervise?.(child);
  // The child's own 'close' never comes once its IPC channel has been disconnected.
  const closed = Promise.allSettled(child.stdio.map((stream) => stream && once(stream, 'close')));
  const readOutput = captureOutput([child.stdout, child.stderr] as Readable[], awaitedText, {
    mask: maskOf(commandSecrets),
    folder: cwd,
  });
  const launcherJob = (child.stdio[3] as Readable).resume();

  const timeout = AbortSignal.timeout(timeoutMs);
  const exit = await Promise.race([once(child, 'exit', { signal: cancelled }), once(timeout, 'abort')]).catch(() => {});
  await nextTurn();
  const own = { exitCode: child.exitCode, signal: child.signalCode };
  // The launcher's background job ends only if the whole group got a signal, which the command may have caught.
  const groupWasSignalled = launcherJob.readableEnded;
  // Kill the group after a clean exit too, so that no leftover process runs during the next check.
  signalGroup(child, 'SIGKILL');
  await Promise.race([closed, sleep(DRAIN_MS, undefined, { ref: false })]);
  for (const stream of child.stdio) stream?.destroy();
  if (!exit) cancelled.throwIfAborted();

  const { text: output, printedText, shellErrors } = readOutput();
  const hasStarted = supervision?.hasStarted ?? true;
  const signalCode = supervision?.signal ?? own.signal;
  const exitCode = signalCode ? null : own.exitCode;
  const isExpected = criterion.exit_code === exitCode;
  const bySignal = Object.entries(STOP_SIGNALS).some(([name, code]) => signalCode === name || exitCode === code);
  const how = signalCode
    ? `killed by ${signalCode}`
    : exitCode === null
      ? `no end within ${timeoutMs / 1000} s`
      : `exit code ${exitCode}`;
  const hasSucceeded = exitCode === (criterion.exit_code ?? 0) && printedText;
  const shown =
    commit?.hidesOutput && hasStarted
      ? '(the output is not shown, since the task has hidden files)'
      : hasSucceeded
        ? lastWords(output.trim(), TAIL_SHOWN)
        : output;
  return {
    exitCode,
    account: accountOf(how, shown),
    output,
    printedText,
    shellErrors,
    sandboxHint: (messages = '') =>
      hint?.(`${output.slice(-TAIL_READ_FOR_HINT)}\n${messages}`, { mayQuote: !commit?.hidesOutput }),
    hasStarted,
    wasStopped: groupWasSignalled || (bySignal && !isExpected),
  };
}
