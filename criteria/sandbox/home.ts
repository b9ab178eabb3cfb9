// A command's private HOME, and the project's cache that the package managers find there.
import { createHash } from 'node:crypto';
import { constants, existsSync } from 'node:fs';
import { cp, mkdir, readdir, stat, symlink, utimes, writeFile } from 'node:fs/promises';
import { dirname, isAbsolute, join, relative } from 'node:path';
import { removeFolder } from '../git/checkouts.ts';

/** The link in HOME to the project's cache, which each platform makes. */
export const CACHE_IN_HOME = '.countersign-cache';

/** The places in HOME that lead into the cache. Most tools follow XDG_CACHE_HOME instead. */
const CACHED_FOLDERS = [
  '.npm',
  '.yarn/berry',
  '.bun/install/cache',
  'go/pkg',
  '.cargo/registry',
  '.cargo/git',
  '.m2/repository',
  '.m2/wrapper',
  '.gradle',
  'Library/Caches',
];
/** Cargo's locks have to be shared along with what they guard. */
const CACHED_FILES = ['.cargo/.package-cache', '.cargo/.package-cache-mutate'];

const UNUSED_FOR_MS = 30 * 86_400_000;

/** How a command uses its project's cache. */
export interface CacheUse {
  /** Checks of a folder as it is run code that nobody has verified, so they share nothing with checks of commits. */
  name: 'commits' | 'folders';
  /** Only a run from before the work may write. Any other gets a throwaway copy. */
  writes: boolean;
}

/** Returns the folder of a project's cache. */
export async function openCache(cacheRoot: string, project: string, { name }: CacheUse): Promise<string> {
  const folder = join(cacheRoot, `${createHash('sha256').update(project).digest('hex').slice(0, 16)}-${name}`);
  await mkdir(folder, { recursive: true });
  await Promise.all(CACHED_FOLDERS.map((path) => mkdir(join(folder, flatName(path))).catch(() => {})));
  await utimes(folder, new Date(), new Date());
  return folder;
}

/** The throwaway copy, where no overlay can be mounted. It lasts as long as `copy`'s parent does. */
export async function copyCache(folder: string, copy: string): Promise<string> {
  const options = { recursive: true, preserveTimestamps: true, verbatimSymlinks: true };
  if (!existsSync(copy)) await cp(folder, copy, { ...options, mode: constants.COPYFILE_FICLONE });
  return copy;
}

export async function removeUnusedCaches(cacheRoot: string): Promise<void> {
  for (const name of await readdir(cacheRoot)) {
    const { mtimeMs } = await stat(join(cacheRoot, name));
    if (Date.now() - mtimeMs > UNUSED_FOR_MS) await removeFolder(join(cacheRoot, name));
  }
}

/** Fills a new folder with the settings that belong in HOME, and with links into the cache. */
export async function furnishHome(folder: string, settings: Record<string, string>): Promise<void> {
  const make = async (path: string, write: (file: string) => Promise<void>): Promise<void> => {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await write(join(folder, path));
  };
  // pnpm would move a store that is on another mount than the project into the project.
  const pnpm = `${settings['.config/pnpm/rc'] ?? ''}store-dir=~/${CACHE_IN_HOME}/pnpm\n`;
  const files = Object.entries({ ...settings, '.config/pnpm/rc': pnpm }).filter(([path]) => !isAbsolute(path));
  await Promise.all([
    ...files.map(([path, text]) => make(path, (file) => writeFile(file, text))),
    ...[...CACHED_FOLDERS, ...CACHED_FILES].map((path) =>
      make(path, (link) => symlink(relative(dirname(link), join(folder, CACHE_IN_HOME, flatName(path))), link)),
    ),
  ]);
}

export function homeVariables(home: string, cache: string): Record<string, string> {
  return {
    HOME: home,
    XDG_CACHE_HOME: cache,
    pnpm_config_store_dir: join(cache, 'pnpm'),
    // A hard link cannot lead from the cache into the workspace, and uv would warn about that.
    UV_LINK_MODE: 'copy',
  };
}

/** The worker makes these entries, and must not follow a link that a command put in the cache. */
function flatName(path: string): string {
  return path.replace(/^\./, '').replaceAll('/', '-');
}
