import { createHash } from 'node:crypto';
import { lstat, readlink, stat } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { escape as literally } from 'glob';
import pMap from 'p-map';
import { z } from 'zod';
import { relativePath } from '../../core/contract/values.ts';
import type { Finding } from '../../core/task/criteria.ts';
import { count, listSome } from '../../core/text.ts';
import type { FieldsOf } from '../define.ts';
import {
  type Before,
  type CheckContext,
  type CheckResult,
  defineCriterion,
  isFinding,
  NO_BASELINE,
  passIf,
} from '../define.ts';
import { digestOf, findFiles, pathMatcher, withFile } from '../workspace/files.ts';
import { hasCommittedFiles, worktreesOf } from '../workspace/git.ts';
import { LEADS_OUT, locate } from '../workspace/workspace.ts';

const MAX_FILES = 20_000;
const CONCURRENT_FILES = 16;

/** `byCommands`: the task's own commands wrote the file at the baseline. Version 0.2.0 did not record that. */
type Listing = [path: string, fingerprint: string, byCommands?: boolean][];

interface SeenFile {
  path: string;
  fingerprint: string;
  /** The ctime: when the file was last written, renamed or given another mode. No program can set this time. */
  changedAt: number;
}

interface Matches {
  all: string[];
  byPattern: Map<string, string[]>;
}

const fields = {
  paths: z
    .array(relativePath, 'needs a list of paths or globs')
    .refine((globs) => globs.some((glob) => !glob.startsWith('!')), 'needs at least one path or glob to watch'),
  allow_added: z.boolean().optional(),
};
type Fields = FieldsOf<typeof fields>;

export const filesUnchanged = defineCriterion({
  type: 'files_unchanged',
  fields,
  expects: ({ paths, allow_added }) =>
    `nothing edited${allow_added ? '' : ', added'} or removed in ${paths.join(', ')}`,
  placeholders: { paths: 'glob' },
  traits: () => ({ needs_workspace: true, baseline: ['paths'], is_guard: true }),
  check,
  targets: ({ paths }) => ({ guardedFiles: paths }),
});

async function check(criterion: Fields, context: CheckContext, before: Before<Listing>): Promise<CheckResult<Listing>> {
  const folder = await context.workspace();
  if (typeof folder !== 'string') {
    if (before !== undefined) return folder;
    return { status: 'error', observed: `${folder.observed}, so nothing would be guarded` };
  }
  // 0.2.0 took a baseline even where there was no workspace.
  if (before === null) return NO_BASELINE;

  const matches = await findMatches(folder, criterion.paths, before ?? [], context);
  if (isFinding(matches)) return matches;
  return before ? compare(folder, matches.all, before, criterion, context) : takeBaseline(folder, matches, context);
}

async function takeBaseline(
  folder: string,
  { all, byPattern }: Matches,
  { signal, beganAt = Date.now() }: CheckContext,
): Promise<CheckResult<Listing>> {
  if (all.length > MAX_FILES) {
    return { status: 'error', observed: `${all.length} files match, and at most ${MAX_FILES} can be watched` };
  }
  if (all.length === 0) {
    return { status: 'error', observed: 'no file in the workspace matches, so nothing would be guarded' };
  }
  const seen = await readAll(folder, all, signal);
  if (isFinding(seen)) return seen;

  const outside = new Set(linksOut(seen));
  const patternsWith = (holds: (paths: string[]) => boolean): string =>
    listSome(
      [...byPattern].flatMap(([pattern, paths]) => (holds(paths) ? pattern : [])),
      5,
    );
  const unseen = patternsWith((paths) => paths.length > 0 && paths.every((path) => outside.has(path)));
  if (unseen) {
    return { status: 'error', observed: `${unseen} leads out of the workspace, where no file can be guarded` };
  }
  const unmatched = patternsWith((paths) => paths.length === 0);
  const warnings = [unmatched && `no file matches ${unmatched}`, unwatchedRemark(seen)].filter(Boolean);
  return {
    ...passIf(true, count(all.length, 'file')),
    snapshot: seen.map(({ path, fingerprint, changedAt }) => [path, fingerprint, changedAt > beganAt]),
    warning: warnings.join('; ') || undefined,
  };
}

async function compare(
  folder: string,
  found: string[],
  before: Listing,
  { paths, allow_added }: Fields,
  { signal, earlierStamp, commit, reports }: CheckContext,
): Promise<CheckResult<Listing>> {
  const isAfterCommands = earlierStamp !== null;
  const known = new Map(before.map(([path, fingerprint, byCommands]) => [path, { fingerprint, byCommands }]));
  // A fresh checkout lacks what the commands write, so for those files only the commit tells whether they were edited.
  const isLeftOut = (path: string): boolean => Boolean((isAfterCommands || commit) && known.get(path)?.byCommands);
  const watched = new Set([...known.keys()].filter((path) => !isLeftOut(path)));
  const seen = await readAll(
    folder,
    found.filter((path) => watched.has(path)),
    signal,
  );
  if (isFinding(seen)) return seen;

  const present = new Set(found);
  // A committed file in a folder such as node_modules is not listed, and could replace a package that the tests load.
  const isGuarded = pathMatcher([...paths, ...reports.map((report) => `!${report}`)]);
  const unlisted = commit?.changed.filter((path) => isGuarded(path) && !known.has(path) && !present.has(path)) ?? [];
  const changes = Object.entries({
    edited: seen
      .filter(({ path, fingerprint }) => fingerprint !== known.get(path)?.fingerprint)
      .map(({ path }) => path)
      .concat(commit?.changed.filter(isLeftOut) ?? []),
    changed: unlisted,
    removed: [...watched].filter((path) => !present.has(path)),
    added: allow_added ? [] : found.filter((path) => !known.has(path)),
  }).flatMap(([change, changed]) => (changed.length > 0 ? `${change} ${listSome(changed, 5)}` : []));
  if (changes.length > 0 && before[0]?.length === 2) {
    const cause = 'the baseline is from version 0.2.0, which recorded too little to tell whether that is allowed';
    const observed = `${changes.join('; ')}, and ${cause}; an operator has to approve with an override or reject`;
    return { status: 'error', observed, lasting: true };
  }
  if (changes.length > 0) {
    const advice = isAfterCommands
      ? ' while the commands ran; undo that and keep them from doing it, or ask an operator to leave it out with !path'
      : '; undo that';
    return passIf(false, changes.join('; ') + advice);
  }

  // A file can be swapped during the tests and then restored. Its content is then the same, but its ctime is not.
  const untouched = seen.filter(({ path }) => known.get(path)?.byCommands === false);
  const stamp = createHash('sha256')
    .update(String(untouched.map(({ changedAt }) => changedAt)))
    .digest('base64url');
  if (isAfterCommands && stamp !== earlierStamp) {
    const latest = untouched.reduce((a, b) => (b.changedAt > a.changedAt ? b : a));
    const observed = `${latest.path} was written while the commands ran, so they may have seen other content. If they write it themselves, leave it out with !path`;
    return { status: 'error', observed };
  }
  const observed = [`${count(known.size, 'file')} as before`, unwatchedRemark(seen)].filter(Boolean).join('; ');
  return { ...passIf(true, observed), stamp };
}

async function findMatches(
  folder: string,
  paths: string[],
  before: Listing,
  { reports, signal }: CheckContext,
): Promise<Matches | Finding> {
  const leftOut = [...paths.filter((path) => path.startsWith('!')), ...reports.map((report) => `!${report}`)];
  const unreadable = new Set<string>();
  const find = (pattern: string): Promise<string[]> =>
    findFiles(folder, [pattern, ...leftOut], signal, (path) => unreadable.add(path));

  /** A glob does not follow links to folders. This follows those whose target is in the workspace. */
  async function throughLinks(pattern: string, entered: string[]): Promise<string[]> {
    const found = await find(pattern);
    const behind = async (path: string): Promise<string[]> => {
      const isFolder = (await stat(join(folder, path)).catch(() => null))?.isDirectory();
      const real = isFolder && (await locate(folder, path));
      const isNew = typeof real === 'string' && !entered.includes(real);
      return isNew ? throughLinks(`${literally(path)}/*`, [...entered, real]) : [];
    };
    return found.concat((await pMap(found, behind, { concurrency: CONCURRENT_FILES })).flat());
  }

  const known = new Set(before.map(([path]) => path));
  const isUnrelated = await unrelatedFileMatcher(folder);
  const byPattern = new Map<string, string[]>();
  for (const pattern of paths.filter((path) => !path.startsWith('!'))) {
    const found = await throughLinks(pattern, []);
    const namesNoFolder = /^(\.\/)?(\*|\.?$)/.test(pattern);
    byPattern.set(pattern, namesNoFolder ? found.filter((path) => known.has(path) || !isUnrelated(path)) : found);
  }
  if (unreadable.size > 0) return cannotRead([...unreadable]);
  return { all: [...new Set([...byPattern.values()].flat())].sort(), byPattern };
}

/** Matches files that change for other reasons: installed Python packages, and other agents' nested worktrees. */
async function unrelatedFileMatcher(folder: string): Promise<(path: string) => boolean> {
  const { tops } = await worktreesOf(folder);
  const nested = tops.filter((top) => top.startsWith(`${folder}/`)).map((top) => `${relative(folder, top)}/`);
  // A worktree that replaces a committed folder is still watched, so it cannot hide changes.
  const tracked = await Promise.all(nested.map((top) => hasCommittedFiles(folder, top)));
  const others = nested.filter((_, index) => !tracked[index]);
  return (path) => path.includes('/site-packages/') || others.some((top) => path.startsWith(top));
}

async function readAll(folder: string, paths: string[], signal: AbortSignal): Promise<SeenFile[] | Finding> {
  // Node puts this character in the place of bytes that are not UTF-8, and can then not open the file.
  const misnamed = paths.filter((path) => path.includes('\uFFFD'));
  if (misnamed.length > 0) return cannotRead(misnamed.map((path) => `${path} (its name is not UTF-8)`));
  return pMap(paths, (path) => read(folder, path, signal), { concurrency: CONCURRENT_FILES });
}

/** The fingerprint covers the content and the executable bit. For a link, it also covers the target. */
async function read(folder: string, path: string, signal: AbortSignal): Promise<SeenFile> {
  const entry = await lstat(join(folder, path));
  const target = entry.isSymbolicLink() ? await readlink(join(folder, path)) : '';
  let changedAt = entry.ctimeMs;
  const content = await withFile(folder, path, async (file, { mode, ctimeMs }) => {
    changedAt = Math.max(changedAt, ctimeMs);
    return (await digestOf(file, signal)) + (mode & 0o100 ? '*' : '');
  });
  return { path, fingerprint: (isFinding(content) ? content.observed : content) + target, changedAt };
}

function linksOut(seen: SeenFile[]): string[] {
  return seen.filter(({ fingerprint }) => fingerprint.startsWith(LEADS_OUT)).map(({ path }) => path);
}

function unwatchedRemark(seen: SeenFile[]): string {
  const links = listSome(linksOut(seen));
  return links && `what lies behind ${links} is outside the workspace, and is not guarded`;
}

function cannotRead(what: string[]): Finding {
  const advice = 'make that readable, or leave it out of paths with !pattern';
  return { status: 'error', observed: `the worker cannot read ${listSome(what)}; ${advice}` };
}
