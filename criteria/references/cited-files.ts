// Finds the files that a text cites. The agent chooses these paths, so nothing outside the workspace is even looked at.
import { lstat, readlink } from 'node:fs/promises';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { decodeBuffer } from 'encoding-sniffer';
import type { Finding } from '../../core/task/criteria.ts';
import { type CheckContext, isFinding } from '../define.ts';
import { checkoutHolding } from '../workspace/checkouts.ts';
import { isDataEntry } from '../workspace/data-folders.ts';
import { matchGlobs, withFile } from '../workspace/files.ts';
import { isWithin, realpathIfPresent } from '../workspace/workspace.ts';
import type { FileTarget } from './citations.ts';

export const MAX_FILE_MIB = 8;
const MAX_FILE_BYTES = MAX_FILE_MIB * 1024 * 1024;
const MAX_SYMBOLIC_LINKS = 40;
const ABSENT = ['ENOENT', 'ENOTDIR', 'ENAMETOOLONG', 'ERR_INVALID_ARG_VALUE'];

export type FilesContext = Pick<CheckContext, 'workspace' | 'checkout' | 'signal' | 'hiddenRoot' | 'toWorkerPath'>;

export interface CitedFile {
  /** From the workspace, after symbolic links. */
  path: string;
  isFolder: boolean;
}

export interface CitedFiles {
  folder: string;
  /** What a reference may mean, likeliest first. `from` is the path of the text that has the reference. */
  find(target: Pick<FileTarget, 'path' | 'isLink' | 'isFile'>, from?: string): Promise<CitedFile[]>;
  /** The files whose paths end with this one. `find` takes such a file for a code span, if there is only one. */
  findByEnd(path: string): Promise<CitedFile[]>;
  /** Undefined for a folder, and for a file that is too large or is no text. */
  readLines(file: CitedFile): Promise<string[] | undefined>;
}

/** With `commit: true` these are the commit's own files: no hidden test, and nothing that a command has written. */
export async function openCitedFiles(context: FilesContext): Promise<CitedFiles | Finding> {
  const opened = await (context.checkout?.untouched('head') ?? context.workspace());
  if (isFinding(opened)) return opened;
  const folder = opened;
  const checkout = checkoutHolding(folder);
  /** The agent's own path to the workspace. */
  const origin = checkout ? join(checkout.origin, relative(checkout.top, folder)) : folder;
  const hiddenRoot = context.hiddenRoot && (await realpathIfPresent(context.hiddenRoot));
  const hidden = hiddenRoot && isWithin(origin, hiddenRoot) && join(folder, relative(origin, hiddenRoot));
  const isPrivate = (path: string): boolean =>
    isDataEntry(path) ||
    relative(folder, path).split(sep).includes('.git') ||
    Boolean(hidden && isWithin(hidden, path));
  const texts = new Map<string, string[] | undefined>();
  let cachedBytes = 0;
  let listing: Promise<string[]> | undefined;

  async function findAll(paths: string[]): Promise<CitedFile[]> {
    const found = await Promise.all(paths.map((path) => follow(folder, resolve(folder, path), isPrivate)));
    return [...new Map(found.flatMap((file) => (file ? [[file.path, file]] : []))).values()];
  }

  async function findByEnd(end: string): Promise<CitedFile[]> {
    listing ??= matchGlobs(folder, ['**'], { signal: context.signal });
    return findAll((await listing).filter((path) => path.endsWith(`/${end}`)).sort());
  }

  return {
    folder,
    findByEnd,
    async find({ path, isLink, isFile }, from = '') {
      // A link that starts with a slash starts at the top of the project, as on GitHub.
      if (path.startsWith('/')) {
        return findAll([relative(origin, context.toWorkerPath?.(path) ?? path), ...(isLink ? [`.${path}`] : [])]);
      }
      const beside = join(dirname(from), path);
      const found = await findAll(isLink ? [beside, path] : [path, beside]);
      if (found.length > 0 || isLink || isFile === 'no') return found;
      const alike = await findByEnd(path);
      return alike.length === 1 ? alike : [];
    },
    async readLines({ path }) {
      if (texts.has(path)) return texts.get(path);
      const bytes = await withFile(folder, path, async (file, { size }) => size <= MAX_FILE_BYTES && file.readFile());
      if (!Buffer.isBuffer(bytes)) return undefined;
      cachedBytes += bytes.length;
      if (cachedBytes > 4 * MAX_FILE_BYTES) {
        texts.clear();
        cachedBytes = bytes.length;
      }
      const text = decodeBuffer(bytes, { transportLayerEncodingLabel: 'utf-8' });
      texts.set(path, text.includes('\0') ? undefined : linesOf(text));
      return texts.get(path);
    },
  };
}

export function linesOf(text: string): string[] {
  return text === '' ? [] : text.replace(/\r?\n$/, '').split(/\r?\n/);
}

/** Follows symbolic links by hand. With `realpath`, one that leads out and back in would show what exists outside. */
async function follow(
  folder: string,
  path: string,
  isPrivate: (path: string) => boolean,
  links = 0,
): Promise<CitedFile | undefined> {
  if (!isWithin(folder, path) || links > MAX_SYMBOLIC_LINKS) return undefined;
  const names = relative(folder, path).split(sep);
  let [reached, isFolder] = [folder, true];
  for (const [index, name] of names.entries()) {
    reached = join(reached, name);
    const stats = await lstat(reached).catch((error) => (ABSENT.includes(error.code) ? null : Promise.reject(error)));
    if (!stats || isPrivate(reached)) return undefined;
    if (stats.isSymbolicLink()) {
      const target = resolve(dirname(reached), await readlink(reached), ...names.slice(index + 1));
      return follow(folder, target, isPrivate, links + 1);
    }
    isFolder = stats.isDirectory();
    if (!isFolder && !stats.isFile()) return undefined;
  }
  return { path: relative(folder, reached), isFolder };
}
