// A patch as a code review shows it: its commits, and its files with those in question first.
import { posix } from 'node:path';
import type { DiffFile, DiffLine } from 'diff2html/lib/types.js';
import { html } from 'hono/html';
import type { Patch, PatchedFile, Place } from '../../../core/contract/evidence.ts';
import type { FileDiff } from '../../../core/contract/git.ts';
import { describeLines, diffstat, shortId } from '../../../core/task/commit-text.ts';
import { count } from '../../../core/text.ts';
import type { Html } from '../layout.ts';
import { itemsIn, pager, windowOf } from '../paging.ts';
import { badge, table } from '../parts.ts';
import { around, diffLines, hasInvisible, linesOf, only, parseDiff, spellOut } from './diff-lines.ts';
import { type Review, reviewPath } from './review.ts';

/** A longer file comes after the short ones, which it would push out of sight. */
const SHORT_FILE_LINES = 50;
const FOLDED_ABOVE_LINES = 400;
const FOLDED_ABOVE_CHARACTERS = 40_000;
/** A file in question opens with only the lines around its places, so that they are in sight. */
const [LINES_AROUND, LINES_NOT_WORTH_FOLDING] = [3, 6];
const LINES_PER_PAGE = 10_000;
const [COMMITS_SHOWN, FILES_WITHOUT_INDEX] = [3, 3];
/** The files beyond this much diff have pages of their own. A line weighs what its markup does. */
const [PAGE_WEIGHT, LINE_WEIGHT] = [1_500_000, 80];

const MODES: Record<string, string> = { 100755: 'executable', 120000: 'symbolic link', 160000: 'submodule' };

interface Entry {
  file: PatchedFile;
  /** From 1, in the order of the patch. */
  number: number;
  places: Place[];
  hasRoom: boolean;
}

interface PatchParts {
  inQuestion: Html | false;
  rest: Html;
}

export function patchParts(review: Review, patch: Patch, heading = 'Patch'): PatchParts {
  const entries = entriesOf(review, patch);
  const [first, others] = [entries.filter(isInQuestion), entries.filter((entry) => !isInQuestion(entry))];
  const sum = (field: 'added' | 'removed'): number => patch.files.reduce((all, file) => all + (file[field] ?? 0), 0);
  const total = patch.files.length + patch.not_kept;
  return {
    inQuestion:
      first.length > 0 &&
      html`<section class="patch" aria-label="Files in question">${first.map((entry) => fileCard(review, patch, entry))}</section>`,
    rest: html`<section class="patch" aria-label="${heading}">
      <h2>${heading} <span class="muted">${diffstat({ ...patch, total, added: sum('added'), removed: sum('removed') })}
        · <code>${shortId(patch.base)}..${shortId(patch.head)}</code>${first.length > 0 && ` · ${count(first.length, 'file')} shown above`}</span>
        ${patch.uncommitted && badge('with the work tree', 'fair')}</h2>
      ${commits(patch)}
      ${entries.length > FILES_WITHOUT_INDEX && indexOf(entries)}
      ${others.map((entry) => fileCard(review, patch, entry))}
      ${patch.not_kept > 0 && cutNotice(`${count(patch.not_kept, 'more file')} changed, beyond what is kept.`, patch)}
    </section>`,
  };
}

/** The file that the address names. Undefined if the patch has no such file. */
export function chosenFile(review: Review, patch: Patch): Html | undefined {
  const entry = entriesOf(review, patch).find(({ number }) => number === review.query.file);
  return entry && html`<section class="patch">${fileCard(review, patch, entry)}</section>`;
}

function isInQuestion({ places }: Entry): boolean {
  return places.length > 0;
}

/** In the order in which they are shown, and get room on the page: in question, short, long, folded. */
function entriesOf({ evidence }: Review, { files, workspace }: Patch): Entry[] {
  const open = evidence.checks.filter(({ status, question }) => status !== 'pass' || question);
  const places = open.flatMap((check) => check.places ?? []);
  const entries = files.map((file, index) => ({
    file,
    number: index + 1,
    places: places.filter(({ path }) => posix.join(workspace, path) === file.path),
    hasRoom: true,
  }));
  let room = PAGE_WEIGHT;
  return entries
    .sort((a, b) => rank(a) - rank(b))
    .map((entry) => {
      const diff = entry.file.diff ?? '';
      const markup = LINE_WEIGHT * changedLines(entry.file);
      const weight = markup + (markup + diff.length > room ? diff : spellOut(diff)).length;
      if (weight > room) return { ...entry, hasRoom: false };
      room -= weight;
      return entry;
    });
}

function rank(entry: Entry): number {
  if (isInQuestion(entry)) return 0;
  if (whyFolded(entry.file)) return 3;
  return changedLines(entry.file) <= SHORT_FILE_LINES ? 1 : 2;
}

function changedLines({ added, removed }: PatchedFile): number {
  return (added ?? 0) + (removed ?? 0);
}

function whyFolded(file: PatchedFile): string | false {
  const isLarge = changedLines(file) > FOLDED_ABOVE_LINES || (file.diff ?? '').length > FOLDED_ABOVE_CHARACTERS;
  return file.generated ? 'generated' : isLarge && 'large';
}

function indexOf(entries: Entry[]): Html {
  const items = entries.map(
    ({ file, number }) =>
      html`<li><a href="#file-${number}"><code class="path">${spellOut(file.path)}</code></a> ${file.added !== null && lineCounts(file.added, file.removed ?? 0)}</li>`,
  );
  return html`<details><summary>List of files</summary><ul>${items}</ul></details>`;
}

function fileCard(review: Review, patch: Patch, entry: Entry): Html {
  const { file, number, places, hasRoom } = entry;
  const diff = file.diff ?? '';
  const marked = new Set(places.flatMap(({ line }) => line ?? []));
  const isAlone = review.query.file === number;
  // Parsing holds up the server, so a file whose lines are not on this page gets only its header read.
  const [header = ''] = diff.split('\n@@ ', 1);
  const { parts, isCrlf } = parseDiff(hasRoom || isAlone || marked.size > 0 ? diff : header);
  const hasLines = header !== diff;
  const near = around(parts, marked, LINES_AROUND);
  const folded = !isAlone && whyFolded(file);
  const name = spellOut(file.path);
  const remarks = [
    file.change !== 'modified' && file.change,
    file.renamed_from && `renamed from ${spellOut(file.renamed_from)}`,
    ...parts.map(({ oldMode, newMode, newFileMode, mode }) =>
      newMode ? `mode ${oldMode} → ${newMode}` : MODES[newFileMode ?? mode ?? ''],
    ),
    isCrlf && 'CR LF',
    folded,
  ];
  const absence = file.added === null ? 'A binary file, which is not shown.' : 'No line changed.';

  return html`<details class="file" id="file-${number}" ${(near.length > 0 || !folded) && 'open'}>
    <summary><code class="path">${name}</code>
      ${isInQuestion(entry) && badge('in question', 'fair')}
      ${(hasInvisible(diff) || name !== file.path) && badge('invisible characters', 'bad')}
      ${file.cut && badge('cut', 'bad')}
      ${remarks.map((remark) => remark && html`${badge(remark)} `)}
      ${file.added !== null && lineCounts(file.added, file.removed ?? 0)}</summary>
    ${hasLines && (isAlone ? pagedLines(review, parts, marked) : firstLines(review, entry, parts, marked, near))}
    ${
      file.cut
        ? cutNotice(`${hasLines ? 'Only the start' : 'None'} of this file's diff is kept.`, patch)
        : !hasLines && html`<p class="muted">${absence}</p>`
    }
  </details>`;
}

function firstLines(review: Review, entry: Entry, parts: DiffFile[], marked: Set<number>, near: DiffLine[]): Html {
  const { length } = linesOf(parts);
  const excerpt = near.length > 0 && diffLines(only(parts, near), marked);
  if (!entry.hasRoom) {
    return html`${excerpt}<p><a href="${reviewPath(review, { since: review.query.since, file: entry.number })}">Open this file's diff</a></p>`;
  }
  const whole = diffLines(parts, marked);
  if (!excerpt || length - near.length <= LINES_NOT_WORTH_FOLDING) return whole;
  return html`${excerpt}<details class="more"><summary>Show all ${count(length, 'line')} of this file's diff</summary>${whole}</details>`;
}

function pagedLines({ visit }: Review, parts: DiffFile[], marked: Set<number>): Html {
  const lines = linesOf(parts);
  const window = windowOf(visit, lines.length, LINES_PER_PAGE);
  return html`${diffLines(only(parts, itemsIn(window, lines)), marked)}${pager(visit, window)}`;
}

/** For an attempt whose patch is not kept, or not for this reader. */
export function changedFiles(diff: FileDiff): Html {
  const rows = diff.files.map((file) => [html`<code>${spellOut(file.path)}</code>`, file.change, describeLines(file)]);
  return html`<section class="card"><h2>Changed files</h2>
    <p>Since commit ${shortId(diff.base)}: ${diffstat(diff)}${diff.total > rows.length && `; the first ${rows.length} are listed`}</p>
    ${rows.length > 0 && table('Changed files', ['File', 'Change', 'Lines'], rows)}</section>`;
}

function lineCounts(added: number, removed: number): Html {
  return html`<span class="counts"><span class="good">+${added}</span> <span class="bad">-${removed}</span></span>`;
}

function cutNotice(text: string, { base, head, uncommitted }: Patch): Html {
  const command = `git diff ${shortId(base)}${uncommitted ? '' : ` ${shortId(head)}`}`;
  return html`<p class="notice fair">${text} The repository has it all: <code>${command}</code></p>`;
}

function commits({ commits, commits_not_kept }: Patch): Html | false {
  const items = commits.map(({ id, message }) => {
    const [subject, ...body] = spellOut(message.replaceAll('\r\n', '\n').trim()).split('\n');
    return html`<li><code class="muted">${shortId(id)}</code> <span class="verbatim">${subject}</span>
      ${body.length > 0 && html`<blockquote class="verbatim muted" tabindex="0">${body.join('\n').trim()}</blockquote>`}</li>`;
  });
  const earlier = items.slice(0, -COMMITS_SHOWN);
  return (
    items.length > 0 &&
    html`${earlier.length > 0 && html`<details><summary>${count(earlier.length, 'earlier commit')}${commits_not_kept > 0 && `, and ${commits_not_kept} that are not kept`}</summary><ol class="commits">${earlier}</ol></details>`}
      <ol class="commits" aria-label="Commits">${items.slice(-COMMITS_SHOWN)}</ol>`
  );
}
