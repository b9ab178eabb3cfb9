// Fresh checkouts of a commit, in a folder of the worker's own.
import { copyFile, lstat, mkdir, readlink, rm, symlink, writeFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { CHECKOUT_TIMEOUT_MS } from '../../core/task/commit.ts';
import { git, splitAtNul } from './git.ts';
import { removeAbandonedCheckouts, withScratchFolder } from './scratch-folders.ts';
import { isWithin, locate } from './workspace.ts';

const NO_SETTINGS = { GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1', GIT_ATTR_NOSYSTEM: '1' };
const MODES = { link: '120000', submodule: '160000' };

/** The path of a checkout that `withCheckouts` made, and the name of its round's folder. */
const CHECKOUT_PATH = /^.*\/countersign-checkouts-\w+\/([\w-]+)\/\d+\/[^/]+/;

export interface Checkouts {
  /** Returns the top level of a new checkout. */
  add(commit: string, options?: Pick<Checkout, 'linksToOrigin'>): Promise<string>;
  /** Returns a new folder with nothing in it. */
  addEmpty(): Promise<string>;
}

/** A folder that `withCheckouts` has made and not yet removed. */
export interface Checkout {
  top: string;
  /** The user's own folder that it was made from, if need be through other checkouts. */
  origin: string;
  /** A scratch folder that is removed with the checkout. */
  scratch: string;
  /** The checkout has a repository, which borrows the origin's objects. */
  isClone?: boolean;
  /** The checkout borrows the origin's installed packages. */
  linksToOrigin?: boolean;
}

const liveCheckouts = new Set<Checkout>();

export function checkoutHolding(path: string): Checkout | undefined {
  return [...liveCheckouts].find(({ top }) => isWithin(top, path));
}

/** Runs `work`, and then removes the checkouts that it made of the repository at `top`. */
export async function withCheckouts<Result>(
  top: string,
  work: (checkouts: Checkouts) => Promise<Result>,
): Promise<Result> {
  await removeAbandonedCheckouts();
  const origin = checkoutHolding(top)?.origin ?? top;
  const made: Checkout[] = [];
  return withScratchFolder(async (own) => {
    async function addFolder(kind: Partial<Checkout>): Promise<string> {
      const place = join(own, `${made.length + 1}`);
      // Some tools take the project's name from its folder.
      const checkout = { ...kind, top: join(place, basename(top)), origin, scratch: `${place}.scratch` };
      made.push(checkout);
      liveCheckouts.add(checkout);
      await mkdir(checkout.top, { recursive: true });
      await mkdir(checkout.scratch);
      return checkout.top;
    }
    try {
      return await work({
        addEmpty: () => addFolder({}),
        add: async (commit, options) => checkOut(top, commit, await addFolder({ ...options, isClone: true })),
      });
    } finally {
      for (const checkout of made) liveCheckouts.delete(checkout);
    }
  });
}

/** The paths of a commit's symbolic links or submodules. */
export async function listEntries(top: string, commit: string, kind: keyof typeof MODES): Promise<string[]> {
  const entries = splitAtNul(await git(top, ['ls-tree', '-r', '-z', '--full-tree', commit]));
  return entries.flatMap((entry) => (entry.startsWith(MODES[kind]) ? entry.slice(entry.indexOf('\t') + 1) : []));
}

/** Copies files over a checkout. A link that is in the way is replaced, since it could lead the copy anywhere. */
export async function copyOver(from: string, to: string, paths: string[]): Promise<void> {
  for (const path of paths) {
    let folder = to;
    for (const name of dirname(path).split('/')) {
      folder = join(folder, name);
      if ((await lstat(folder).catch(() => null))?.isDirectory()) continue;
      await rm(folder, { force: true });
      await mkdir(folder);
    }
    const [source, target] = [join(from, path), join(to, path)];
    await rm(target, { recursive: true, force: true });
    if ((await lstat(source)).isSymbolicLink()) await symlink(await readlink(source), target);
    else await copyFile(source, target);
  }
}

/** Like `copyOver`, but a path that is no file in `from` is removed from `to`. */
export async function layOver(from: string, to: string, paths: string[]): Promise<void> {
  const present: string[] = [];
  for (const path of paths) {
    const stats = await lstat(join(from, path)).catch(() => null);
    if (stats && !stats.isDirectory()) {
      present.push(path);
      continue;
    }
    const folder = await locate(to, dirname(path));
    if (typeof folder === 'string') await rm(join(folder, basename(path)), { recursive: true, force: true });
  }
  await copyOver(from, to, present);
}

/** Removes from `text` the path of the checkout that holds `folder`, which differs in every round. */
export function withoutCheckoutPath(text: string, folder: string): string {
  const [top, round] = CHECKOUT_PATH.exec(folder) ?? [];
  if (!top || !round || !text.includes(round)) return text;
  // A tool may have escaped the path, or replaced its slashes.
  const escaped = new RegExp(`${round}(?:%2F|.)\\d+`, 'g');
  return text.replaceAll(`${top}/`, '').replaceAll(top, '.').replace(escaped, 'checkout');
}

/** A new repository that borrows the objects and tags of the one at `top`, and none of its settings or hooks. */
async function checkOut(top: string, commit: string, folder: string): Promise<string> {
  const [common = '', format] = (await git(top, ['rev-parse', '--git-common-dir', '--show-object-format'])).split('\n');
  const options = { env: NO_SETTINGS, config: { 'core.attributesFile': '/dev/null' }, timeoutMs: CHECKOUT_TIMEOUT_MS };
  await git(folder, ['init', '--quiet', '--template=', `--object-format=${format}`], options);
  await writeFile(join(folder, '.git/objects/info/alternates'), `${resolve(top, common, 'objects')}\n`);
  await copyFile(resolve(top, common, 'shallow'), join(folder, '.git/shallow')).catch((error) => {
    if (error.code !== 'ENOENT') throw error;
  });
  // Builds take their version from tags.
  const tags = await git(top, ['for-each-ref', '--format=%(objectname) %(refname)', 'refs/tags']);
  if (tags) await writeFile(join(folder, '.git/packed-refs'), `${tags}\n`);
  await git(folder, ['checkout', '--quiet', '--detach', commit], options);
  // Git reports a file whose content is missing, as in a partial clone, and can still exit with 0.
  const [missing] = splitAtNul(await git(folder, ['ls-files', '-z', '--deleted'], options));
  if (missing) throw new Error(`the repository lacks the content of ${missing} at ${commit}`);
  return folder;
}
