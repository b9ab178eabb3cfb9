import { execa } from 'execa';
import { excerpt } from '../../core/text.ts';
import { findProgram, hasCommand } from '../processes.ts';
import type { Suspect } from '../sandbox/hints.ts';
import { needsBash, type Script } from './shell-script.ts';
import type { Sighting } from './watched-script.ts';

/** The shell's `$0`. It prefixes the shell's own messages in any locale, but not those of a nested shell. */
export const SHELL_NAME = 'countersign-sh';

const [MISUSE, NOT_FOUND] = [2, 127];
const UNKNOWN_TO_SH = new RegExp(`${SHELL_NAME}: \\d+: (set: Illegal option.{0,20}|Bad substitution)`);
const USE_BASH = 'an operator can amend the task with shell: bash';

export interface CommandExit {
  /** Null if a crash or the timeout ended it. If the shell ended well after a failure, the code is that failure's. */
  exitCode: number | null;
  /** How the command ended, with the end of its output. */
  account: string;
  /** What it printed, masked, and without the middle if that was too much. */
  output: string;
  printedText: boolean;
  /** The failures inside the script that its author may have expected. */
  doubts: Sighting[];
  suspectSandbox?: Suspect | undefined;
}

/** Explains an exit that is not the agent's fault, since the shell is missing or cannot run the script. */
export async function shellFault(
  script: Script,
  { exitCode, output }: CommandExit,
  env: Record<string, string>,
): Promise<string | undefined> {
  const isBash = needsBash(script);
  if (isBash && exitCode === NOT_FOUND && !(await hasCommand('bash', env))) return 'the worker has no bash; install it';
  if (exitCode !== MISUSE) return undefined;
  const unknown = UNKNOWN_TO_SH.exec(output)?.[1];
  if (unknown) return `the worker's /bin/sh cannot run this (${unknown}); ${USE_BASH}`;
  // This is outside the sandbox, so it only reads the script, and takes no shell from the command's PATH.
  const program = (isBash && findProgram('bash')) || '/bin/sh';
  const { failed, stderr } = await execa(program, ['-n', '-c', script.run], { env, extendEnv: false, reject: false });
  const advice = isBash ? 'an operator has to amend the task' : USE_BASH;
  return failed ? `the shell cannot read this (${excerpt(stderr, 300)}); ${advice}` : undefined;
}
