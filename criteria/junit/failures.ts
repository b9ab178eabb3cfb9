// What a report says of each failed test: its message, its place in the workspace, and its output.
import { posix } from 'node:path';
import { escape as literally } from 'glob';
import type { FailedTest, Place } from '../../core/contract/evidence.ts';
import { EVIDENCE_LIMITS } from '../../core/limits.ts';
import { excerpt } from '../../core/text.ts';
import { type Cleaning, keptText } from '../command/output.ts';
import { matchGlobs } from '../workspace/files.ts';
import { nameOf, type ReportedEntry } from './entries.ts';
import { textOf } from './testcase.ts';

/** A test's output has two parts: its stack trace, and what it printed. */
const PART_LENGTH = EVIDENCE_LIMITS.testOutputLength / 2;
const MESSAGE_LENGTH = 4000;
const FRAMES_READ = 30;
const MAX_FILE_NAMES = 200;

/** A message that says only that the test failed. */
const EMPTY_MESSAGE =
  /^(Failed|test failed|test did not finish before its parent and was cancelled|Build error|Runtime error|collection failure|thread '.*panicked at .*|FAIL\t.*)?$/;
const HEADING = /^\s*(=== \w+ |--- FAIL|● Test suite failed to run|thread '.*panicked at |note: run with)/;
const END_OF_MESSAGE = /^\s*(at .*(:\d+|\)|\{)$|❯ |goroutine \d|stack backtrace|>? ?\d+ \||code: 'ERR_TEST_FAILURE')/;
const NODE_WRAPPER = /^\[?Error(?: \[ERR_TEST_FAILURE\])?: (.*?)(?:\] \{(?: code: .*)?)?$/s;
const LIBRARY_FRAME = /node_modules|node:|site-packages|^\s*at (java|jdk|junit|org\.(junit|opentest4j))\./;
/** `a.js:3`, Python's `"a.py", line 3`, .NET's `a.cs:line 3` and the compilers' `a.ts(3,`. */
const FRAME = /(?<=^|[\s("]|file:\/\/)(?!file:)([^\s():"]{1,300}\.[a-z]{1,6})(?::|", line |:line |\()(\d{1,7})\b/g;

/** `cwd` is the command's folder, as a path from the workspace. */
export async function readFailures(
  entries: ReportedEntry[],
  { cwd = '.', ...cleaning }: Cleaning & { cwd?: string | undefined },
  signal: AbortSignal,
): Promise<FailedTest[]> {
  const workspace = posix.resolve(cleaning.folder, posix.relative(posix.join('/', cwd), '/'));
  const toWorkspace = posix.relative(cleaning.folder, workspace);
  // Paths become relative to the command's folder, like those that runners write themselves.
  const withShortPaths = (text: string): string =>
    text
      .replaceAll(`file://${workspace}/`, `${workspace}/`)
      .replaceAll(`${cleaning.folder}/`, '')
      .replaceAll(`${workspace}/`, `${toWorkspace}/`);
  const read = (text: string): string => keptText(withShortPaths(text), PART_LENGTH, cleaning);
  const failures = entries.map((entry) => {
    const { element } = entry;
    const failure = (element.failure ?? element.error ?? element.skipped)?.[0];
    const trace = read(textOf(failure));
    const printed = read([element['system-out'], element['system-err']].map((found) => textOf(found?.[0])).join('\n'));
    // CTest has the test's output and nothing else.
    const message = excerpt(messageOf(read(failure?.['@message'] ?? ''), trace || printed), MESSAGE_LENGTH);
    const test = { name: cleaning.mask(nameOf(entry)), message, output: [trace, printed].filter(Boolean).join('\n\n') };
    return { test, entry, frames: framesOf(entry, trace || printed) };
  });

  const names = new Set(failures.flatMap(({ frames }) => frames.map(({ path }) => posix.basename(path))));
  const globs = [...names].slice(0, MAX_FILE_NAMES).map((name) => `**/${literally(name)}`);
  const files = globs.length > 0 ? await matchGlobs(workspace, globs, { signal }) : [];
  return failures.map(({ test, entry, frames }) => {
    const [place] = frames.flatMap((frame) => placeOf(frame, entry, files, cwd) ?? []);
    return { ...test, ...(place && { place }) };
  });
}

/** The text before the stack has the lines and the diff that a `message` attribute often lacks. */
function messageOf(stated: string, trace: string): string {
  const lines = trace.split('\n');
  const markedByPytest = lines.filter((line) => /^E( {3}|$)/.test(line)).map((line) => line.slice(1));
  const end = lines.findIndex((line) => END_OF_MESSAGE.test(line));
  const beforeStack = lines.slice(0, end === -1 ? undefined : end).filter((line) => !HEADING.test(line));
  const text = dedent(markedByPytest.length > 0 ? markedByPytest : beforeStack);
  const found = withoutRepeat(trace.includes('ERR_TEST_FAILURE') ? text.replace(NODE_WRAPPER, '$1') : text);
  if (EMPTY_MESSAGE.test(found)) return EMPTY_MESSAGE.test(stated) ? '' : stated;
  const squeezed = (words: string): string => words.replace(/\s+/g, '');
  const isFuller = EMPTY_MESSAGE.test(stated) || squeezed(found).includes(squeezed(stated).slice(0, 40));
  return isFuller ? found : stated;
}

/** mocha writes the message, and then a stack that starts with the message again. */
function withoutRepeat(text: string): string {
  const [first = '', ...rest] = text.split('\n');
  const again = rest.findIndex((line) => /^\w*Error\b/.test(line) && line.endsWith(`: ${first}`));
  return again === -1 ? text : rest.slice(again).join('\n');
}

function dedent(lines: string[]): string {
  const filled = lines.filter((line) => line.trim());
  const indent = filled.reduce((least, line) => Math.min(least, line.search(/\S/)), Number.POSITIVE_INFINITY);
  return filled.map((line) => line.slice(indent)).join('\n');
}

/** The places that the stack names, innermost first, and then the one in the report's attributes. */
function framesOf({ file, element }: ReportedEntry, trace: string): Place[] {
  const frames = trace
    .split('\n')
    .filter((line) => !LIBRARY_FRAME.test(line))
    .flatMap((line) => Array.from(line.matchAll(FRAME), ([, path = '', number]) => ({ path, line: Number(number) })));
  const line = Number.parseInt(element['@line'] ?? '', 10);
  return [...frames.slice(0, FRAMES_READ), ...(file ? [{ path: file, ...(line > 0 && { line }) }] : [])];
}

/** Go and Java name a file without its folders. Of several with that name, the test's own package decides. */
function placeOf(frame: Place, { suite }: ReportedEntry, files: string[], cwd: string): Place | undefined {
  const exact = posix.join(cwd, frame.path);
  if (posix.isAbsolute(frame.path)) return undefined;
  if (frame.path.includes('/') && files.includes(exact)) return { ...frame, path: exact };
  const packageNames = new Set(suite.split(/[/.:]/));
  const fit = (path: string): number => {
    const folders = posix.relative(`/${cwd}`, `/${path}`).split('/').slice(0, -1);
    const shared = folders.filter((name) => packageNames.has(name)).length;
    return shared - (folders.length - shared) / 100;
  };
  const [best] = files.filter((path) => `/${path}`.endsWith(`/${frame.path}`)).sort((a, b) => fit(b) - fit(a));
  return best === undefined ? undefined : { ...frame, path: best };
}
