import { realpath } from 'node:fs/promises';
import { isAbsolute, join, relative, resolve, sep } from 'node:path';
import type { Finding } from '../../core/task/criteria.ts';
import type { WorkspaceRef } from '../../core/task/workspace.ts';
import { findRepository, type Repository, whyNoRepository, worktreesOf } from './git.ts';

const ABSENT = ['ENOENT', 'ENOTDIR', 'ELOOP', 'ENAMETOOLONG'];

export const LEADS_OUT = 'a link that leads out of the workspace';

/** The folder that a worker's checks are confined to. */
export interface Roots {
  workspaceRoot: string;
  /** The agents' path to the same folder, if the worker has it mounted under another path. */
  hostRoot?: string | undefined;
  /** The folder that holds the folders which tasks name in `hidden_files`. */
  hiddenRoot?: string | undefined;
}

export interface Workspace {
  /** The workspace's real path. */
  folder: string;
  /** A claim named the folder, and it is neither the worker's root nor that root in another git worktree. */
  chosenByAgent: boolean;
}

/**
 * A task's workspace is below the worker's root, or below that root's counterpart in another git worktree. The top
 * level of a worktree stands for that counterpart. A folder that does not exist is a `fail`, anything else an `error`.
 */
export async function findWorkspace(roots: Roots, place: WorkspaceRef): Promise<Workspace | Finding> {
  const { workspaceRoot } = roots;
  const [workspace, worktree, inside] = [place.workspace, place.worktree, place.inside].map(toWorkerPath(roots));
  const root = await realpathIfPresent(workspaceRoot);
  if (root === null) return { status: 'error', observed: `the worker's workspace root ${workspaceRoot} is missing` };
  const mayBeWorktree = (path: string | undefined): boolean =>
    path !== undefined && resolve(root, path) !== root && (isAbsolute(path) || place.workspace_from_claim);
  const rootIn = [workspace, worktree].some(mayBeWorktree) ? await counterpartsOf(root) : new Map<string, string>();
  const allowed = [root, ...rootIn.values()];

  const origin = worktree && (await realpathIfPresent(worktree));
  if (worktree && !origin) return outside(worktree);
  const named = resolve(rootIn.get(origin ?? '') ?? root, workspace ?? '.');
  const real = (await realpathIfPresent(named)) ?? named;
  const folder = rootIn.get(real) ?? real;

  if (!allowed.some((top) => isWithin(top, folder))) return outside(workspace ?? named);
  // The work is in another checkout, so checking this folder would check the wrong files.
  if (origin && !isWithin(origin, folder) && (await realpathIfPresent(join(origin, '.git')))) return outside(origin);
  const asked = inside && ((await realpathIfPresent(resolve(root, inside))) ?? resolve(root, inside));
  if (asked && !isWithin(asked, folder)) {
    const observed = `the task's workspace ${folder} is not in ${asked}; name no folder, or one that holds the workspace`;
    return { status: 'error', observed };
  }
  if ((await realpathIfPresent(folder)) !== folder) return { status: 'fail', observed: `no folder ${workspace}` };
  // Compare the name, not the real path: a link could point elsewhere for the baseline and at the root afterwards.
  const isCheckout = [workspaceRoot, ...allowed, ...rootIn.keys()].includes(named);
  return { folder, chosenByAgent: Boolean(place.workspace_from_claim) && !isCheckout };
}

/** The real path of a task's workspace, or why there is none. */
export async function findFolder(roots: Roots, place: WorkspaceRef): Promise<string | Finding> {
  const found = await findWorkspace(roots, place);
  return 'folder' in found ? found.folder : found;
}

export async function findWorkspaceRepository(roots: Roots, place: WorkspaceRef): Promise<Repository | Finding> {
  const folder = await findFolder(roots, place);
  if (typeof folder !== 'string') return folder;
  return (
    (await findRepository(folder)) ?? {
      status: 'error',
      observed: await whyNoRepository(folder, `${folder} is in no git repository`),
    }
  );
}

/** The real path of something in the workspace, or the finding that there is no such thing. */
export async function locate(workspace: string | Finding, path: string, noun = 'file'): Promise<string | Finding> {
  if (typeof workspace !== 'string') return workspace;
  const real = await realpathIfPresent(resolve(workspace, path));
  if (real === null) return { status: 'fail', observed: `no such ${noun}` };
  return isWithin(workspace, real) ? real : { status: 'fail', observed: LEADS_OUT };
}

/** Turns an agent's path into the worker's. */
export function toWorkerPath({
  workspaceRoot,
  hostRoot,
}: Roots): (path: string | null | undefined) => string | undefined {
  return (path) =>
    path && hostRoot && isAbsolute(path) && isWithin(hostRoot, path)
      ? join(workspaceRoot, relative(hostRoot, path))
      : (path ?? undefined);
}

async function counterpartsOf(root: string): Promise<Map<string, string>> {
  const { tops, prefix } = await worktreesOf(root);
  const reals = await Promise.all(tops.map(realpathIfPresent));
  return new Map(reals.flatMap((top) => (top === null ? [] : [[top, resolve(top, prefix)]])));
}

function outside(folder: string): Finding {
  const observed = `the workspace ${folder} is gone, or lies outside the worker's workspace root and its git worktrees`;
  return { status: 'error', observed };
}

/** Null only if the path is missing. Any other fault throws, so that it gives an error and not a failed check. */
export async function realpathIfPresent(path: string): Promise<string | null> {
  try {
    return await realpath(path);
  } catch (error) {
    if (ABSENT.includes((error as NodeJS.ErrnoException).code ?? '')) return null;
    throw error;
  }
}

export function isWithin(folder: string, path: string): boolean {
  return relative(folder, path).split(sep)[0] !== '..';
}
