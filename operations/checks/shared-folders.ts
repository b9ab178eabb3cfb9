// A file does not say who changed it, so a guard's failure is no proof where another task has worked too.
import { resolve } from 'node:path';
import pMap from 'p-map';
import type { HeldFolder, WorkspaceRef } from '../../core/task/workspace.ts';
import { findRepository } from '../../criteria/workspace/git.ts';
import { findFolder, isWithin, type Roots } from '../../criteria/workspace/workspace.ts';

const CONCURRENT_FOLDERS = 4;

/** The tasks whose folders hold the `changed` ones, which start at the workspace. None if one is this task's alone. */
export async function findSharers(
  roots: Roots,
  own: WorkspaceRef,
  others: HeldFolder[],
  changed: string[],
): Promise<string[]> {
  const folder = await findFolder(roots, own);
  if (typeof folder !== 'string') return [];
  const top = (await findRepository(folder))?.top;
  const places = changed.map((path) => resolve(folder, path));

  const placesOf = async (other: HeldFolder): Promise<string[]> => {
    const theirs = await findFolder(roots, other);
    // Outside a repository, a folder above the workspace only holds separate projects.
    if (typeof theirs !== 'string' || (!top && !isWithin(folder, theirs))) return [];
    const held = places.filter((place) => isWithin(theirs, place));
    // A worktree inside another checkout is not that checkout's to change.
    return held.length > 0 && (await findRepository(theirs))?.top === top ? held : [];
  };
  const held = await pMap(others, placesOf, { concurrency: CONCURRENT_FOLDERS });
  if (new Set(held.flat()).size < places.length) return [];
  return others.flatMap(({ task_id }, index) => (held[index]?.length ? task_id : []));
}
