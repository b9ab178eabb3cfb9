import type { Command } from './commands.ts';
import { awaitsFirstClaim, type Task } from './task.ts';

/** Where a task's files are. */
export interface WorkspaceRef extends Pick<Task, 'runner' | 'workspace' | 'workspace_from_claim' | 'worktree'> {
  /** The folder that a dry run was asked about. Nothing outside it may be checked in its place. */
  inside?: string | undefined;
}

export function workspaceRefOf({
  runner,
  workspace,
  workspace_from_claim,
  worktree,
  inside,
}: WorkspaceRef): WorkspaceRef {
  return { runner, workspace, workspace_from_claim, worktree, ...(inside && { inside }) };
}

/** The first claim settles it. */
export function workspaceForClaim(task: Task, named: string | undefined): WorkspaceRef {
  return named !== undefined && awaitsFirstClaim(task) ? claimedFrom(task, named) : workspaceRefOf(task);
}

/** A dry run looks at the folder that it names, wherever the first claim came from. */
export function workspaceForDryRun(task: Task, named: string | undefined): WorkspaceRef {
  return named === undefined ? workspaceRefOf(task) : { ...claimedFrom(task, named), inside: named };
}

function claimedFrom({ runner, workspace, workspace_from_claim }: Task, named: string): WorkspaceRef {
  const own = workspace_from_claim ? null : workspace;
  const worktree = own?.startsWith('/') ? null : asWorktree(named);
  return { runner, workspace: own ?? named, workspace_from_claim: own === null, worktree };
}

export function asWorktree(named: string | undefined): string | null {
  return named?.startsWith('/') ? named : null;
}

/** An operator who names a workspace means that one, wherever the first claim came from. */
export function amended(
  task: Task,
  { criteria, workspace, runner }: Pick<Command<'amend'>, 'criteria' | 'workspace' | 'runner'>,
): WorkspaceRef & Pick<Task, 'criteria'> {
  return {
    criteria: criteria ?? task.criteria,
    runner: runner === undefined ? task.runner : runner,
    workspace: workspace ?? task.workspace,
    workspace_from_claim: workspace ? false : task.workspace_from_claim,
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
