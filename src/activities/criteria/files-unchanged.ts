import { readlink } from 'node:fs/promises';
import { join } from 'node:path';
import pMap from 'p-map';
import type { CriterionOf } from '../../core/criteria.ts';
import { count, listSome } from '../../core/text.ts';
import { type Before, type CheckContext, isFinding, type Measured, passIf } from './checker.ts';
import { digestOf, findFiles, withFile } from './tools/files.ts';

const MAX_FILES = 20_000;
const CONCURRENT_FILES = 16;

type Listing = [path: string, fingerprint: string][];

export async function filesUnchanged(
  { paths, allow_added }: CriterionOf<'files_unchanged'>,
  { workspace, signal }: CheckContext,
  before: Before<Listing>,
): Promise<Measured<Listing>> {
  const folder = await workspace();
  if (typeof folder !== 'string') return folder;
  const found = await findFiles(folder, paths, signal);
  if (before === undefined && found.length > MAX_FILES) {
    return { status: 'error', observed: `${found.length} files match, and at most ${MAX_FILES} can be watched` };
  }
  if (before === undefined && found.length === 0 && allow_added) {
    return { status: 'error', observed: 'no file matches, so with allow_added this could never fail' };
  }

  const fingerprints = (watched: string[]): Promise<Listing> =>
    pMap(watched, async (path) => [path, await fingerprint(folder, path, signal)] as Listing[number], {
      concurrency: CONCURRENT_FILES,
    });
  if (before === undefined)
    return { ...passIf(true, count(found.length, 'file')), snapshot: await fingerprints(found) };

  const then = new Map(before);
  const now = new Map(await fingerprints(found.filter((path) => then.has(path))));
  const changes = Object.entries({
    edited: [...now.keys()].filter((path) => now.get(path) !== then.get(path)),
    removed: [...then.keys()].filter((path) => !now.has(path)),
    added: allow_added ? [] : found.filter((path) => !then.has(path)),
  }).flatMap(([change, changed]) => (changed.length > 0 ? `${change} ${listSome(changed, 5)}` : []));
  return passIf(changes.length === 0, changes.join('; ') || `${count(then.size, 'file')} as before`);
}

/** The content and whether it may be run. For a link, also where it points. */
async function fingerprint(folder: string, path: string, signal: AbortSignal): Promise<string> {
  const target = await readlink(join(folder, path)).catch(() => '');
  const content = await withFile(
    folder,
    path,
    async (file, { mode }) => (await digestOf(file, signal)) + (mode & 0o100 ? '*' : ''),
  );
  return (isFinding(content) ? content.observed : content) + target;
}
