import { lstat } from 'node:fs/promises';
import { join, parse, relative } from 'node:path';
import { z } from 'zod';
import { relativePath } from '../../core/contract/values.ts';
import type { Uncommitted } from '../../core/task/commit.ts';
import type { Finding } from '../../core/task/criteria.ts';
import { count, listSome } from '../../core/text.ts';
import type { Before, CheckContext, CheckResult, FieldsOf } from '../define.ts';
import { defineCriterion, NO_BASELINE, passIf } from '../define.ts';
import { changesInWorkTree, fingerprintsOf, unchangedSince } from '../workspace/changes.ts';
import { pathMatcher } from '../workspace/files.ts';
import { findRepository, git, resolveRevision } from '../workspace/git.ts';

const MAX_UNCOMMITTED = 20_000;

/** The work tree at the first claim. There is none under `commit: true`, where two commits are compared. */
interface Snapshot {
  base: string;
  uncommitted: Uncommitted;
  /** The files that the task's own commands wrote. */
  byCommands: string[];
}

const globs = z.array(relativePath, 'needs a list of paths or globs');
const fields = {
  only: globs.optional(),
  must: globs.min(1, 'needs a path or glob').optional(),
  max_deleted: z.int().min(0).optional(),
};
type Fields = FieldsOf<typeof fields>;

export const filesChanged = defineCriterion({
  type: 'files_changed',
  fields,
  refine({ only, must, max_deleted }, context) {
    if (!only && !must && max_deleted === undefined) context.addIssue('needs only, must or max_deleted');
    if (must?.some((glob) => glob.startsWith('!'))) {
      context.addIssue({ code: 'custom', path: ['must'], message: 'takes no "!": each glob has to match a file' });
    }
  },
  expects: ({ only, must, max_deleted }) =>
    [
      must && `a change in each of ${must.join(', ')}`,
      only && `no change ${describeOnly(only)}`,
      max_deleted !== undefined && `at most ${count(max_deleted, 'file')} deleted`,
    ]
      .filter(Boolean)
      .join(', and '),
  placeholders: { only: 'glob', must: 'glob' },
  defaultTimeout: '2m',
  traits: () => ({ needs_workspace: true, baseline: [], is_guard: true }),
  check,
  targets: ({ must = [] }) => ({ files: must.map((pattern) => ({ pattern, isGlob: true, mustDiffer: true })) }),
});

async function check(
  criterion: Fields,
  context: CheckContext,
  before: Before<Snapshot>,
): Promise<CheckResult<Snapshot>> {
  const { commit, signal, beganAt = Date.now() } = context;
  const folder = await context.workspace();
  if (typeof folder !== 'string') return before ? folder : { ...folder, status: 'error' };
  if (commit) return checkChanges(criterion, folder, commit.changed);
  const { top } = (await findRepository(folder)) ?? {};
  if (!top) return { status: 'error', observed: 'the workspace is in no git repository, or git ignores it' };
  if (before === null) return NO_BASELINE;

  // Before the first commit, every file differs from the empty tree.
  const base =
    before?.base ??
    (await resolveRevision(top, 'HEAD', 'commit')) ??
    (await git(top, ['hash-object', '-t', 'tree', '--stdin']));
  const differing = (await changesInWorkTree(top, base)).map(({ path }) => path);
  if (before) {
    // A file that was uncommitted at the claim has changed even if it now equals the base commit's.
    const paths = new Set([...differing, ...before.uncommitted.map(([path]) => path)]);
    for (const path of [...(await unchangedSince(top, before.uncommitted, signal)), ...before.byCommands])
      paths.delete(path);
    const isReport = pathMatcher(context.reports);
    return checkChanges(
      criterion,
      folder,
      [...paths].map((path) => relative(folder, join(top, path))).filter((path) => !isReport(path)),
    );
  }

  if (differing.length > MAX_UNCOMMITTED) {
    return { status: 'error', observed: `over ${MAX_UNCOMMITTED} files are uncommitted; commit or ignore them` };
  }
  const times = await Promise.all(differing.map((path) => lstat(join(top, path)).catch(() => null)));
  const byCommands = differing.filter((_, index) => (times[index]?.ctimeMs ?? 0) > beganAt);
  return {
    ...(await checkChanges(criterion, folder, [])),
    snapshot: { base, uncommitted: await fingerprintsOf(top, differing, signal), byCommands },
    warning:
      byCommands.length > 0
        ? `the task's commands write ${listSome(byCommands)}, so no change there counts`
        : undefined,
  };
}

function describeOnly(only: string[]): string {
  const [first, ...rest] = only;
  const isDenyList = first === '**' && rest.length > 0 && rest.every((glob) => glob.startsWith('!'));
  if (isDenyList) return `in ${rest.map((glob) => glob.slice(1)).join(', ')}, or outside the workspace`;
  return first ? `outside ${only.join(', ')}` : 'of any file';
}

/** A file has moved, and is not deleted, if another changed file has its name, with any extension. */
async function findDeleted(folder: string, changed: string[]): Promise<string[]> {
  const stats = await Promise.all(changed.map((path) => lstat(join(folder, path)).catch(() => null)));
  const exists = (index: number): boolean => stats[index]?.isDirectory() === false;
  const namesakes = new Map<string, number>();
  for (const { name } of changed.filter((_, index) => exists(index)).map((path) => parse(path))) {
    namesakes.set(name, (namesakes.get(name) ?? 0) + 1);
  }
  return changed.filter((path, index) => {
    if (exists(index)) return false;
    const { name } = parse(path);
    const left = namesakes.get(name) ?? 0;
    namesakes.set(name, left - 1);
    return left <= 0;
  });
}

async function checkChanges(
  { only, must = [], max_deleted }: Fields,
  folder: string,
  changed: string[],
): Promise<Finding> {
  const deleted = max_deleted === undefined ? [] : await findDeleted(folder, changed);
  const isAllowed = only && pathMatcher(only);
  const stray = isAllowed ? changed.filter((path) => !isAllowed(path)) : [];
  const untouched = must.filter((glob) => !changed.some(pathMatcher([glob])));
  const faults = [
    stray.length > 0 && `${count(stray.length, 'other file')} changed (${listSome(stray, 5)}); undo that`,
    untouched.length > 0 && `nothing changed in ${listSome(untouched, 5)}`,
    deleted.length > (max_deleted ?? 0) &&
      `${count(deleted.length, 'file')} deleted (${listSome(deleted, 5)}); restore those that the task does not ask you to delete`,
  ].filter(Boolean);
  return passIf(faults.length === 0, faults.join('; ') || `${count(changed.length, 'file')} changed`);
}
