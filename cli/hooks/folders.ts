import { existsSync } from 'node:fs';
import { sep } from 'node:path';
import type { Countersign, Feedback, Task } from '../../client/index.ts';
import { gitRevParseIn } from '../git.ts';
import { printable } from '../output.ts';

export interface SessionFolders {
  /** The git top-level that the session works in now. Undefined outside git. */
  current: string | undefined;
  /** The session started in another git top-level. */
  hasMoved: boolean;
  /** Where the hook runs: the session's folder, unless that is in another repository than its first. */
  runIn: string;
}

export function sessionFolders(first: string, now: string | undefined): SessionFolders {
  const [home, top] = [topLevelOf(first), now === undefined ? undefined : topLevelOf(now)];
  const stayed = { current: home, hasMoved: false, runIn: first };
  if (top === undefined || home === undefined || top === home) return stayed;
  if (repositoryOf(top) === repositoryOf(home)) return { current: top, hasMoved: true, runIn: top };
  // A submodule, or another repository inside the first folder, is part of that folder.
  return top.startsWith(home + sep) ? stayed : { current: top, hasMoved: true, runIn: first };
}

/** Feedback for a session that works in another checkout than its task's checks read. Otherwise undefined. */
export async function findOtherFolder(
  client: Countersign,
  task: Task,
  { current, hasMoved }: SessionFolders,
  namesWorkspace: boolean,
): Promise<Feedback | undefined> {
  const isCurrent = (folder: string | null): boolean =>
    folder?.startsWith('/') === true && topLevelOf(folder) === current;
  if (current === undefined || isCurrent(task.worktree ?? task.workspace)) return undefined;
  // With `--workspace`, or a workspace that the author named, only a dry run knows the folder and whether files are read.
  const claimedFrom = namesWorkspace ? null : task.worktree;
  const checked = claimedFrom ?? (hasMoved ? (await client.check(task.id)).folder : null);
  if (checked === null || isCurrent(checked)) return undefined;
  const [there, here] = [printable(checked), printable(current)];
  return {
    name: 'the folder',
    expected: `work in ${there}`,
    observed: `The session is in ${here}, but the checks of ${task.id} run in ${there}, and see nothing that is done here. Go back to ${there}, bring the work there, and finish there. Or have an operator move the task: countersign task amend ${task.id} --workspace ${here} --reason TEXT`,
  };
}

/** Whether the task was claimed for another checkout than `here`. Many checkouts may share one agent name. */
export function isForOtherCheckout({ worktree, workspace }: Task, here: string | undefined): boolean {
  const folder = worktree ?? workspace;
  if (!here?.startsWith('/') || !folder?.startsWith('/') || folder === here) return false;
  return (topLevelOf(folder) ?? worktree ?? here) !== here;
}

function topLevelOf(folder: string): string | undefined {
  return existsSync(folder) ? gitRevParseIn(folder, '--show-toplevel') : undefined;
}

function repositoryOf(folder: string): string | undefined {
  return gitRevParseIn(folder, '--path-format=absolute', '--git-common-dir');
}
