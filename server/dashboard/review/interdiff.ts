// What differs between the patches of two attempts, as a patch from the one to the other.
import { formatPatch, parsePatch, type StructuredPatchHunk, structuredPatch } from 'diff';
import type { Patch, PatchedFile } from '../../../core/contract/evidence.ts';

/** Comparing takes memory for each line of a file, and quadratic time in the lines that differ. */
const [MAX_LINES, MAX_DIFFERING_LINES] = [200_000, 1000];

export interface Interdiff {
  patch: Patch;
  /** The paths of the files that may differ, and cannot be compared line by line. */
  notCompared: string[];
}

export function interdiff(earlier: Patch, later: Patch): Interdiff {
  const byPath = ({ files }: Patch) => new Map(files.map((file) => [file.path, file]));
  const [before, after] = [byPath(earlier), byPath(later)];
  const files: PatchedFile[] = [];
  const notCompared: string[] = [];
  for (const [path, file] of [...new Map([...before, ...after])].sort(([a], [b]) => (a < b ? -1 : 1))) {
    const [from, to] = [before.get(path), after.get(path)];
    // A diff names the ids of both versions, so equal diffs mean equal files, even if they are cut.
    if (from?.diff && from.diff === to?.diff) continue;
    const mayBeLeftOut = (!from && earlier.not_kept > 0) || (!to && later.not_kept > 0);
    const compared = mayBeLeftOut ? undefined : compare(file, from, to);
    if (compared) files.push(compared);
    else notCompared.push(path);
  }
  const commits = later.commits.filter(({ id }) => !earlier.commits.some((commit) => commit.id === id));
  return { patch: { ...later, base: earlier.head, commits, commits_not_kept: 0, files, not_kept: 0 }, notCompared };
}

/** An attempt that lacks the file has left it as it was at the base. */
function compare(file: PatchedFile, from?: PatchedFile, to?: PatchedFile): PatchedFile | undefined {
  if (!from) return to;
  const given = to ? [from, to] : [from];
  const bases = new Set(given.map(({ diff }) => /^index (\w+)/m.exec(diff ?? '')?.[1]));
  if (bases.size > 1 || given.some(({ diff, cut }) => !diff || cut)) return undefined;
  // Lines alone would not show that a name or a mode differs.
  if (headerOf(from) !== headerOf(to)) return undefined;

  const [first, second] = [hunksOf(from), hunksOf(to)];
  const base = baseOf([...first, ...second]);
  const options = { context: 3, maxEditLength: MAX_DIFFERING_LINES };
  const found = base && structuredPatch('a', 'b', applied(base, first), applied(base, second), '', '', options);
  if (!found?.hunks.length) return undefined;
  const lines = found.hunks.flatMap((hunk) => hunk.lines);
  const counted = (sign: string): number => lines.filter((line) => line.startsWith(sign)).length;
  const [existed, exists] = [from.change !== 'deleted', to ? to.change !== 'deleted' : from.change !== 'added'];
  return {
    ...file,
    renamed_from: undefined,
    change: existed && exists ? 'modified' : exists ? 'added' : 'deleted',
    added: counted('+'),
    removed: counted('-'),
    diff: formatPatch({ ...found, isGit: true, oldFileName: 'a/file', newFileName: 'b/file' }),
  };
}

function headerOf(file: PatchedFile | undefined): string {
  return file?.diff?.match(/^(new mode \d+|new file mode (?!100644)\d+|rename from .*)/gm)?.join() ?? '';
}

function hunksOf(file: PatchedFile | undefined): StructuredPatchHunk[] {
  return file?.diff ? parsePatch(file.diff).flatMap(({ hunks }) => hunks) : [];
}

/** One side of a hunk. Each line has its line end, if it had one. */
function sideOf({ lines }: StructuredPatchHunk, sign: '+' | '-'): string[] {
  return lines.flatMap((line, index) =>
    line.startsWith(sign) || line.startsWith(' ')
      ? line.slice(1) + (lines[index + 1]?.startsWith('\\') ? '' : '\n')
      : [],
  );
}

/** The file at the base, as far as the hunks show it. Any other line is the same in both attempts, so a filler will do. */
function baseOf(hunks: StructuredPatchHunk[]): string[] | undefined {
  const length = hunks.reduce((most, { oldStart, oldLines }) => Math.max(most, oldStart + oldLines - 1), 0);
  if (length > MAX_LINES) return undefined;
  const base = Array.from({ length }, () => '⋯\n');
  for (const hunk of hunks) {
    for (const [index, line] of sideOf(hunk, '-').entries()) base[hunk.oldStart - 1 + index] = line;
  }
  return base;
}

function applied(base: string[], hunks: StructuredPatchHunk[]): string {
  let [text, next] = ['', 0];
  for (const hunk of hunks) {
    text += [...base.slice(next, hunk.oldStart - 1), ...sideOf(hunk, '+')].join('');
    next = hunk.oldStart - 1 + hunk.oldLines;
  }
  return text + base.slice(next).join('');
}
