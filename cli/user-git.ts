// Git for what `run` and `land` change in the user's repository. Unlike a check's git it has the user's own settings,
// which a checkout may need, as Git LFS does.
import { execa } from 'execa';
import { splitAtNul } from '../criteria/workspace/git.ts';
import { abort } from './exit.ts';

/** For a user who has told git no name. */
const FALLBACK_IDENTITY = ['-c', 'user.name=Countersign', '-c', 'user.email=countersign@localhost'];

/** A hook may be a file of the work tree, which the agent can edit, and would run outside the agent's own sandbox. */
export const NO_HOOKS = ['-c', 'core.hooksPath=/dev/null'];

interface GitOptions {
  input?: string;
  env?: Record<string, string>;
  /** Git finishes even if this process's group is killed, and so leaves no lock or half a checkout. Gives no stdout. */
  detached?: boolean;
}

interface GitOutcome {
  exitCode?: number | undefined;
  stdout: string;
  stderr: string;
}

export async function tryUserGit(cwd: string, args: string[], options?: GitOptions): Promise<GitOutcome> {
  // A merge prints its progress, and a pipe whose reader was killed would end it there.
  const output = options?.detached ? 'ignore' : 'pipe';
  const ended = await execa('git', args, { cwd, reject: false, input: '', stdout: output, ...options });
  return { exitCode: ended.exitCode, stdout: ended.stdout ?? '', stderr: ended.stderr ?? '' };
}

export async function userGit(cwd: string, args: string[], options?: GitOptions): Promise<string> {
  const { exitCode, stdout, stderr } = await tryUserGit(cwd, args, options);
  return exitCode === 0 ? stdout : abort('invalid', `Git says: ${stderr || stdout}`);
}

/** The arguments that a command needs before it can make a commit. */
export async function identityIn(cwd: string): Promise<string[]> {
  return (await tryUserGit(cwd, ['var', 'GIT_COMMITTER_IDENT'])).exitCode === 0 ? [] : FALLBACK_IDENTITY;
}

/** The paths, from the top level, that differ from HEAD. With `normal`, an untracked folder is one path. */
export async function uncommittedFiles(top: string, untracked: 'no' | 'normal' | 'all' = 'normal'): Promise<string[]> {
  const args = ['--no-optional-locks', 'status', '--porcelain', '-z', '--no-renames', `--untracked-files=${untracked}`];
  return splitAtNul(await userGit(top, args)).map((line) => line.slice(3));
}
