import { realpath } from 'node:fs/promises';
import { relative, resolve, sep } from 'node:path';
import type { Finding } from '../../core/criteria.ts';
import type { CheckContext } from './checker.ts';

const ABSENT = ['ENOENT', 'ENOTDIR', 'ELOOP', 'ENAMETOOLONG'];

/** The real path of a file in the task's workspace, or the finding that there is no such file. */
export async function locate(path: string, { workspaceRoot, workspace }: CheckContext): Promise<string | Finding> {
  const root = await realpathIfPresent(workspaceRoot);
  if (root === null) return { status: 'error', observed: `the worker's workspace root ${workspaceRoot} is missing` };

  const named = resolve(root, workspace ?? '.');
  const base = await realpathIfPresent(named);
  if (!isWithin(root, base ?? named)) {
    return { status: 'error', observed: `the workspace ${workspace} lies outside the worker's workspace root` };
  }
  if (base === null) return { status: 'fail', observed: `no folder ${workspace}` };

  const file = await realpathIfPresent(resolve(base, path));
  if (file === null) return { status: 'fail', observed: 'no such file' };
  return isWithin(base, file) ? file : { status: 'fail', observed: 'a link that leads out of the workspace' };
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
