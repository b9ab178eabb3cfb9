// Keeps the start and the end of what a command prints, in bounded memory and without secrets.

import type { Readable } from 'node:stream';
import { stripVTControlCharacters } from 'node:util';
import { EVIDENCE_LIMITS } from '../../core/limits.ts';
import type { Mask } from '../../core/secrets.ts';
import { aroundCut, CUT_MARK_LENGTH, reportsPass, shorten, withoutMiddle } from '../../core/shortening.ts';
import { count, storable } from '../../core/text.ts';
import { watchFor } from '../text/streamed-text.ts';
import { withoutCheckoutPath } from '../workspace/checkouts.ts';

/** Longer than a private key, or a piece of a secret in any encoding. It is masked with the rest, and then dropped. */
const MARGIN = 16_384;
/** About fifty lines. */
const OUTPUT_SHOWN = 4000;
const LIBRARY_FRAME = /^\s+(at |❯ )?[^(]{0,200}\(?(node:|\S{0,200}node_modules\/)\S{1,200}:\d+:\d+\)?( \{)?$/;

/** What has to be taken out of a command's text before anyone reads it. */
export interface Cleaning {
  mask: Mask;
  /** Where the command ran. */
  folder: string;
}

export interface Output {
  /** Both streams, a line at a time in the order of arrival. */
  text: string;
  printedText: boolean;
}

/** Starts to read the streams. Call the returned function once they have closed. */
export function captureOutput(streams: Readable[], awaitedText: string, cleaning: Cleaning): () => Output {
  const lines = new Ends(EVIDENCE_LIMITS.outputLength);
  let printedText = awaitedText === '';

  const lastLines = streams.map((stream) => {
    // A line waits here until it is whole, or the other stream could split a secret in it.
    const line = new Ends(EVIDENCE_LIMITS.outputLength);
    const containsText = watchFor(awaitedText);
    stream.setEncoding('utf8').on('data', (piece: string) => {
      const end = piece.lastIndexOf('\n') + 1;
      if (end > 0) {
        line.moveTo(lines);
        lines.add(piece.slice(0, end));
      }
      line.add(piece.slice(end));
      printedText ||= containsText(piece);
    });
    return line;
  });

  return () => {
    for (const line of lastLines.filter(({ length }) => length > 0)) {
      line.moveTo(lines);
      lines.add('\n');
    }
    return { text: lines.read(cleaning), printedText };
  };
}

/** How a command ended, with enough of its output to fix a failure. */
export function accountOf(how: string, output: string): string {
  const text = essentials(output);
  return text === '' ? how : `${how}:${text.includes('\n') ? '\n' : ' '}${shorten(text, OUTPUT_SHOWN)}`;
}

/** Without the lines that only take room: empty ones, libraries' stack frames and, in a long output, passing tests. */
export function essentials(output: string): string {
  const lines = output.split('\n').filter((line) => line !== '' && !LIBRARY_FRAME.test(line));
  const others = output.length > OUTPUT_SHOWN ? lines.filter((line) => !reportsPass(line)) : lines;
  const passes = lines.length - others.length;
  return [...others, ...(passes > 0 ? [`[… ${count(passes, 'line')} of passing tests left out …]`] : [])].join('\n');
}

/** The same treatment for a text that is in memory already, such as one test's part of a report. */
export function keptText(text: string, maxLength: number, cleaning: Cleaning): string {
  const ends = new Ends(maxLength);
  ends.add(text);
  return ends.read(cleaning);
}

/** The two ends of a growing text. Only they are masked, so the middle costs next to no time. */
class Ends {
  length = 0;
  #start = '';
  /** What follows `#start`, less the pieces that are no longer needed. */
  #end: string[] = [];
  #endLength = 0;
  readonly #half: number;

  constructor(maxLength: number) {
    this.#half = Math.floor((maxLength - CUT_MARK_LENGTH) / 2);
  }

  add(text: string): void {
    const wanted = this.#half + MARGIN;
    const room = wanted - this.#start.length;
    this.length += text.length;
    this.#start += text.slice(0, room);
    if (text.length <= room) return;
    const rest = text.slice(room).slice(-wanted);
    // Joins short pieces, so that a command that prints a character at a time does not make the list long.
    this.#end.push((this.#end.at(-1)?.length ?? MARGIN) < MARGIN ? this.#end.pop() + rest : rest);
    this.#endLength += rest.length;
    while (this.#endLength - (this.#end[0]?.length ?? 0) >= wanted) this.#endLength -= this.#end.shift()?.length ?? 0;
  }

  /** Appends this text to another of the same limit, and empties this one. */
  moveTo(other: Ends): void {
    other.add(this.#start);
    other.length += this.length - this.#start.length - this.#endLength;
    for (const piece of this.#end) other.add(piece);
    [this.length, this.#start, this.#end, this.#endLength] = [0, '', [], 0];
  }

  read(cleaning: Cleaning): string {
    const half = this.#half;
    const end = this.#end.join('');
    if (this.length <= 2 * (half + MARGIN)) return tidy(withoutMiddle(clean(this.#start + end, cleaning), 2 * half));
    const last = clean(end.slice(-half - MARGIN), cleaning).slice(MARGIN);
    return tidy(aroundCut(clean(this.#start, cleaning).slice(0, -MARGIN), this.length - 2 * half, last));
  }
}

/** Colours go first, since a program may colour a part of a secret. */
function clean(text: string, { mask, folder }: Cleaning): string {
  return withoutCheckoutPath(mask(stripVTControlCharacters(text)), folder);
}

/** Of a line that a progress bar has rewritten, only the last state stays, as in a terminal. */
function tidy(text: string): string {
  const lines = text.split('\n').map((line) => line.trimEnd());
  const shown = lines.map((line) => line.slice(line.lastIndexOf('\r') + 1)).join('\n');
  return storable(shown.replace(/^\n+/, '').trimEnd());
}
