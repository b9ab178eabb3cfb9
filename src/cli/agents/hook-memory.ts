import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, lstatSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Feedback, Task } from '../../client/index.ts';
import { gitRevParse } from '../dev-file.ts';

/** What a hook keeps between the stops of one session, since each is a new process. */
export interface Blocks {
  count: number;
  failure: string;
  tree: string;
}

export function blockMemory(session: string, task: Task): { last: Blocks | null; save(blocks: Blocks | null): void } {
  const home = process.env.XDG_STATE_HOME || join(homedir(), '.local/state');
  const file = join(home, 'countersign', `${digest([session, task.root_id, task.started_at])}.json`);
  return {
    last: existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : null,
    save(blocks) {
      if (!blocks) return rmSync(file, { force: true });
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, JSON.stringify(blocks));
    },
  };
}

/** Without the durations and times of day that make two runs of the same failing tests look different. */
export function failureDigest(failed: Feedback[]): string {
  return digest(failed.map(({ name, observed }) => [name, observed.replace(/[\d.]+ ?m?s\b|\d\d:\d\d:\d\d/g, '')]));
}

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

function digest(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 32);
}
