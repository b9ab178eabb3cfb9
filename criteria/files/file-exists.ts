import type { Stats } from 'node:fs';
import type { FileHandle } from 'node:fs/promises';
import { normalize } from 'node:path';
import { z } from 'zod';
import { relativePath, searchText } from '../../core/contract/values.ts';
import { messageOf } from '../../core/errors.ts';
import type { Finding } from '../../core/task/criteria.ts';
import { isFromResult, namesIn } from '../../core/task/placeholders.ts';
import { count, excerpt, listSome } from '../../core/text.ts';
import { timestamp } from '../../core/time.ts';
import type { FieldsOf } from '../define.ts';
import {
  type Before,
  type CheckContext,
  type CheckedCommit,
  type CheckResult,
  defineCriterion,
  passIf,
} from '../define.ts';
import { watchFor } from '../text/streamed-text.ts';
import { digestOf, matchGlobs, withFile } from '../workspace/files.ts';
import { LEADS_OUT } from '../workspace/workspace.ts';

const COARSEST_TIME_MS = 2000;
const FAILURES_SHOWN = 3;

/** Both times are by the clock of the machine that has the file. */
interface FileSnapshot {
  at: number;
  modified?: number;
  digest?: string;
  /** No file was read, since a glob or the result was to name it. Only `at` tells whether a file is new. */
  timeOnly?: true;
}

const fields = {
  path: relativePath.optional(),
  glob: relativePath.optional(),
  min_bytes: z.int().min(0).optional(),
  contains: searchText.optional(),
  fresh: z.boolean().optional(),
};
type Fields = FieldsOf<typeof fields>;

export const fileExists = defineCriterion({
  type: 'file_exists',
  fields,
  refine({ path, glob }, context) {
    if (path === undefined && glob === undefined) {
      context.addIssue({ code: 'custom', path: ['path'], message: 'is required, unless there is a glob' });
    }
    if (path !== undefined && glob !== undefined) context.addIssue('takes path or glob, and not both');
  },
  expects({ path, glob, min_bytes = 1, contains, fresh }) {
    const content = contains === undefined ? '' : ` that contains "${contains}"`;
    return `a file ${path ?? `matching ${glob}`} of at least ${count(min_bytes, 'byte')}${content}${fresh ? ', written since the first claim' : ''}`;
  },
  placeholders: { path: 'path', glob: 'glob' },
  traits(criterion) {
    const measured: 'path'[] = isKnownAtClaim(criterion) ? ['path'] : [];
    return { needs_workspace: true, baseline: criterion.fresh ? measured : undefined };
  },
  validate: ({ path }) =>
    path?.includes('*') ? [{ warning: 'path is taken as it is written; for a pattern, use glob' }] : [],
  check,
  targets: ({ path, glob, min_bytes, contains, fresh }) => ({
    files: [{ pattern: path ?? (glob as string), isGlob: path === undefined, minBytes: min_bytes, contains, fresh }],
    stricter: { type: 'file_exists', ...(path === undefined ? { glob } : { path }), fresh: true },
  }),
});

function isKnownAtClaim({ path }: Fields): boolean {
  return path !== undefined && !namesIn(path).some(isFromResult);
}

async function check(
  criterion: Fields,
  context: CheckContext,
  before: Before<FileSnapshot>,
): Promise<CheckResult<FileSnapshot>> {
  const { path, glob = '', fresh } = criterion;
  const now: FileSnapshot = { at: Date.now() };
  const folder = await context.workspace();
  if (fresh && before === undefined && !isKnownAtClaim(criterion)) {
    if (typeof folder !== 'string' && folder.status === 'error') return folder;
    return { ...passIf(false, 'nothing is written yet'), snapshot: { ...now, timeOnly: true } };
  }
  const checkFile = (name: string): Promise<Finding> =>
    withFile(folder, name, async (file, stats): Promise<Finding> => {
      if (fresh && !before?.timeOnly) {
        Object.assign(now, { modified: stats.mtimeMs, digest: await digestOf(file, context.signal) });
      }
      const finding = await checkContent(file, stats, criterion, context.signal);
      if (!fresh || finding.status !== 'pass') return finding;
      return context.commit ? checkCommitted(name, context.commit) : checkAge(stats, now, before ?? now);
    });
  if (path !== undefined) return { ...(await checkFile(path)), snapshot: now };
  return typeof folder === 'string' ? checkMatches(folder, glob, checkFile, context.signal) : folder;
}

/** Passes if any one match does. */
async function checkMatches(
  folder: string,
  glob: string,
  checkFile: (path: string) => Promise<Finding>,
  signal: AbortSignal,
): Promise<Finding> {
  const unreadable: string[] = [];
  const matches = await matchGlobs(folder, [glob], { signal, onUnreadable: (what) => unreadable.push(what) });
  const failures: string[] = [];
  // Dated and numbered names sort by age, so the file that was just written usually comes first.
  for (const path of matches.sort().reverse()) {
    signal.throwIfAborted();
    const { status, observed } = await checkFile(path).catch((error): Finding => {
      if (error?.code !== 'EACCES') throw error;
      return { status: 'error', observed: messageOf(error) };
    });
    if (status === 'pass') return passIf(true, `${excerpt(path, 200)}: ${observed}`);
    // Node puts U+FFFD in the place of bytes that are not UTF-8, and can then not open the file.
    if (status === 'error' || path.includes('\uFFFD')) unreadable.push(path);
    // The names of files outside the workspace are not for the task's readers.
    else failures.push(observed === LEADS_OUT ? observed : `${excerpt(path, 100)}: ${observed}`);
  }
  if (unreadable.length > 0) {
    return { status: 'error', observed: `no other file will do, and the worker cannot read ${listSome(unreadable)}` };
  }
  if (failures.length === 0) return passIf(false, 'no file matches');
  const more = failures.length > FAILURES_SHOWN ? [`and ${failures.length - FAILURES_SHOWN} more`] : [];
  return passIf(false, [...failures.slice(0, FAILURES_SHOWN), ...more].join('; '));
}

async function checkContent(
  file: FileHandle,
  stats: Stats,
  { min_bytes = 1, contains }: Fields,
  signal: AbortSignal,
): Promise<Finding> {
  const size = count(stats.size, 'byte');
  if (stats.size < min_bytes) return passIf(false, size);
  const lacksText = contains !== undefined && !(await hasText(file, contains, signal));
  return passIf(!lacksText, lacksText ? `${size}, without that text` : size);
}

/** Every file of a fresh checkout has just been written. */
function checkCommitted(path: string, { changed }: CheckedCommit): Finding {
  const isChanged = changed.includes(normalize(path));
  return passIf(isChanged, isChanged ? 'changed since the base commit' : 'as in the base commit; commit a new version');
}

function checkAge(stats: Stats, now: FileSnapshot, { at, modified, digest, timeOnly }: FileSnapshot): Finding {
  const { mtimeMs, ctimeMs } = stats;
  const size = count(stats.size, 'byte');
  const isSame = !timeOnly && now.digest === digest;
  // Some file systems and archives store times to the second, or to two seconds.
  const earliest = !timeOnly && !isSame && mtimeMs % 1000 === 0 ? at - COARSEST_TIME_MS : at;
  // An old file may be dated in the future, but no program can set its ctime.
  const isUntouched = timeOnly ? ctimeMs < at : isSame && mtimeMs === modified;
  // The second condition catches an old file that has been moved into place.
  if (isUntouched || mtimeMs < earliest) {
    return passIf(
      false,
      `${size}, last written at ${timestamp(mtimeMs)}, and not since the first claim; write it anew`,
    );
  }
  return passIf(true, `${size}, written since the first claim${isSame ? ', with the same content as before' : ''}`);
}

async function hasText(file: FileHandle, text: string, signal: AbortSignal): Promise<boolean> {
  const containsText = watchFor(text);
  for await (const piece of file.createReadStream({ encoding: 'utf8', start: 0, autoClose: false })) {
    signal.throwIfAborted();
    if (containsText(piece)) return true;
  }
  return false;
}
