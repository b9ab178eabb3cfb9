import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { stat } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { filledText, relativePath } from '../../core/contract/values.ts';
import type { Finding } from '../../core/task/criteria.ts';
import { passesOrAsks } from '../../core/task/questions.ts';
import { excerpt, lastWords } from '../../core/text.ts';
import { alsoAsk, type CheckContext, type FieldsOf, isFinding } from '../define.ts';
import { signalGroup } from '../processes.ts';
import type { Confinement } from '../sandbox/confinement.ts';
import { type Suspect, withSuspicion } from '../sandbox/hints.ts';
import { locate } from '../workspace/workspace.ts';
import { wasStarved } from './machine.ts';
import { accountOf, captureOutput } from './output.ts';
import { REPORTS_FD } from './probes.ts';
import { type CommandExit, SHELL_NAME, shellFault } from './shell-faults.ts';
import { needsBash, type Script, stopsAtEachLine, stopsItsJob } from './shell-script.ts';
import { type WatchedScript, watchScript } from './watched-script.ts';

const TAIL_SHOWN = 300;
/** A process that has left the group can hold the output open for ever. */
const DRAIN_MS = 1000;
/** A sandbox can fail to start while the last one's mounts are being released, or when a file that it hides vanishes. */
const START_PAUSES_MS = [100, 500, 2000];

/** Descriptor 3 closes whenever the worker dies, and the background job then kills the process group. */
export const LAUNCHER = '(read _ <&3; kill -9 0) >/dev/null 2>&1 & exec "$@" 3<&-';
/** Without these, bash ignores a failure inside `$(…)` and `**` matches one folder deep. macOS's bash has neither. */
const BASH_OPTIONS = 'shopt -s inherit_errexit globstar 2>/dev/null || true; ';

/** The signals of a supervisor, an operator or the out-of-memory killer. A shell reports them as 128 + the number. */
const STOP_SIGNALS = { SIGHUP: 129, SIGINT: 130, SIGKILL: 137, SIGTERM: 143 };

export const SHELL_FIELDS = {
  run: filledText,
  cwd: relativePath.optional(),
  shell: z.literal('bash', 'can only be bash; leave it out for /bin/sh').optional(),
};

type Runnable = FieldsOf<typeof SHELL_FIELDS> &
  Script & {
    exit_code?: number | undefined;
    /** The script's positional parameters. */
    args?: string[];
  };

type ShellContext = Pick<
  CheckContext,
  | 'commandEnv'
  | 'mask'
  | 'sandbox'
  | 'cache'
  | 'isLastTry'
  | 'workspace'
  | 'cancelled'
  | 'timeoutMs'
  | 'commit'
  | 'checkout'
>;

export interface Shell {
  workspace: string;
  folder: string;
  run(awaitedText?: string): Promise<CommandExit | Finding>;
}

type Launch = Confinement & { cwd: string; script: WatchedScript; suspect?: Suspect };

interface Ending extends CommandExit {
  hasStarted: boolean;
  /** What the machine did to the command. */
  disturbance: string | undefined;
  missingProgram: string | undefined;
}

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

  const script = watchScript(criterion);
  const start = async (awaitedText: string, pauses: number[]): Promise<Ending | Finding> => {
    const launch = (confinement: Omit<Launch, 'cwd' | 'script'>): Promise<Ending> =>
      runInGroup(criterion, { ...confinement, cwd: folder, script }, awaitedText, context);
    const job = { command: commandLine(criterion, script), workspace, cwd: folder, env, cache, reads };
    const ending = await (sandbox ? sandbox.run(job, launch) : launch({ argv: job.command, env }));
    if (isFinding(ending) || ending.hasStarted) return ending;
    if (pauses.length === 0) return { status: 'error', observed: `the sandbox did not start (${ending.account})` };
    await sleep(pauses[0], undefined, { signal: cancelled });
    return start(awaitedText, pauses.slice(1));
  };
  return {
    workspace,
    folder,
    async run(awaitedText = '') {
      const run = (): Promise<Ending | Finding> => start(awaitedText, START_PAUSES_MS);
      const ended = await (context.checkout?.watch(workspace, run) ?? run());
      if (isFinding(ended)) return ended;
      const { hasStarted, disturbance, missingProgram, ...ending } = ended;
      const stopped = disturbance && `the command ${disturbance} (${ending.account})`;
      // Throw to retry.
      if (stopped && !isLastTry) throw new Error(stopped);
      const lacking =
        missingProgram && `the worker has no command ${missingProgram}; install it, or put it on its PATH`;
      const fault = lacking ?? stopped ?? (await shellFault(criterion, ending, env));
      return fault ? { status: 'error', observed: fault, evidence: { output: ending.output } } : ending;
    },
  };
}

function commandLine(criterion: Runnable, { text }: WatchedScript): string[] {
  const strict = criterion.shell ? ['-e', '-o', 'pipefail'] : stopsAtEachLine(criterion.run) ? ['-e'] : [];
  const [program, options] = needsBash(criterion) ? ['bash', BASH_OPTIONS] : ['sh', ''];
  return [program, ...strict, '-c', options + text, SHELL_NAME, ...(criterion.args ?? [])];
}

/** Adds what the script's probes and the sandbox have seen. `failures` are the texts of the tests that failed. */
export function withCauses<Found extends Finding>(
  finding: Found,
  { doubts, output, suspectSandbox }: CommandExit,
  failures: string[] = [],
): Found {
  if (finding.status === 'fail') return withSuspicion(finding, suspectSandbox?.(output, failures));
  if (!passesOrAsks(finding) || doubts.length === 0) return finding;
  const endings = doubts.map(({ text, outcome }) => `"${excerpt(text, 200)}" ${outcome}`);
  const lines = new Set(doubts.flatMap(({ text, line }) => (line === text ? [] : `"${excerpt(line, 300)}"`)));
  const place = lines.size > 0 ? `, in ${[...lines].join(' and ')}` : '';
  const question = `Is it as intended that ${endings.join(', and that ')}${place}?`;
  return alsoAsk(finding, question, `the script went on after that, and ended with ${finding.observed}`);
}

async function runInGroup(
  criterion: Runnable,
  { cwd, env, argv, supervise, script, suspect }: Launch,
  awaitedText: string,
  { cancelled, timeoutMs, commit, mask }: ShellContext,
): Promise<Ending> {
  cancelled.throwIfAborted();
  const child = spawn('/bin/sh', ['-c', LAUNCHER, SHELL_NAME, ...argv], {
    cwd,
    env,
    detached: true,
    stdio: [
      'ignore',
      'pipe',
      'pipe',
      'pipe',
      ...(supervise ? (['ipc', 'pipe'] as const) : (['ignore', 'ignore'] as const)),
      'pipe',
    ],
  });
  await once(child, 'spawn');
  const supervision = supervise?.(child);
  // The child's own 'close' never comes once its IPC channel has been disconnected.
  const closed = Promise.allSettled(child.stdio.map((stream) => stream && once(stream, 'close')));
  const readOutput = captureOutput([child.stdout, child.stderr] as Readable[], awaitedText, {
    mask,
    folder: cwd,
  });
  const sightings = script.listen(child.stdio.at(REPORTS_FD) as Readable);
  const launcherJob = (child.stdio[3] as Readable).resume();

  const timeout = AbortSignal.timeout(timeoutMs);
  const exit = await Promise.race([once(child, 'exit', { signal: cancelled }), once(timeout, 'abort')]).catch(() => {});
  await nextTurn();
  const own = { exitCode: child.exitCode, signal: child.signalCode };
  // The launcher's background job ends only if the whole group got a signal, which the command may have caught.
  const groupWasSignalled = launcherJob.readableEnded;
  const isRunning = own.exitCode === null && own.signal === null;
  const isStarved = isRunning && timeout.aborted && (await wasStarved(child.pid as number, timeoutMs));
  // Kill the group after a clean exit too, so that no leftover process runs during the next check.
  signalGroup(child, 'SIGKILL');
  await Promise.race([closed, sleep(DRAIN_MS, undefined, { ref: false })]);
  for (const stream of child.stdio) stream?.destroy();
  if (!exit) cancelled.throwIfAborted();

  const { text: output, printedText } = readOutput();
  const hasStarted = supervision?.hasStarted ?? true;
  const signalCode = supervision?.signal ?? own.signal;
  const exitCode = signalCode ? null : own.exitCode;
  // A failure inside the script matters only where the shell has hidden it.
  const { failure, doubts = [] } = exitCode === 0 && !criterion.exit_code ? sightings : {};
  const isExpected = criterion.exit_code === exitCode;
  const bySignal = Object.entries(STOP_SIGNALS).some(
    ([name, code]) => signalCode === name || (exitCode === code && !stopsItsJob(criterion.run)),
  );
  const place = exitCode !== 0 && sightings.stoppedAt ? ` at "${excerpt(sightings.stoppedAt, 200)}"` : '';
  const how = signalCode
    ? `killed by ${signalCode}`
    : exitCode === null
      ? `no end within ${timeoutMs / 1000} s`
      : failure
        ? `exit code ${failure.exitCode} from "${excerpt(failure.text, 200)}"`
        : `exit code ${exitCode}${place}`;
  const hasSucceeded = exitCode === (criterion.exit_code ?? 0) && printedText && !failure;
  const shown =
    commit?.hidesOutput && hasStarted
      ? '(the output is not shown, since the task has hidden files)'
      : hasSucceeded
        ? lastWords(output.trim(), TAIL_SHOWN)
        : output;
  const wasStopped = groupWasSignalled || (bySignal && !isExpected);
  return {
    exitCode: failure?.exitCode ?? exitCode,
    account: accountOf(how, shown),
    output,
    printedText,
    doubts,
    suspectSandbox: suspect && ((text, failures) => suspect(text, failures, !commit?.hidesOutput)),
    hasStarted,
    disturbance: wasStopped
      ? 'was stopped by a signal, as when the machine runs out of memory'
      : isStarved
        ? 'timed out while it waited for a processor of this busy machine'
        : undefined,
    missingProgram: sightings.missing?.text,
  };
}
