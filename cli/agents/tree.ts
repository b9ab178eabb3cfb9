import { spawnSync } from 'node:child_process';
import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { gitRevParse } from '../dev-file.ts';
import { digest } from './state.ts';

/** Changes when a file in this git worktree does. */
export function treeDigest(): string {
  const top = gitRevParse('--show-toplevel');
  if (top === undefined) return '';
  const args = ['--no-optional-locks', 'status', '--porcelain', '-z', '--no-renames', '--untracked-files=all'];
  const { stdout } = spawnSync('git', args, { cwd: top, encoding: 'utf8' });
  const files = stdout.split('\0').filter(Boolean);
  const times = files.map((entry) => lstatSync(join(top, entry.slice(3)), { throwIfNoEntry: false })?.mtimeMs);
  return digest([gitRevParse('HEAD'), files, times]);
}
