import { createHash } from 'node:crypto';
import { lstatSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { changedFiles, gitRevParse } from '../git.ts';

/** Where hooks and `run` save state for the next process. Outside the project, which checks may watch. */
export function stateFolder(name = ''): string {
  const folder = join(process.env.XDG_STATE_HOME || join(homedir(), '.local/state'), 'countersign', name);
  mkdirSync(folder, { recursive: true });
  return folder;
}

export function stateFile(...key: unknown[]): string {
  return join(stateFolder(), digest(key));
}

export interface SavedState<Value> {
  last: Value | null;
  save(value: Value | null): void;
}

export function savedState<Value>(...key: unknown[]): SavedState<Value> {
  return stateAt(stateFile(...key));
}

export function stateAt<Value>(file: string): SavedState<Value> {
  return {
    last: readState(file),
    save(value) {
      // Write and then rename, since another session's hook may be reading the file.
      const part = join(stateFolder(), `${process.pid}.part`);
      writeFileSync(part, JSON.stringify(value));
      renameSync(part, file);
    },
  };
}

/** A damaged file counts as missing, or it would keep a hook from ever checking the task. */
function readState<Value>(file: string): Value | null {
  try {
    return JSON.parse(readFileSync(file, 'utf8'));
  } catch {
    return null;
  }
}

export function digest(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 32);
}

/** A digest that changes whenever a file in this git worktree changes. */
export function treeDigest(): string {
  const top = gitRevParse('--show-toplevel');
  if (top === undefined) return '';
  const files = changedFiles('all');
  const times = files.map((file) => lstatSync(join(top, file), { throwIfNoEntry: false })?.mtimeMs);
  return digest([gitRevParse('HEAD'), files, times]);
}
