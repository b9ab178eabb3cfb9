import { execa } from 'execa';
import { excerpt } from '../../core/text.ts';
import { findProgram, hasCommand } from '../processes.ts';
import type { Script } from './shell-script.ts';
import { BASH_BUILTINS, bashSyntaxIn, maskedPrograms, requiredPrograms } from './shell-script.ts';

/** The shell's `$0`. It prefixes the shell's own messages in any locale, but not those of a nested shell. */
export const SHELL_NAME = 'countersign-sh';

const [MISUSE, NOT_FOUND, BROKEN_PIPE] = [2, 127, 141];
/** Bash syntax that /bin/sh may silently misread (`a &> b` as `a &`), each with a script that fails if it does. */
const MISREAD: Record<string, string> = {
  '&>': 'false &>/dev/null; test $? = 1',
  '&>>': 'false &>>/dev/null; test $? = 1',
  '==': 'test a == a',
};
const USE_BASH = 'an operator can amend the task with shell: bash';

export interface CommandExit {
  /** Null if a signal or the timeout ended it. */
  exitCode: number | null;
  /** How the command ended, with the end of its output. */
  account: string;
  /** What it printed, masked, and without the middle if that was too much. */
  output: string;
  printedText: boolean;
  /** Error messages from the shell itself, as opposed to the programs that it ran. */
  shellErrors: string[];
  /** Whether the sandbox may have caused a failure, going by the output and by any `messages` of failed tests. */
  sandboxHint?(messages?: string): string | undefined;
}

/** Explains an exit that is not the agent's fault: the worker lacks a program, or the shell cannot run the script. */
export async function shellFault(
  { run, shell }: Script & { exit_code?: number | undefined },
  { exitCode, shellErrors }: CommandExit,
  env: Record<string, string>,
): Promise<string | undefined> {
  // These run outside the sandbox, so they never run the script, or a shell from the command's PATH.
  const shellProgram = (shell && findProgram(shell)) || '/bin/sh';
  const tryShell = (...args: string[]) => execa(shellProgram, args, { env, extendEnv: false, reject: false });
  if (shell && exitCode === NOT_FOUND && !(await hasCommand(shell, env)))
    return `the worker has no ${shell}; install it`;

  // Check on any exit code, since `! missing-program` exits with 0. Scripts in the workspace are not in this list.
  const masked = maskedPrograms(run);
  for (const program of requiredPrograms(run)) {
    const isSuspect =
      exitCode === NOT_FOUND || masked.includes(program) || shellErrors.some((line) => line.includes(` ${program}`));
    if (!isSuspect || !(await tryShell('-c', 'command -v "$1"', 'sh', program)).failed) continue;
    const advice = BASH_BUILTINS.includes(program) ? USE_BASH : "install it, or put it on the worker's PATH";
    return `the worker's ${shell ?? '/bin/sh'} has no command ${program}; ${advice}`;
  }

  if (exitCode === MISUSE) {
    const unknownOption = shellErrors.find((line) => /^\d+: (set: Illegal option|Bad substitution)/.test(line));
    if (unknownOption) return `the worker's /bin/sh cannot run this (${unknownOption}); ${USE_BASH}`;
    const { failed, stderr } = await tryShell('-n', '-c', run);
    const advice = shell ? 'an operator has to amend the task' : USE_BASH;
    if (failed) return `the shell cannot read this (${excerpt(stderr, 300)}); ${advice}`;
  }

  if (shell && exitCode === BROKEN_PIPE) {
    return 'a command of a pipe stopped reading, which ended the one before it; an operator has to amend the task';
  }
  for (const syntax of shell ? [] : bashSyntaxIn(run)) {
    const probe = MISREAD[syntax];
    if (probe && (await tryShell('-c', probe)).failed) return `the worker's /bin/sh has no ${syntax}; ${USE_BASH}`;
  }
  return undefined;
}
