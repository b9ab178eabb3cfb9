import { lstat } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { z } from 'zod';
import { relativePath } from '../../core/contract/fields.ts';
import type { Uncommitted } from '../../core/task/commit.ts';
import type { Finding } from '../../core/task/criteria.ts';
import { count, listSome } from '../../core/text.ts';
import type { Before, CheckContext, CheckResult, FieldsOf } from '../define.ts';
import { defineCriterion, NO_BASELINE, passIf } from '../define.ts';
import { pathMatcher } from '../files/files.ts';
import { changesInWorkTree, fingerprintsOf, unchangedSince } from './changes.ts';
import { findRepository, git, resolveRevision } from './git.ts';

const MAX_UNCOMMITTED = 20_000;

/** The work tree at the first claim. Under `commit: true` it is null: the two commits say it all. */
interface Snapshot {
  base: string;
  uncommitted: Uncommitted;
  /** The files that the task's own commands wrote. */
  byCommands: string[];
}

const globs = z.array(relativePath, 'needs a list of paths or globs');
const fields = { only: globs.optional(), must: globs.min(1, 'needs a path or glob').optional() };
type Fields = FieldsOf<typeof fields>;

export const filesChanged = defineCriterion({
  type: 'files_changed',
  fields,
  refine({ only, must }, context) {
    if (!only && !must) context.addIssue('needs only, must or both');
    if (must?.some((glob) => glob.startsWith('!'))) {
      context.addIssue({ code: 'custom', path: ['must'], message: 'takes no "!": each glob has to match a file' });
    }
  },
  expects: ({ only, must }) =>
    [
      must && `a change in each of ${must.join(', ')}`,
      only && `no change ${only.length > 0 ? `outside ${only.join(', ')}` : 'of any file'}`,
    ]
      .filter(Boolean)
      .join(', and '),
  placeholders: { only: 'glob', must: 'glob' },
  defaultTimeout: '2m',
  traits: () => ({ needs_workspace: true, baseline: [], is_guard: true }),
  check,
});

async function check(
  criterion: Fields,
  context: CheckContext,
  before: Before<Snapshot>,
): Promise<CheckResult<Snapshot>> {
  const { commit, signal, beganAt = Date.now() } = context;
  if (commit) return judge(criterion, commit.changed);
  const folder = await context.workspace();
  if (typeof folder !== 'string') return before ? folder : { ...folder, status: 'error' };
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
    return judge(
      criterion,
      [...paths].map((path) => relative(folder, join(top, path))).filter((path) => !isReport(path)),
    );
  }

  if (differing.length > MAX_UNCOMMITTED) {
    return { status: 'error', observed: `over ${MAX_UNCOMMITTED} files are uncommitted; commit or ignore them` };
  }
  const times = await Promise.all(differing.map((path) => lstat(join(top, path)).catch(() => null)));
  const byCommands = differing.filter((_, index) => (times[index]?.ctimeMs ?? 0) > beganAt);
  return {
    ...judge(criterion, []),
    snapshot: { base, uncommitted: await fingerprintsOf(top, differing, signal), byCommands },
    warning:
      byCommands.length > 0
        ? `the task's commands write ${listSome(byCommands)}, so no change there counts`
        : undefined,
  };
}

function judge({ only, must = [] }: Fields, changed: string[]): Finding {
  const isAllowed = only && pathMatcher(only);
  const stray = isAllowed ? changed.filter((path) => !isAllowed(path)) : [];
  const untouched = must.filter((glob) => !changed.some(pathMatcher([glob])));
  const faults = [
    stray.length > 0 && `${count(stray.length, 'other file')} changed (${listSome(stray, 5)}); undo that`,
    untouched.length > 0 && `nothing changed in ${listSome(untouched, 5)}`,
  ].filter(Boolean);
  return passIf(faults.length === 0, faults.join('; ') || `${count(changed.length, 'file')} changed`);
}
