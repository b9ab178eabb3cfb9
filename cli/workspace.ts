import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { type Command, Option } from 'commander';
import type { Task } from '../client/index.ts';
import { abort } from './exit.ts';
import { gitRevParse } from './git.ts';
import { printable } from './output.ts';

export function workspaceOption(meaning = 'where the work is done, if this is the first claim'): Option {
  return new Option('--workspace <folder>', `${meaning}; relative to the worker's root (default: the git top-level)`);
}

/** Checks have to run where the work is done, or a green main would verify a broken branch. */
export function workspaceOf(command: Command): string | undefined {
  return command.opts().workspace ?? gitRevParse('--show-toplevel');
}

/** By default a dry run checks the same folder as the verdict will, so `here` applies only before the first claim. */
export function folderForDryRun({ started_at, workspace }: Task, here: string | undefined): string | undefined {
  return started_at === null && !workspace?.startsWith('/') ? here : undefined;
}

export function otherWorktreeWarning({ id, worktree }: Task, here: string | undefined): string | undefined {
  if (worktree === null || !here?.startsWith('/') || worktree === here) return undefined;
  return `${id} was first claimed in ${printable(worktree)}. Its checks run there, and see nothing that is done here.`;
}

export function warnIfElsewhere(task: Task, here: string | undefined): void {
  const warning = otherWorktreeWarning(task, here);
  if (warning) console.error(`warning: ${warning}`);
}

/**
 * Refuses a command from a linked worktree other than the task's, since work done there would not be checked. The main
 * checkout is allowed: people run commands from it.
 */
export async function requireTaskWorktree(read: () => Task | Promise<Task>, here: string | undefined): Promise<void> {
  const isLinked = here !== undefined && statSync(join(here, '.git'), { throwIfNoEntry: false })?.isFile();
  const warning = isLinked && otherWorktreeWarning(await read(), here);
  if (warning)
    abort('wrong_state', `${warning} Work there, or have an operator amend its workspace to ${printable(here)}.`);
}

/** For each task whose checked branch is at another commit now, in the repository here: that commit. */
export function findMovedBranches(tasks: Task[]): Map<string, string> {
  const checked = tasks.flatMap(({ id, verification }) => {
    const { branch, head } = verification?.git ?? {};
    return branch && head ? { id, branch, head } : [];
  });
  if (checked.length === 0) return new Map();
  const input = checked.map(({ branch, head }) => `${head}\nrefs/heads/${branch}\n`).join('');
  const { stdout } = spawnSync('git', ['cat-file', '--batch-check=%(objectname)'], { input, encoding: 'utf8' });
  const found = stdout?.split('\n') ?? [];
  // Without the checked commit, this is another repository that has a branch of the same name.
  return new Map(
    checked.flatMap(({ id, head }, index) => {
      const [known, now = ''] = found.slice(2 * index);
      return known === head && now !== head && /^[\da-f]+$/.test(now) ? [[id, now]] : [];
    }),
  );
}
