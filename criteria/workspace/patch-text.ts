// Reads the output of `git diff` as it arrives, in bounded memory. Text is cut only between lines, which leaves each
// secret whole for the mask. Until it is decoded, it has one character for each byte.
import type { PatchedFile } from '../../core/contract/evidence.ts';
import { EVIDENCE_LIMITS } from '../../core/limits.ts';
import { MASK, type Mask } from '../../core/secrets.ts';

const FILE_HEADER = 'diff --git ';
const HUNK_HEADER = /^@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@(.*)/s;
/** Git cuts the name of a hunk's function after 80 bytes, and then drops the spaces at its end. */
const LONGEST_WHOLE_CONTEXT = 72;
const ESCAPED: Record<string, string> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };
/** A generated file gets this share of what another file may take. */
const GENERATED_SHARE = 0.25;

export interface ReadFile extends Omit<PatchedFile, 'diff'> {
  /** Whole lines, not yet masked. Null for a file that git calls binary. */
  text: Buffer | null;
}

/** Gives whole records to `take`. One that is longer than `maxLength` is cut, to some length above that. */
export function splitStream(
  separator: string,
  maxLength: number,
  take: (record: string) => void,
): (chunk: string) => void {
  let begun = '';
  return (chunk) => {
    const [first = '', ...others] = chunk.split(separator);
    if (begun.length <= maxLength) begun += first;
    for (const next of others) {
      take(begun);
      begun = next;
    }
  };
}

export function decode(bytes: string): string {
  return Buffer.from(bytes, 'latin1').toString();
}

/** When the patch outgrows its limit, the allowance of every file shrinks. So only the largest files lose lines. */
export class PatchReader {
  notKept = 0;
  readonly #isGenerated: (path: string) => boolean;
  readonly #written: ReadFile[] = [];
  readonly #generated: ReadFile[] = [];
  #allowance: number = EVIDENCE_LIMITS.fileBytes;
  #bytes = 0;
  #open: { file: ReadFile; lines: string[]; bytes: number; inHunks: boolean } | undefined;

  constructor(isGenerated: (path: string) => boolean) {
    this.#isGenerated = isGenerated;
  }

  readonly write = splitStream('\n', EVIDENCE_LIMITS.fileBytes, (line) => this.#readLine(line));

  /** Adds a new file that git was not shown. */
  list(path: string): void {
    this.#closeFile();
    const generated = this.#isGenerated(path);
    this.#add({ path, change: 'added', generated, added: null, removed: null, cut: false, text: null });
  }

  end(): ReadFile[] {
    this.#closeFile();
    return [...this.#written, ...this.#generated].sort((a, b) => (a.path < b.path ? -1 : 1));
  }

  #readLine(line: string): void {
    if (line.startsWith(FILE_HEADER)) this.#openFile(line);
    const open = this.#open;
    if (!open) return;
    const { file } = open;
    if (line.startsWith('@@')) open.inHunks = true;
    else if (!open.inHunks) this.#readHeader(file, line);
    else if (line[0] === '+') file.added = (file.added ?? 0) + 1;
    else if (line[0] === '-') file.removed = (file.removed ?? 0) + 1;
    open.bytes += line.length + 1;
    if (open.bytes > this.#allowanceOf(file)) file.cut = true;
    else open.lines.push(line, '\n');
  }

  /** A file that has become a link, or the reverse, comes twice under one header: deleted, and then added. */
  #openFile(header: string): void {
    if (this.#open?.lines[0] === header) {
      this.#open.inHunks = false;
      return;
    }
    this.#closeFile();
    // The header names one path twice, except for a rename, whose paths follow.
    const paths = header.slice(FILE_HEADER.length);
    const path = unquote(paths.slice(0, (paths.length - 1) / 2)).slice('a/'.length);
    const counts = { added: 0, removed: 0, cut: false, text: null };
    const file: ReadFile = { path, change: 'modified', generated: this.#isGenerated(path), ...counts };
    this.#open = { file, lines: [], bytes: 0, inHunks: false };
  }

  #readHeader(file: ReadFile, line: string): void {
    if (line.startsWith('new file')) file.change = file.change === 'deleted' ? 'modified' : 'added';
    else if (line.startsWith('deleted file')) file.change = 'deleted';
    else if (line.startsWith('Binary files')) [file.added, file.removed] = [null, null];
    else if (line.startsWith('rename from ')) file.renamed_from = unquote(line.slice('rename from '.length));
    else if (line.startsWith('rename to ')) {
      file.path = unquote(line.slice('rename to '.length));
      file.generated = this.#isGenerated(file.path);
    }
  }

  #closeFile(): void {
    if (!this.#open) return;
    const { file, lines } = this.#open;
    this.#open = undefined;
    if (file.added !== null) file.text = Buffer.from(lines.join(''), 'latin1');
    this.#add(file);
  }

  #add(file: ReadFile): void {
    this.#bytes += file.text?.length ?? 0;
    (file.generated ? this.#generated : this.#written).push(file);
    if (this.#written.length + this.#generated.length > EVIDENCE_LIMITS.files) {
      this.#bytes -= (this.#generated.pop() ?? this.#written.pop())?.text?.length ?? 0;
      this.notKept += 1;
    }
    while (this.#bytes > EVIDENCE_LIMITS.patchBytes) {
      this.#allowance *= 0.8;
      for (const kept of [...this.#written, ...this.#generated]) this.#shorten(kept);
    }
  }

  #shorten(file: ReadFile): void {
    const [text, allowance] = [file.text, this.#allowanceOf(file)];
    if (!text || text.length <= allowance) return;
    // A copy, so that the rest is freed.
    file.text = Buffer.from(text.subarray(0, text.lastIndexOf('\n', allowance - 1) + 1));
    file.cut = true;
    this.#bytes -= text.length - file.text.length;
  }

  #allowanceOf({ generated }: ReadFile): number {
    return Math.floor(this.#allowance * (generated ? GENERATED_SHARE : 1));
  }
}

/** Git writes a path with unusual characters as a string of C. */
function unquote(path: string): string {
  if (!path.startsWith('"')) return decode(path);
  const characterOf = (_: string, code: string): string =>
    code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPED[code] ?? code);
  return decode(path.slice(1, -1).replace(/\\([0-7]{3}|.)/g, characterOf));
}

/**
 * Masks a file's diff, and keeps it one that a program can read, even after a cut. Null if a mask has joined lines
 * that cannot be told apart again.
 */
export function maskDiff(diff: string, mask: Mask): string | null {
  const lines = diff.split('\n').slice(0, -1);
  // The marks would hide a secret that has several lines.
  const marks = lines.map((line) => (/^[-+ ]/.test(line) ? line.charAt(0) : ''));
  const bare = lines.map((line, index) => (marks[index] ? line.slice(1) : withoutCutWord(line))).join('\n');
  const masked = withLineBreaksOf(bare, mask(bare)).split('\n');
  if (masked.length !== lines.length) return null;
  const marked = masked.map((line, index) => marks[index] + line);
  return `${withCountedHunks(marked).join('\n')}\n`;
}

/** A hunk's header quotes an earlier line, which git may have cut in a secret, or taken from the middle of a key. */
function withoutCutWord(line: string): string {
  const context = HUNK_HEADER.exec(line)?.[3] ?? '';
  const isDoubtful = Buffer.byteLength(context) > LONGEST_WHOLE_CONTEXT || /^ [\w+/=]+\r?$/.test(context);
  return isDoubtful ? line.slice(0, line.lastIndexOf(' ')) : line;
}

/** Gives a secret of several lines a mask on each of them. */
function withLineBreaksOf(original: string, masked: string): string {
  if (masked === original) return masked;
  const [first = '', ...others] = masked.split(MASK);
  let end = first.length;
  const rest = others.map((part, index) => {
    const start = index === others.length - 1 ? original.length - part.length : original.indexOf(part, end + 1);
    const secret = original.slice(end, Math.max(start, end));
    end = Math.max(start, end) + part.length;
    return (secret.replace(/[^\n]+/g, MASK) || MASK) + part;
  });
  return first + rest.join('');
}

/** Corrects the header of the last hunk, which may have lost lines, or drops it if the hunk has none left. */
function withCountedHunks(lines: string[]): string[] {
  const last = lines.findLastIndex((line) => line.startsWith('@@'));
  const [, oldStart, newStart, context] = HUNK_HEADER.exec(lines[last] ?? '') ?? [];
  if (context === undefined) return lines;
  const body = lines.slice(last + 1);
  if (body.length === 0) return lines.slice(0, last);
  const range = (start: string | undefined, mark: string): string => {
    const length = body.filter((line) => line[0] === ' ' || line[0] === mark).length;
    return length === 1 ? `${mark}${start}` : `${mark}${start},${length}`;
  };
  return lines.with(last, `@@ ${range(oldStart, '-')} ${range(newStart, '+')} @@${context}`);
}
