import { realpath } from 'node:fs/promises';
import { isAbsolute, join, relative, resolve, sep } from 'node:path';
import type { Finding } from '../../../core/criteria.ts';
import type { Place } from '../../../core/place.ts';
import { worktreesOf } from './git.ts';

const ABSENT = ['ENOENT', 'ENOTDIR', 'ELOOP', 'ENAMETOOLONG'];

/**
 * The real path of a task's workspace: below the worker's root, or below that root's counterpart in another git
 * worktree. The top level of a worktree stands for that counterpart.
 */
export async function findWorkspace(workerRoot: string, { workspace, worktree }: Place): Promise<string | Finding> {
  const root = await realpathIfPresent(workerRoot);
  if (root === null) return { status: 'error', observed: `the worker's workspace root ${workerRoot} is missing` };
  const isElsewhere = [workspace, worktree].some((path) => path && isAbsolute(path) && path !== root);
  const rootIn = isElsewhere ? await counterpartsOf(root) : new Map<string, string>();

  const origin = worktree && (await realpathIfPresent(worktree));
  if (worktree && !origin) return outside(worktree);
  const named = resolve(rootIn.get(origin ?? '') ?? root, workspace ?? '.');
  const real = (await realpathIfPresent(named)) ?? named;
  const folder = rootIn.get(real) ?? real;

  if (![root, ...rootIn.values()].some((allowed) => isWithin(allowed, folder))) return outside(workspace ?? named);
  // The work is being done in some other checkout, and this one would be checked in its place.
  if (origin && !isWithin(origin, folder) && (await realpathIfPresent(join(origin, '.git')))) return outside(origin);
  return (await realpathIfPresent(folder)) === folder ? folder : { status: 'fail', observed: `no folder ${workspace}` };
}

/** The real path of something in the workspace, or the finding that there is no such thing. */
export async function locate(workspace: string | Finding, path: string, noun = 'file'): Promise<string | Finding> {
  if (typeof workspace !== 'string') return workspace;
  const real = await realpathIfPresent(resolve(workspace, path));
  if (real === null) return { status: 'fail', observed: `no such ${noun}` };
  return isWithin(workspace, real) ? real : { status: 'fail', observed: 'a link that leads out of the workspace' };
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

async function realpathIfPresent(path: string): Promise<string | null> {
  try {
    return await realpath(path);
  } catch (error) {
    if (ABSENT.includes((error as NodeJS.ErrnoException).code ?? '')) return null;
    throw error;
  }
}

function isWithin(folder: string, path: string): boolean {
  return relative(folder, path).split(sep)[0] !== '..';
}
