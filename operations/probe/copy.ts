// The throwaway copy of a workspace, in which the probe changes files.
import { isUtf8 } from 'node:buffer';
import { constants, existsSync } from 'node:fs';
import { cp, lstat, mkdir, readdir, readFile, readlink, rename, rm, symlink, writeFile } from 'node:fs/promises';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { withCheckouts } from '../../criteria/workspace/checkouts.ts';
import { isDataFolder } from '../../criteria/workspace/data-folders.ts';
import { findRepository, git, resolveRevision } from '../../criteria/workspace/git.ts';
import { isWithin, realpathIfPresent } from '../../criteria/workspace/workspace.ts';

const [MAX_FILES, MAX_BYTES] = [200_000, 2 * 1024 ** 3];
const MAX_RELOCATED_BYTES = 256 * 1024;
/** File times come from a clock that ticks every few milliseconds, and an edit has to be later than the baseline. */
const CLOCK_TICK_MS = 20;
const COMMITTER = { 'user.name': 'probe', 'user.email': 'probe@example.com', 'commit.gpgsign': 'false' };

/** A path in the workspace, and its new content. Null deletes the file. */
export interface Edit {
  path: string;
  content: string | Buffer | null;
}

export interface Copy {
  /** The workspace in the copy. */
  folder: string;
  /** The commit that was checked out, if there is one. */
  base: string | undefined;
  /** Points the real project's paths in a text at the copy. */
  relocate(text: string): string;
  /** Makes the edits, runs `work` and undoes them. In a copy of a commit, `work` gets a new commit that has them. */
  withEdits<Result>(edits: Edit[], work: (commit: string | undefined) => Promise<Result>): Promise<Result>;
}

interface CopySource {
  /** The real workspace. Undefined if it does not exist yet. */
  folder: string | undefined;
  /** Copy only this revision, and not the files as they are. */
  revision: string | undefined;
  /** Commands need the installed packages. */
  withPackages: boolean;
}

export async function withCopy<Result>(
  { folder, revision, withPackages }: CopySource,
  signal: AbortSignal,
  work: (copy: Copy) => Promise<Result>,
): Promise<Result> {
  const repository = folder ? await findRepository(folder) : null;
  const { top = folder ?? 'workspace', prefix = '' } = repository ?? {};
  const base = (repository && (await resolveRevision(top, revision ?? 'HEAD', 'commit'))) ?? undefined;
  if (revision && !base) throw new Error('"commit: true" needs a git repository that has a commit');

  return withCheckouts(top, async ({ add, addEmpty }) => {
    const root = await (base ? add(base) : addEmpty());
    if (folder && !revision) await copyFiles(top, root, withPackages, signal);
    const [workspace, originals] = [resolve(root, prefix), await addEmpty()];
    await mkdir(workspace, { recursive: true });

    async function withEdits<Inner>(
      edits: Edit[],
      inner: (commit: string | undefined) => Promise<Inner>,
    ): Promise<Inner> {
      const undo: (() => Promise<unknown>)[] = [];
      try {
        await sleep(CLOCK_TICK_MS);
        for (const [index, edit] of edits.entries()) await apply(edit, workspace, join(originals, `${index}`), undo);
        if (!revision || !base) return await inner(undefined);
        undo.push(() => git(root, ['reset', '--quiet', base]));
        await git(root, ['add', '--all', '--force']);
        await git(root, ['commit', '--quiet', '--allow-empty', '--message=A cheat'], { config: COMMITTER });
        return await inner((await resolveRevision(root, 'HEAD', 'commit')) ?? undefined);
      } finally {
        for (const step of undo.reverse()) await step();
      }
    }
    return work({
      folder: workspace,
      base,
      withEdits,
      relocate: (text) => (folder ? relocate(text, top, root) : text),
    });
  });
}

/** Replaces all of `to` but its .git, which is the copy's own, so that no command reaches the real repository. */
async function copyFiles(from: string, to: string, withPackages: boolean, signal: AbortSignal): Promise<void> {
  for (const name of await readdir(to)) if (name !== '.git') await rm(join(to, name), { recursive: true });
  const skipped = withPackages ? ['.git'] : ['.git', 'node_modules'];
  let [files, bytes] = [0, 0];

  async function filter(source: string, target: string): Promise<boolean> {
    signal.throwIfAborted();
    if (skipped.includes(basename(source))) return false;
    const stats = await lstat(source);
    [files, bytes] = [files + 1, bytes + stats.size];
    if (files > MAX_FILES || bytes > MAX_BYTES) throw new Error('the workspace has over 200,000 files or 2 GiB');
    if (stats.isFile() && stats.size < MAX_RELOCATED_BYTES && namesOwnProject(source)) {
      const content = await readFile(source);
      if (!isUtf8(content)) return true;
      await writeFile(target, relocate(content.toString(), from, to), { mode: stats.mode });
      return false;
    }
    if (!stats.isSymbolicLink()) return stats.isFile() || (stats.isDirectory() && !isDataFolder(source));
    // A link within the project must lead to the copy, or a command would write to the real file.
    const linked = resolve(dirname(source), await readlink(source));
    await symlink(isWithin(from, linked) ? relative(dirname(source), linked) || '.' : linked, target);
    return false;
  }
  await cp(from, to, { recursive: true, preserveTimestamps: true, mode: constants.COPYFILE_FICLONE, filter });
}

/** A virtual environment has its project's path in its programs and, for an editable install, among its packages. */
function namesOwnProject(path: string): boolean {
  const isProgram = basename(dirname(path)) === 'bin' && existsSync(join(path, '../../pyvenv.cfg'));
  return isProgram || /\/site-packages\/(__editable__[^/]*\.py|[^/]*\.(pth|egg-link))$/.test(path);
}

function relocate(text: string, from: string, to: string): string {
  return text.split(from).reduce((done, rest) => done + (/^[\w.-]/.test(rest) ? from : to) + rest);
}

/** Moves the old file aside and writes a new one, so that nothing is written through a link. */
async function apply(
  { path, content }: Edit,
  workspace: string,
  aside: string,
  undo: (() => Promise<unknown>)[],
): Promise<void> {
  const target = join(workspace, path);
  let existing = dirname(target);
  while (!existsSync(existing)) existing = dirname(existing);
  if (!isWithin(workspace, (await realpathIfPresent(existing)) ?? '/'))
    throw new Error(`${path} is outside the workspace`);

  const made = await mkdir(dirname(target), { recursive: true });
  if (await lstat(target).catch(() => null)) {
    await rename(target, aside);
    undo.push(() => rename(aside, target));
  }
  undo.push(() => rm(made ?? target, { recursive: true, force: true }));
  if (content !== null) await writeFile(target, content, { flag: 'wx', mode: 0o755 });
}
