// Finds a quote in its source. Words and punctuation count, and layout does not.
import { withPlainTypography } from '../text/typography.ts';
import type { Lines, Quote } from './citations.ts';

/** Whole words and numbers, so that "safe" is not found in "unsafe", nor 10 in 10.5. Some scripts have no spaces. */
const WORD = /\d+(?:\.\d+)+|(?:(?![\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}])[\p{L}\p{M}\p{N}_])+|\S/gu;
/** A comment that stands for lines, dots in brackets, or dots that are no spread operator. */
const ELLIPSIS = /^[ \t]*(?:\/\/|#|--|\/\*|<!--) ?\.{3}.*|\/\* ?\.{3} ?\*\/|\[\.{3}\]|(?<=\w)\.{3}|\.{3}(?![\w([{])/m;
const LINE_NUMBER = /^[ \t]*\d+(?:[ \t]*[:|→]|\s|$)/;
/** How far from the cited lines a quote with an ellipsis may reach. */
const MAX_SKIPPED_LINES = 100;

/** A text as its words, each with a space before and after it, and the offset at which each line starts. */
interface Words {
  text: string;
  starts: number[];
}

const prepared = { code: new WeakMap<string[], Words>(), prose: new WeakMap<string[], Words>() };

/** Whether the quote has a part in the cited lines, and the rest around them. By default all lines are cited. */
export function hasQuote(source: string[], quote: Quote, lines: Lines = [1, source.length]): boolean {
  return readingsOf(quote).some(({ kind, pieces, reach }) => isAt(wordsOf(source, kind), pieces, lines, reach));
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

function readingsOf({ forms, isProse }: Quote): { kind: keyof typeof prepared; pieces: string[]; reach: number }[] {
  const texts = forms.map(withPlainTypography).flatMap((form) => {
    const rows = form.split('\n').filter((row) => row.trim());
    const isNumbered = rows.every((row) => LINE_NUMBER.test(row) || ELLIPSIS.test(row));
    const bare = rows.map((row) => row.replace(LINE_NUMBER, '')).join('\n');
    // The number in a block quote such as "214 tests pass" is no line's.
    return isNumbered && !isProse && /\p{L}/u.test(bare) ? [form, bare] : [form];
  });
  const read = (kind: keyof typeof prepared, text: string): ReturnType<typeof readingsOf>[number] => {
    const parts = text.replace(/^\s*\.{3}/, '... ').split(ELLIPSIS);
    const pieces = parts.map((part) => ` ${spaced(part)}`).filter((piece) => piece.trim());
    return { kind, pieces, reach: 2 * text.split('\n').length + (parts.length > 1 ? MAX_SKIPPED_LINES : 0) };
  };
  const sentences = isProse ? texts.map((text) => text.trim().replace(/^["']|(?<!\.)[.,]?["']?$/g, '')) : [];
  return [...texts.map((text) => read('code', text)), ...sentences.map((text) => read('prose', asRead(text)))];
}

/** Without case, and without the marks of Markdown. */
function asRead(text: string): string {
  return text.replace(/\[([^[\]]*)\]\([^()\s]*\)|\*\*|`/g, '$1').toLowerCase();
}

function spaced(text: string): string {
  return (text.match(WORD) ?? []).map((word) => `${word} `).join('');
}

function wordsOf(source: string[], kind: keyof typeof prepared): Words {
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

function isAt({ text, starts }: Words, pieces: string[], [first, last]: Lines, reach: number): boolean {
  const startOf = (line: number): number => starts[Math.max(line, 1) - 1] ?? text.length - 1;
  const [from, to] = [startOf(first), startOf(last + 1)];
  const [before, after] = [startOf(first - reach), startOf(last + 1 + reach)];
  if (pieces.length === 0) return true;
  return pieces.some((piece, index) => {
    // The earliest and the latest offset at which the piece has a word in the cited lines.
    const earliest = Math.max(0, from - piece.length + 2);
    const near = text.slice(earliest, to + piece.length - 1);
    const earlier = findInOrder(text.slice(before, to + 1), pieces.slice(0, index));
    const free = earlier && before + (earlier.at(-1) ?? 0) + (pieces[index - 1]?.length ?? 1) - 1;
    const offset = free === undefined ? -1 : near.indexOf(piece, index > 0 ? free - earliest : 0);
    const rest = text.slice(earliest + offset + piece.length - 1, after + 1);
    return offset >= 0 && findInOrder(rest, pieces.slice(index + 1)) !== undefined;
  });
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
