import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, lstatSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { gitRevParse } from '../dev-file.ts';

/** A file in which a hook or `run` saves state for the next process. Outside the project, which checks may watch. */
export function stateFile(...key: unknown[]): string {
  const folder = join(process.env.XDG_STATE_HOME || join(homedir(), '.local/state'), 'countersign');
  mkdirSync(folder, { recursive: true });
  return join(folder, digest(key));
}

export interface SavedState<Value> {
  last: Value | null;
  save(value: Value | null): void;
}

export function savedState<Value>(...key: unknown[]): SavedState<Value> {
  const file = stateFile(...key);
  return {
    last: existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : null,
    save: (value) => writeFileSync(file, JSON.stringify(value)),
  };
}

export function digest(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 32);
}

/** A digest that changes whenever a file in this git worktree changes. */
export function treeDigest(): string {
  const top = gitRevParse('--show-toplevel');
  if (top === undefined) return '';
  const args = ['--no-optional-locks', 'status', '--porcelain', '-z', '--no-renames', '--untracked-files=all'];
  const { stdout } = spawnSync('git', args, { cwd: top, encoding: 'utf8' });
  const files = stdout.split('\0').filter(Boolean);
  const times = files.map((entry) => lstatSync(join(top, entry.slice(3)), { throwIfNoEntry: false })?.mtimeMs);
  return digest([gitRevParse('HEAD'), files, times]);
}
