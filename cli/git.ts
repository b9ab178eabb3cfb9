// What the command line reads from the git repository around it. It loads no package, so that hooks start quickly.
import { execFileSync, spawnSync } from 'node:child_process';

/** Undefined outside a git repository, and where there is no git. */
export function gitRevParse(...args: string[]): string | undefined {
  return gitRevParseIn('.', ...args);
}

export function gitRevParseIn(cwd: string, ...args: string[]): string | undefined {
  try {
    return execFileSync('git', ['rev-parse', ...args], {
      cwd,
      encoding: 'utf8',
      stdio: ['ignore', 'pipe', 'ignore'],
    }).trim();
  } catch {
    return undefined;
  }
}

/** The paths, from the top of this git worktree, that differ from HEAD. */
export function changedFiles(untracked: 'all' | 'no'): string[] {
  const args = ['--no-optional-locks', 'status', '--porcelain', '-z', '--no-renames', `--untracked-files=${untracked}`];
  const { stdout } = spawnSync('git', args, { encoding: 'utf8', maxBuffer: 64 * 1024 * 1024 });
  return (stdout ?? '').split('\0').flatMap((entry) => entry.slice(3) || []);
}
