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
  ask,
  type Before,
  type CheckContext,
  type CheckResult,
  defineCriterion,
  isFinding,
  passIf,
} from '../define.ts';
import { watchFor } from '../text/streamed-text.ts';
import { digestOf, matchGlobs, withFile } from '../workspace/files.ts';
import { LEADS_OUT } from '../workspace/workspace.ts';
import { about, type BaselinePeriod, isWrittenByCommands, periodOf, unlessLeftOver } from './authorship.ts';

const COARSEST_TIME_MS = 2000;
const FAILURES_SHOWN = 3;
/** How much of a glob's matches the first claim reads. */
const [MATCHES_READ, BYTES_READ] = [1000, 256 * 1024 * 1024];

/** A file at the first claim. Empty if there was none. */
interface Version {
  modified?: number;
  digest?: string;
  /** The task's own commands created the file. */
  isBuilt?: boolean;
}

interface FileSnapshot extends Version, BaselinePeriod {
  /** A glob or the result names the file, so only `matches` has versions. */
  timeOnly?: true;
  matches?: [path: string, version: Version][];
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
  const folder = await context.workspace();
  if (typeof folder !== 'string' && folder.status === 'error') return folder;
  const checkFile = async (name: string): Promise<Finding> => {
    const finding = await withFile(folder, name, async (file, stats): Promise<Finding> => {
      // First, since a search that ends early closes the file.
      const digest = fresh && before ? await digestOf(file, context.signal) : undefined;
      const content = await checkContent(file, stats, criterion, context.signal);
      if (!fresh) return unlessLeftOver(content, name, stats, before, context);
      if (content.status !== 'pass') return content;
      if (!before) return passIf(isWrittenByCommands(stats, context), 'nothing but the commands has written it yet');
      return checkFreshness({ name, digest, stats }, before, context);
    });
    // The names of files outside the workspace are not for the task's readers.
    return finding.observed === LEADS_OUT ? finding : about([name], finding);
  };
  const finding =
    path !== undefined
      ? await checkFile(path)
      : typeof folder === 'string'
        ? await checkMatches(folder, glob, checkFile, context.signal)
        : folder;
  if (!fresh) return { ...finding, ...(context.hasCommands && { snapshot: periodOf(context) }) };
  if (before !== undefined) return finding;
  // A match that cannot be read need not keep the work from starting.
  const status = finding.status === 'error' ? 'fail' : finding.status;
  return { ...finding, status, snapshot: await takeSnapshot(criterion, folder, context) };
}

async function takeSnapshot(criterion: Fields, folder: string | Finding, context: CheckContext): Promise<FileSnapshot> {
  const { path, glob } = criterion;
  const { signal, beganAt = Date.now() } = context;
  let budget = path === undefined ? BYTES_READ : Number.POSITIVE_INFINITY;
  async function versionOf(name: string): Promise<Version> {
    const version = await withFile(folder, name, async (file, { size, mtimeMs, birthtimeMs }): Promise<Version> => {
      if (size > budget) return {};
      budget -= size;
      return { modified: mtimeMs, digest: await digestOf(file, signal), isBuilt: birthtimeMs > beganAt };
    });
    return isFinding(version) ? {} : version;
  }
  const period = periodOf(context);
  if (path !== undefined && isKnownAtClaim(criterion)) return { ...period, ...(await versionOf(path)) };
  const names = glob && typeof folder === 'string' ? await newestFirst(folder, glob, { signal }) : [];
  const matches: FileSnapshot['matches'] = [];
  for (const name of names.slice(0, MATCHES_READ)) matches.push([name, await versionOf(name).catch(() => ({}))]);
  return { ...period, timeOnly: true, matches };
}

/** Dated and numbered names sort by age, so the file that was just written usually comes first. */
async function newestFirst(folder: string, glob: string, options: Parameters<typeof matchGlobs>[2]): Promise<string[]> {
  return (await matchGlobs(folder, [glob], options)).sort().reverse();
}

/** Passes if any one match does. */
async function checkMatches(
  folder: string,
  glob: string,
  checkFile: (path: string) => Promise<Finding>,
  signal: AbortSignal,
): Promise<Finding> {
  const unreadable: string[] = [];
  const failures: Finding[] = [];
  let question: Finding | undefined;
  for (const path of await newestFirst(folder, glob, { signal, onUnreadable: (what) => unreadable.push(what) })) {
    signal.throwIfAborted();
    const found = await checkFile(path).catch((error): Finding => {
      if (error?.code !== 'EACCES') throw error;
      return { status: 'error', observed: messageOf(error) };
    });
    const named =
      found.observed === LEADS_OUT ? found : { ...found, observed: `${excerpt(path, 200)}: ${found.observed}` };
    if (found.status === 'pass') return named;
    if (found.question) question ??= named;
    // Node puts U+FFFD in the place of bytes that are not UTF-8, and can then not open the file.
    else if (found.status === 'error' || path.includes('\uFFFD')) unreadable.push(path);
    else failures.push(named);
  }
  if (question) return question;
  if (unreadable.length > 0) {
    return { status: 'error', observed: `no other file will do, and the worker cannot read ${listSome(unreadable)}` };
  }
  const lines = failures.slice(0, FAILURES_SHOWN).map(({ observed }) => observed);
  if (failures.length > FAILURES_SHOWN) lines.push(`and ${failures.length - FAILURES_SHOWN} more`);
  const places = failures.flatMap(({ evidence }) => evidence?.places ?? []);
  return { ...passIf(false, lines.join('\n') || 'no file matches'), evidence: { places } };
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

function checkFreshness(
  { name, digest, stats }: { name: string; digest: string | undefined; stats: Stats },
  before: FileSnapshot,
  context: CheckContext,
): Finding {
  const { commit } = context;
  if (commit?.changed.includes(normalize(name))) return passIf(true, 'changed since the base commit');
  const { at, timeOnly, matches = [] } = before;
  const old: Version = timeOnly ? (matches.find(([path]) => path === name)?.[1] ?? {}) : before;
  const isSame = old.digest === digest;
  const isUnknown = timeOnly && old.digest === undefined;
  const size = count(stats.size, 'byte');
  // Every file of a checkout has just been written, so its times tell only what the commands did.
  if (commit) {
    const isKept = isUnknown ? stats.birthtimeMs <= (context.beganAt ?? 0) : isSame && !old.isBuilt;
    const isNew = isWrittenByCommands(stats, context) && !isKept;
    return passIf(isNew, isNew ? `${size}, written by the commands` : 'as in the base commit; commit a new version');
  }

  const { mtimeMs, ctimeMs, birthtimeMs } = stats;
  // Some file systems and archives store times to the second, or to two seconds.
  const earliest = !isUnknown && !isSame && mtimeMs % 1000 === 0 ? at - COARSEST_TIME_MS : at;
  // An old file may be dated in the future, but no program can set its ctime.
  const isUntouched = isUnknown ? ctimeMs < at : isSame && mtimeMs === old.modified;
  // The second condition catches an old file that has been moved into place.
  if (isUntouched || mtimeMs < earliest) {
    const observed = `${size}, last written at ${timestamp(mtimeMs)}, and not since the first claim; write it anew`;
    return unlessLeftOver(passIf(false, observed), name, stats, before, context);
  }
  const question = `Was ${excerpt(name, 200)} really made anew, and not only saved again?`;
  if (isSame && !old.isBuilt)
    return ask(question, `${size}, with a new date and the same content as at the first claim`);
  // Where the file system keeps no time of creation, Node gives 0.
  if (isUnknown && birthtimeMs > 0 && birthtimeMs < at) {
    return ask(question, `${size}, with a new date; it is older than the first claim, which did not read it`);
  }
  return passIf(true, `${size}, written since the first claim`);
}

async function hasText(file: FileHandle, text: string, signal: AbortSignal): Promise<boolean> {
  const containsText = watchFor(text);
  for await (const piece of file.createReadStream({ encoding: 'utf8', start: 0, autoClose: false })) {
    signal.throwIfAborted();
    if (containsText(piece)) return true;
  }
  return false;
}
