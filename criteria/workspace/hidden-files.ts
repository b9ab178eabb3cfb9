import { createHash } from 'node:crypto';
import type { Finding } from '../../core/task/criteria.ts';
import { fingerprintsOf } from './changes.ts';
import { matchGlobs } from './files.ts';
import { locate, type Roots, realpathIfPresent } from './workspace.ts';

export interface HiddenFiles {
  folder: string;
  paths: string[];
}

/** A folder that is missing or empty is an error: without its tests, bad work would pass. */
export async function findHiddenFiles(
  { hiddenRoot }: Roots,
  name: string,
  signal: AbortSignal,
): Promise<HiddenFiles | Finding> {
  const error = (observed: string): Finding => ({ status: 'error', observed });
  if (!hiddenRoot) return error('the task has hidden_files, and the worker has no COUNTERSIGN_HIDDEN_ROOT');
  const root = await realpathIfPresent(hiddenRoot);
  const folder = root && (await locate(root, name));
  if (typeof folder !== 'string') return error(`the worker's COUNTERSIGN_HIDDEN_ROOT has no folder ${name}`);
  const unreadable: string[] = [];
  const paths = await matchGlobs(folder, ['**'], { signal, onUnreadable: (what) => unreadable.push(what) });
  if (unreadable.length > 0) return error(`the worker cannot read all of the hidden folder ${name}`);
  return paths.length > 0 ? { folder, paths: paths.sort() } : error(`the hidden folder ${name} has no files`);
}

export async function digestOfHiddenFiles({ folder, paths }: HiddenFiles, signal: AbortSignal): Promise<string> {
  return createHash('sha256')
    .update(JSON.stringify(await fingerprintsOf(folder, paths, signal)))
    .digest('base64url');
}
