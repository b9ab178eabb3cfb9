import type { Command } from './commands.ts';
import { awaitsFirstClaim, type Task } from './task.ts';

/** Where a task's files are. */
export type Place = Pick<Task, 'runner' | 'workspace' | 'worktree'>;

/** The first claim settles it. */
export function placeFor(task: Task, named: string | undefined): Place {
  const { runner, workspace, worktree } = task;
  if (named === undefined || !awaitsFirstClaim(task)) return { runner, workspace, worktree };
  const isOpen = !workspace?.startsWith('/');
  return { runner, workspace: workspace ?? named, worktree: isOpen ? asWorktree(named) : null };
}

export function asWorktree(named: string | undefined): string | null {
  return named?.startsWith('/') ? named : null;
}

/** An operator who names a workspace means that one, wherever the first claim came from. */
export function amended(
  task: Task,
  { criteria, workspace, runner }: Pick<Command<'amend'>, 'criteria' | 'workspace' | 'runner'>,
): Place & Pick<Task, 'criteria'> {
  return {
    criteria: criteria ?? task.criteria,
    runner: runner === undefined ? task.runner : runner,
    workspace: workspace ?? task.workspace,
    worktree: workspace ? null : task.worktree,
  };
}

/** A runner polls a queue of its own. */
export function runnerQueue(taskQueue: string, runner: string): string {
  return `${taskQueue}:runner:${runner}`;
}

/** Commands and judges wait here, so that they never take the slots of the fast checks. */
export function slowQueue(taskQueue: string): string {
  return `${taskQueue}:slow`;
}
