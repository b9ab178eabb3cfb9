// The lines of one file's diff. diff2html parses them, escapes them and marks the words that changed.
import { html as draw, parse } from 'diff2html';
import type { DiffBlock, DiffFile, DiffLine } from 'diff2html/lib/types.js';
import { raw } from 'hono/html';
import type { Html } from '../layout.ts';

/** Controls, spaces other than the plain one, and all that has no width. The selector that colours an emoji is left. */
const INVISIBLE =
  /(?![\t\n ]|(?<=\p{Extended_Pictographic})\ufe0f)[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu;

const OPTIONS = {
  drawFileList: false,
  // Marking words takes quadratic time. Past these limits a changed line is only coloured as a whole.
  maxLineLengthHighlight: 500,
  maxEditLengthHighlight: 40,
  highlightBudget: 200_000,
  // The library's own markup is four times the size, and has no place for the mark of a line in question.
  rawTemplates: {
    'generic-wrapper': '<div class="diff">{{{content}}}</div>',
    'line-by-line-file-diff': '{{{diffs}}}',
    'generic-empty-diff': '',
    'generic-block-header': '<div class="d2h-info"><code>{{{blockHeader}}}</code></div>',
    'generic-line':
      '<div class="{{type}}"><i>{{line.oldNumber}}</i><i>{{line.newNumber}}</i><b>{{line.prefix}}</b><code>{{{content}}}</code></div>',
  },
};
const START_OF_LINE = /<div class="([\w -]+)"><i>(\d*)<\/i><i>(\d*)<\/i>/g;

/** Writes each invisible character as ⟦U+202E⟧, so that none can hide or reorder what a reviewer reads. */
export function spellOut(text: string): string {
  return text.replace(
    INVISIBLE,
    (character) => `⟦U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}⟧`,
  );
}

/** For a text of several lines, where CRLF is an ordinary end of a line. */
export function spellOutLines(text: string): string {
  return spellOut(text.replaceAll('\r\n', '\n'));
}

export function hasInvisible(text: string): boolean {
  return text.replaceAll('\r\n', '\n').search(INVISIBLE) >= 0;
}

interface ParsedDiff {
  /** Two if a file became a link or the reverse, which git gives as a deletion and an addition. */
  parts: DiffFile[];
  /** Every line ends with CR LF, which is then not shown line by line. */
  isCrlf: boolean;
}

/** Spells out before parsing, because diff2html drops what follows a carriage return within a line. */
export function parseDiff(diff: string): ParsedDiff {
  const hasPlainEnds = /\n[-+ ](?:[^\n]*[^\r\n])?\n(?!\\)/.test(diff.slice(diff.indexOf('\n@@ ')));
  const text = diff.replaceAll('\r\n', hasPlainEnds ? '␍\n' : '\n');
  return { parts: parse(spellOut(text)), isCrlf: !hasPlainEnds && text !== diff };
}

export function linesOf(parts: DiffFile[]): DiffLine[] {
  return parts.flatMap(({ blocks }) => blocks.flatMap(({ lines }) => lines));
}

/** The diff with only these lines. */
export function only(parts: DiffFile[], lines: DiffLine[]): DiffFile[] {
  const kept = new Set(lines);
  const runsOf = (block: DiffBlock): DiffBlock[] => {
    const runs: DiffBlock[] = [];
    for (const [index, line] of block.lines.entries()) {
      if (!kept.has(line)) continue;
      const previous = block.lines[index - 1];
      if (!previous || !kept.has(previous)) runs.push({ ...block, header: previous ? '⋯' : block.header, lines: [] });
      runs.at(-1)?.lines.push(line);
    }
    return runs;
  };
  return parts.map((part) => ({ ...part, blocks: part.blocks.flatMap(runsOf) }));
}

/** The lines within `radius` of those whose numbers are in `marked`. */
export function around(parts: DiffFile[], marked: Set<number>, radius: number): DiffLine[] {
  const near = parts.flatMap((part) =>
    part.blocks.flatMap(({ lines }) =>
      lines.flatMap((line, index) =>
        marked.has(numberOf(part, line.oldNumber, line.newNumber))
          ? lines.slice(Math.max(0, index - radius), index + radius + 1)
          : [],
      ),
    ),
  );
  return [...new Set(near)];
}

/** The one place where the dashboard takes HTML as it is. `marked` has the numbers of the lines in question. */
export function diffLines(parts: DiffFile[], marked: Set<number>): Html {
  const drawn = parts.map((part) =>
    draw([part], OPTIONS).replace(START_OF_LINE, (start, classes: string, before: string, after: string) =>
      marked.has(numberOf(part, Number(before), Number(after)))
        ? `<div class="${classes} in-question" role="mark"><i>${before}</i><i>${after}</i>`
        : start,
    ),
  );
  return raw(drawn.join('').replace(/⟦U\+[\dA-F]+⟧/g, '<mark>$&</mark>'));
}

/** A place counts lines in the new file, or in the old one if there is no new one. */
function numberOf({ isDeleted }: DiffFile, before = 0, after = 0): number {
  return isDeleted ? before : after;
}
