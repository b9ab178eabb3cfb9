import { VERSION } from '../version.ts';
import { needsWorkspace } from './criteria.ts';
import { awaitsFirstClaim, type Task } from './task.ts';

/** Where a task's files are. */
export interface WorkspaceRef extends Pick<Task, 'runner' | 'workspace' | 'workspace_from_claim' | 'worktree'> {
  /** The folder that a dry run named. No folder outside it may be checked instead. */
  inside?: string | undefined;
}

/** The folder of a task that was claimed or submitted. */
export type HeldFolder = WorkspaceRef & { task_id: string };

export function workspaceRefOf({
  runner,
  workspace,
  workspace_from_claim,
  worktree,
  inside,
}: WorkspaceRef): WorkspaceRef {
  return { runner, workspace, workspace_from_claim, worktree, ...(inside && { inside }) };
}

/** Whether a round looks at the task's folder. It does not wait for a runner that no check needs. */
export function hasFolder({
  criteria,
  commit,
  workspace,
  runner,
}: Pick<Task, 'criteria' | 'workspace' | 'runner'> & { commit?: unknown }): boolean {
  return Boolean(commit) || criteria.some(needsWorkspace) || (workspace !== null && !runner);
}

/** Only the first claim can set the workspace. */
export function workspaceForClaim(task: Task, named: string | undefined): WorkspaceRef {
  return named !== undefined && awaitsFirstClaim(task) ? claimedFrom(task, named) : workspaceRefOf(task);
}

/** A dry run checks the folder that it names, whichever folder the first claim came from. */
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

/** A runner polls a queue of its own. The version is in the name, so a runner of another version is given no work. */
export function runnerQueue(taskQueue: string, runner: string): string {
  return `${taskQueue}:runner:${runner}@${VERSION}`;
}

/** The queue for commands and judges, so that they never take the fast checks' activity slots. */
export function slowQueue(taskQueue: string): string {
  return `${taskQueue}:slow`;
}

/** The queue for the commands of dry runs, and for probes. */
export function dryRunQueue(taskQueue: string): string {
  return `${taskQueue}:dry-runs`;
}
