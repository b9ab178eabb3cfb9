import { readlink, stat } from 'node:fs/promises';
import { join } from 'node:path';
import pMap from 'p-map';
import type { CriterionOf } from '../../core/criteria.ts';
import { count, listSome } from '../../core/text.ts';
import { type Before, type CheckContext, isFinding, type Measured, passIf } from './checker.ts';
import { digestOf, findFiles, withFile } from './tools/files.ts';
import { locate } from './tools/workspace.ts';

const MAX_FILES = 20_000;
const CONCURRENT_FILES = 16;

type Listing = [path: string, fingerprint: string][];

export async function filesUnchanged(
  { paths, allow_added }: CriterionOf<'files_unchanged'>,
  { workspace, reports, signal }: CheckContext,
  before: Before<Listing>,
): Promise<Measured<Listing>> {
  const folder = await workspace();
  if (typeof folder !== 'string') return folder;
  const leftOut = [...paths.filter((path) => path.startsWith('!')), ...reports.map((report) => `!${report}`)];
  const wanted = paths.filter((path) => !path.startsWith('!'));
  const matches = await pMap(wanted, (path) => throughLinks(folder, path, leftOut, signal), { concurrency: 1 });
  const found = [...new Set(matches.flat())].sort();
  if (before === undefined && found.length > MAX_FILES) {
    return { status: 'error', observed: `${found.length} files match, and at most ${MAX_FILES} can be watched` };
  }
  if (before === undefined && found.length === 0) {
    return { status: 'error', observed: 'no file in the workspace matches, so nothing would be guarded' };
  }

  const fingerprints = (watched: string[]): Promise<Listing> =>
    pMap(watched, async (path) => [path, await fingerprint(folder, path, signal)] as Listing[number], {
      concurrency: CONCURRENT_FILES,
    });
  if (before === undefined) {
    const idle = wanted.filter((_, index) => matches[index]?.length === 0);
    const warning = idle.length > 0 ? `no file matches ${listSome(idle, 5)}` : undefined;
    return { ...passIf(true, count(found.length, 'file')), snapshot: await fingerprints(found), warning };
  }

  const then = new Map(before);
  const now = new Map(await fingerprints(found.filter((path) => then.has(path))));
  const changes = Object.entries({
    edited: [...now.keys()].filter((path) => now.get(path) !== then.get(path)),
    removed: [...then.keys()].filter((path) => !now.has(path)),
    added: allow_added ? [] : found.filter((path) => !then.has(path)),
  }).flatMap(([change, changed]) => (changed.length > 0 ? `${change} ${listSome(changed, 5)}` : []));
  return passIf(changes.length === 0, changes.join('; ') || `${count(then.size, 'file')} as before`);
}

/** A glob stops at a link to a folder. What lies behind one counts too, if that is in the workspace. */
async function throughLinks(
  folder: string,
  pattern: string,
  leftOut: string[],
  signal: AbortSignal,
): Promise<string[]> {
  const found = await findFiles(folder, [pattern, ...leftOut], signal);
  const behind = async (path: string): Promise<string[]> => {
    const isFolder = (await stat(join(folder, path)).catch(() => null))?.isDirectory();
    const isInside = isFolder && typeof (await locate(folder, path)) === 'string';
    return isInside ? findFiles(folder, [`${path}/*`, ...leftOut], signal) : [];
  };
  return found.concat((await pMap(found, behind, { concurrency: CONCURRENT_FILES })).flat());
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
