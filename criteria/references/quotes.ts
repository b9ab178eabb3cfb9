// Finds a quote in its source. Words and punctuation count, and layout does not.
import { withPlainTypography } from '../text/typography.ts';
import type { Lines, Quote } from './citations.ts';

/** Whole words and numbers, so that "safe" is not found in "unsafe", nor 10 in 10.5. Some scripts have no spaces. */
const WORD = /\d+(?:\.\d+)+|(?:(?![\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}])[\p{L}\p{M}\p{N}_])+|\S/gu;
/** A comment that stands for lines, dots in brackets, or dots that are no spread operator. */
const ELLIPSIS = /^[ \t]*(?:\/\/|#|--|\/\*|<!--) ?\.{3}.*|\/\* ?\.{3} ?\*\/|\[\.{3}\]|(?<=\w)\.{3}|\.{3}(?![\w([{])/m;
const LINE_NUMBER = /^[ \t]*\d+(?:[ \t]*[:|→]|\s|$)/;
/** A last line such as "— Ada Lovelace". */
const ATTRIBUTION = /\n ?(?:—|--) ?\p{Lu}[\p{L} .,]{0,40}$/u;
/** With the full stop or comma that goes inside them. */
const QUOTATION_MARKS = /^["']|(?<!\.)[.,]?["']?$/g;
/** How far from the cited lines a quote with an ellipsis may reach. */
const MAX_SKIPPED_LINES = 100;

/** A text as its words, each with a space before and after it, and the offset at which each line starts. */
interface Words {
  text: string;
  starts: number[];
}

/** Code is compared as it is written, and prose as it is read. */
type Kind = 'code' | 'prose';

/** One way to understand a quote: the words between its ellipses, each spaced as in `Words`. */
interface Reading {
  kind: Kind;
  pieces: string[];
}

const readings = new WeakMap<Quote, Reading[]>();
const prepared = { code: new WeakMap<string[], Words>(), prose: new WeakMap<string[], Words>() };

/** Whether the quote has a part in the cited lines, and the rest around them. By default all lines are cited. */
export function hasQuote(source: string[], quote: Quote, lines: Lines = [1, source.length]): boolean {
  return readingsOf(quote).some(({ kind, pieces }) => isAt(wordsOf(source, kind), pieces, lines));
}

/** The line at which the quote starts, if the source has it anywhere. */
export function lineOfQuote(source: string[], quote: Quote): number | undefined {
  for (const { kind, pieces } of readingsOf(quote)) {
    const { text, starts } = wordsOf(source, kind);
    const [start] = findInOrder(text, pieces) ?? [];
    if (start !== undefined) return starts.findLastIndex((offset) => offset <= start) + 1;
  }
  return undefined;
}

function readingsOf(quote: Quote): Reading[] {
  const known = readings.get(quote);
  if (known) return known;
  const { forms, isProse } = quote;
  const texts = forms.flatMap((written) => {
    const form = withPlainTypography(isProse ? written.trimEnd().replace(ATTRIBUTION, '') : written);
    const rows = form.split('\n').filter((row) => row.trim());
    const isNumbered = rows.every((row) => LINE_NUMBER.test(row) || ELLIPSIS.test(row));
    const bare = rows.map((row) => row.replace(LINE_NUMBER, '')).join('\n');
    // The number in a block quote such as "214 tests pass" is no line's.
    return isNumbered && !isProse && /\p{L}/u.test(bare) ? [form, bare] : [form];
  });
  const read = (kind: Kind, text: string): Reading => {
    const parts = text.replace(/^\s*\.{3}/, '... ').split(ELLIPSIS);
    return { kind, pieces: parts.map((part) => ` ${spaced(part)}`).filter((piece) => piece.trim()) };
  };
  const sentences = isProse ? texts.map((text) => text.trim().replace(QUOTATION_MARKS, '')) : [];
  const all = [...texts.map((text) => read('code', text)), ...sentences.map((text) => read('prose', asRead(text)))];
  readings.set(quote, all);
  return all;
}

/** Without case, and without the marks of Markdown. */
function asRead(text: string): string {
  return text.replace(/\[([^[\]]*)\]\([^()\s]*\)|\*\*|`/g, '$1').toLowerCase();
}

function spaced(text: string): string {
  return (text.match(WORD) ?? []).map((word) => `${word} `).join('');
}

function wordsOf(source: string[], kind: Kind): Words {
  const known = prepared[kind].get(source);
  if (known) return known;
  const words: Words = { text: ' ', starts: [] };
  for (const line of source.map(withPlainTypography)) {
    words.starts.push(words.text.length - 1);
    // A sentence that is quoted from a comment leaves out the mark at the start of each line.
    words.text += spaced(kind === 'code' ? line : asRead(line.replace(/^\s*(\/\/[/!]?|#+|\*|>|--)(\s|$)/, '')));
  }
  prepared[kind].set(source, words);
  return words;
}

function isAt({ text, starts }: Words, pieces: string[], [first, last]: Lines): boolean {
  if (pieces.length === 0) return true;
  const startOf = (line: number): number => starts[Math.max(line, 1) - 1] ?? text.length - 1;
  const skipped = pieces.length > 1 ? MAX_SKIPPED_LINES : 0;
  const length = pieces.reduce((sum, piece) => sum + piece.length, 0);
  const start = Math.max(0, startOf(first - skipped) - length);
  const near = text.slice(start, startOf(last + 1 + skipped) + length);
  const [from, to] = [startOf(first) - start, startOf(last + 1) - start];
  const earliest = findInOrder(near, pieces);
  if (!earliest) return false;
  // Between its earliest and its latest offset, a piece leaves room for all the others.
  let end = near.length;
  for (const [index, piece] of [...pieces.entries()].reverse()) {
    const latest = near.lastIndexOf(piece, end - piece.length);
    const offset = near.indexOf(piece, Math.max(earliest[index] ?? 0, from - piece.length + 2));
    if (offset >= 0 && offset <= latest && offset < to) return true;
    end = latest + 1;
  }
  return false;
}

/** The offset of each piece. Two pieces may share the space between them. */
function findInOrder(text: string, pieces: string[]): number[] | undefined {
  const offsets: number[] = [];
  let from = 0;
  for (const piece of pieces) {
    const offset = text.indexOf(piece, from);
    if (offset < 0) return undefined;
    offsets.push(offset);
    from = offset + piece.length - 1;
  }
  return offsets;
}
