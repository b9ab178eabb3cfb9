// Fits texts of several lines into a limited room, and keeps the lines that a reader needs most.
import { byteLength, count, excerpt, printable, storable } from './text.ts';

/** What differs between two runs that fail in the same way: durations, times, addresses and temporary paths. */
const VOLATILE = new RegExp(
  [
    String.raw`(?<![\d.])[\d.]+ ?[mµn]?s\b`,
    String.raw`(?<=duration_ms:? )[\d.]+`,
    String.raw`\d\d[:_]\d\d[:_]\d\d(?:[.,_]\d+)?`,
    String.raw`\b0x[\da-f]{6,}`,
    String.raw`(?<=\(node:|pytest-|' \(|goroutine )\d+`,
    String.raw`(?<=/tmp/|/T/)[\w.-]+`,
  ].join('|'),
  'g',
);
const VOLATILE_LENGTH = 20;
const LINE_LENGTH = 1000;
const GAP_LENGTH = 32;
/** The most that `aroundCut` adds. */
export const CUT_MARK_LENGTH = 64;
const ERROR =
  /\b(errors?|fail(s|ed|ure)?|not ok|panic(ked)?|fatal)\b|(Error|Exception)\b|^E {3}|[✖✗×●]|^\s*\S+\.\w+:\d+(:\d+)?: /i;
const WARNING = /\b(warn(ing)?|note):|^\W*warn(ing)?\b|\d +warning\b/i;
const PASS = /^\s*([✓✔√]|ok\b|# Subtest|=== (RUN|PAUSE|CONT)|--- PASS|PASS\b)|\bPASSED\b|\.\.\. ok$/;
const [LINES_BEFORE_ERROR, LINES_AFTER_ERROR] = [2, 15];

export function withoutVolatile(text: string): string {
  return text.replace(VOLATILE, '');
}

export function reportsError(line: string): boolean {
  const start = line.slice(0, LINE_LENGTH);
  return ERROR.test(start) && !WARNING.test(start) && !reportsPass(start);
}

/** Whether the line says only that a test began or passed. */
export function reportsPass(line: string): boolean {
  return PASS.test(line);
}

/** Keeps the end, then each line that reports an error with those around it, and then the start. Gaps are marked. */
export function shorten(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  const lineLength = Math.min(LINE_LENGTH, Math.floor(maxLength / 2));
  const lines = text.split('\n');
  if (lines.length === 1) return shortenLine(text, maxLength);
  const kept = new Map<number, string>();
  let used = GAP_LENGTH;

  /** Keeps lines from `start` towards `end`, and says whether all of them fitted in `room`. */
  function keep(start: number, end: number, room: number): boolean {
    for (let index = start; index !== end; index += Math.sign(end - start)) {
      if (kept.has(index) || lines[index] === undefined) continue;
      const line = shortenLine(lines[index] ?? '', lineLength);
      const opensGap = index > 0 && index < lines.length - 1 && !kept.has(index - 1) && !kept.has(index + 1);
      const cost = sizeOf(line) + (opensGap ? GAP_LENGTH : 0);
      if (used + cost > room) return false;
      used += cost;
      kept.set(index, line);
    }
    return true;
  }

  keep(0, 1, maxLength);
  keep(lines.length - 1, -1, used + maxLength / 4);
  for (const [index, line] of lines.entries()) {
    if (!reportsError(line)) continue;
    if (!keep(index - LINES_BEFORE_ERROR, index + LINES_AFTER_ERROR + 1, maxLength)) break;
  }
  keep(0, lines.length, maxLength);

  const indexes = [...kept.keys(), lines.length].sort((a, b) => a - b);
  const shown = indexes.flatMap((index, place) => {
    const gap = index - (indexes[place - 1] ?? -1) - 1;
    return [
      ...(gap > 0 ? [`[… ${count(gap, 'line')} left out …]`] : []),
      ...(kept.has(index) ? [kept.get(index)] : []),
    ];
  });
  return excerpt(shown.join('\n'), maxLength);
}

/** Keeps `keptLength` characters, from both ends. A text that has been cut to that already stays as it is. */
export function withoutMiddle(text: string, keptLength: number): string {
  if (text.length <= keptLength + CUT_MARK_LENGTH) return storable(text);
  const half = Math.floor(keptLength / 2);
  return aroundCut(text.slice(0, half), text.length - 2 * half, text.slice(-half));
}

export function aroundCut(start: string, leftOut: number, end: string): string {
  return storable(`${start}\n[… ${leftOut} characters are left out …]\n${end}`);
}

/** Every cut, of lines or within one, is marked with an ellipsis. */
export function isShortened(text: string): boolean {
  return text.includes('…');
}

/** A duration takes the same room whatever its digits, so that a repeated failure is cut at the same lines. */
function sizeOf(line: string): number {
  return line.replace(VOLATILE, (found) => found.padEnd(VOLATILE_LENGTH)).length + 1;
}

function shortenLine(line: string, maxLength: number): string {
  if (line.length <= maxLength) return line;
  const end = Math.floor(maxLength / 3);
  return storable(`${line.slice(0, Math.max(maxLength - end - 1, 0))}…${line.slice(line.length - end)}`);
}

/** In bytes of JSON, which is what a payload's limit counts. */
export function storedSize(text: string): number {
  return byteLength(JSON.stringify(text)) - 2;
}

export function shortenToBytes(text: string, maxBytes: number): string {
  let shortened = storable(text);
  for (let room = maxBytes; storedSize(shortened) > maxBytes; room = Math.floor(room * 0.8)) {
    shortened = storable(shorten(text, room));
  }
  return shortened;
}

/** The most that each of several texts may take of `total`. What short ones do not need goes to the long ones. */
export function fairShare(sizes: readonly number[], total: number): number {
  let left = total;
  for (const [index, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (sizes.length - index));
    if (size > share) return share;
    left -= size;
  }
  return total;
}

/** The start of a text, on one line. */
export function oneLine(text: string, maxLength: number): string {
  return excerpt(printable(text).trim(), maxLength);
}
