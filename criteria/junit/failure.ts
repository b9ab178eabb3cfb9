import { stripVTControlCharacters } from 'node:util';
import type { ReportedEntry } from './entry.ts';
import { textOf } from './xml.ts';

const LINES_READ = 200;
const LINE_LENGTH = 400;

/** A `message` attribute that says less than the text of the failure does. */
const EMPTY_MESSAGE = /^(Failed|Build error|Runtime error|collection failure|thread '.*panicked at .*)?$/;
const HEADING = /^(=== \w+ |--- FAIL|● Test suite failed to run|thread '.*panicked at |note: run with)/;
const END_OF_MESSAGE = /^(at |❯ |goroutine \d|stack backtrace|>? ?\d+ \|)/;
const LIBRARY_FRAME =
  /node_modules|node:|site-packages|python3[\d.]*\/|\/rustc\/|\/src\/(testing|runtime)\/|^at (java|jdk|junit|org\.(junit|opentest4j|assertj|hamcrest))\./;
const PLACE = /(?<=^|[\s(]|file:\/\/)(?!file:)[^\s():]+\.[a-z]{1,5}:\d+/;

export interface Failure {
  message: string;
  /** The first `file:line` that is the project's own. */
  place: string | undefined;
}

/** Extracts the assertion's message and location from a runner's failure output. */
export function failureOf({ element, file }: ReportedEntry, folder: string): Failure {
  const failure = (element.failure ?? element.error ?? element.skipped)?.[0];
  const linesOf = (text: string): string[] =>
    text
      .split('\n', LINES_READ)
      .map((line) => stripVTControlCharacters(line.slice(0, LINE_LENGTH)).replaceAll(`${folder}/`, '').trim())
      .filter(Boolean);
  // CTest has the test's output and nothing else.
  const lines = linesOf(textOf(failure) || textOf(element['system-out']?.[0]));
  const stated = linesOf(failure?.['@message'] ?? '').join(' ');
  const message = EMPTY_MESSAGE.test(stated) ? messageIn(lines) : stated;
  const place = lines
    .filter((line) => !LIBRARY_FRAME.test(line))
    .map((line) => PLACE.exec(line)?.[0])
    .find(Boolean);
  return { message, place: place ?? (file && [file, element['@line']].filter(Boolean).join(':')) };
}

function messageIn(lines: string[]): string {
  const markedByPytest = lines.filter((line) => line.startsWith('E  ')).map((line) => line.slice(1).trim());
  if (markedByPytest.length > 0) return markedByPytest.join(' ');
  const end = lines.findIndex((line) => END_OF_MESSAGE.test(line));
  const kept = lines.slice(0, end === -1 ? undefined : end).filter((line) => !HEADING.test(line));
  // mocha writes the message, and then a stack that starts with the message again.
  return kept.filter((line, index) => !kept[index + 1]?.endsWith(`: ${line}`)).join(' ');
}
