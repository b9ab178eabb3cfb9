import { posix } from 'node:path';
import { commandsIn } from '../command/shell-script.ts';
import { isFinding } from '../define.ts';
import { findFiles, readStart, withFile } from '../workspace/files.ts';
import { type Entry, hasFailed, hasRun, lacking, nameOf, scopeOf } from './entries.ts';
import type { Fields } from './fields.ts';
import { stemOf, type TestFile } from './test-files.ts';

const MAX_SETTINGS_BYTES = 256 * 1024;
const SETTINGS = ['{package.json,pyproject.toml,setup.cfg,tox.ini,pytest.*,.pytest.*,.mocharc*,*.config.*,Makefile}'];
const NAME_FILTER =
  /[\s"'=]-[ktg]\b|(?:--|["'])f?grep["'\s=]|\bf?grep:|\.py::|test-?(?:name|skip)-?pattern|--test-only|--deselect|python_(?:functions|classes)/i;
const STOPS_AT_FAILURE =
  /(?:pytest|addopts)\b[^\n&;|]*[\s"'=]-[qvsl]*x[qvsl]*\b|--(?:exitfirst|maxfail|bail|fail-fast|stop-on-failure)\b(?![= ]0)|-failfast\b|\bbail["']?: *(?:true|[1-9])|mocha\b[^\n&;|]* -b\b|nextest run(?![^\n&;|]*--no-fail-fast)/;
/** Commands that check nothing. */
const PLUMBING = ['exit', 'true', 'tee', 'cat', 'cp', 'mv', 'rm', 'echo'];

/** A test file whose tests the baseline's report may have left out. */
export interface WatchedFile {
  path: string;
  enabled: number;
  /** The names of its tests. Absent in a baseline of 0.3. */
  names?: string[] | undefined;
  /** The titles of the tests that are sure to run once the file loads. */
  expected?: string[] | undefined;
  /** node --test must report tests of the file, and not the file alone. */
  needsTests?: true | undefined;
}

/** Whether the command or the project's settings may choose tests by name, so that no test is sure to run. */
export async function filtersByName(command: string, folder: string, signal: AbortSignal): Promise<boolean> {
  return NAME_FILTER.test(command) || hasSetting(NAME_FILTER, SETTINGS, folder, signal);
}

/** Whether a failing test keeps other tests, or the rest of the command, from running. */
export async function stopsAtFailure(
  { run, report }: Pick<Fields, 'run' | 'report'>,
  folder: string,
  signal: AbortSignal,
): Promise<boolean> {
  const commands = commandsIn(run).filter(([name = '']) => !PLUMBING.includes(name));
  const runners = commands.map((words) =>
    words.slice(1).some((word) => /^-.*junit/i.test(word) || word.endsWith(report)),
  );
  const hasLaterCommand = runners.slice(0, -1).includes(true);
  if (hasLaterCommand || STOPS_AT_FAILURE.test(run)) return true;
  // Maven stops at the first module that fails.
  if (/\bmvnw?\b/.test(run)) return !/ -(pl|f|fn)\b/.test(run) && hasSetting(/<modules>/, ['pom.xml'], folder, signal);
  // A script's options matter only if the command runs scripts.
  const scripts = /\b(npm|pnpm|yarn|bun|make)\b(?! exec)/.test(run) ? [] : ['!package.json', '!Makefile'];
  return hasSetting(STOPS_AT_FAILURE, [...SETTINGS, ...scripts], folder, signal);
}

async function hasSetting(setting: RegExp, files: string[], folder: string, signal: AbortSignal): Promise<boolean> {
  for (const path of await findFiles(folder, files, signal)) {
    const text = await withFile(folder, path, (file) => readStart(file, MAX_SETTINGS_BYTES));
    if (!isFinding(text) && setting.test(text)) return true;
  }
  return false;
}

/** Returns what to expect of a file, given all the test files and the entries at the claim. */
export function expectationSearch(all: TestFile[], entries: Entry[]): (file: TestFile) => Partial<WatchedFile> {
  const isPython = ({ path }: TestFile): boolean => path.endsWith('.py');
  const sharedSkips = new Set(all.filter(({ skipsForOthers }) => skipsForOthers).map(isPython));
  const entriesOf = fileSearch(entries);
  return (file) => {
    const own = entriesOf(file.path);
    const hasFailedStandIn = own.some((entry) => hasFailed(entry) && scopeOf(entry));
    const expected = sharedSkips.has(isPython(file)) ? [] : file.plainTests;
    return {
      expected: expected.length > 0 ? expected : undefined,
      needsTests: (file.isNodeTest && (hasFailedStandIn || expected.length > 0)) || undefined,
    };
  };
}

/** Describes each test, or file of tests, that was sure to run and did not. `now` has the files as they are now. */
export function testsNotRun(watched: WatchedFile[], before: Entry[], entries: Entry[], now: TestFile[]): string[] {
  const entriesOf = fileSearch(entries);
  const entriesBefore = fileSearch(before);
  const known = new Set(watched.map(({ path }) => path));
  const present = new Set(now.map(({ path }) => path));
  const movedTo = new Map([...present].filter((path) => !known.has(path)).map((path) => [stemOf(path), path]));
  // Node 20 does not say which file a test is in.
  const unplaced = entries.filter(({ suite, file }) => suite === 'test' && file === undefined);
  const added = new Set(lacking(unplaced, before));
  const skippedBefore = new Set(before.filter((entry) => !hasRun(entry)).map(nameOf));

  return watched.flatMap(({ path: oldPath, expected = [], needsTests }) => {
    const path = present.has(oldPath) ? oldPath : movedTo.get(stemOf(oldPath));
    if (path === undefined) return [];
    const own = entriesOf(path);
    if (own.some(hasFailed)) return [];
    const standIn = own.find((entry) => scopeOf(entry)?.kind === 'file');
    if (standIn) return needsTests ? [`${path} ended before any of its tests ran`] : [];

    const old = entriesBefore(oldPath);
    const isUnplaced = own.length === 0 && old.some((entry) => scopeOf(entry)?.kind === 'file');
    const isOwn = (entry: Entry): boolean => added.has(entry) || expected.some((title) => hasTitle(entry, title));
    const tests = isUnplaced ? unplaced.filter(isOwn) : own;
    // A test that was skipped at the claim may stay skipped, unless a failed vitest hook caused the skip.
    const mayStaySkipped = (entry: Entry): boolean => skippedBefore.has(nameOf(entry)) && !old.some(hasFailed);
    const skipped = tests.filter((entry) => !hasRun(entry) && !mayStaySkipped(entry));
    const lost = expected.filter((title) => isSkipped(title, skipped, tests));
    if (lost.length > 0) return lost.map((title) => `${path} > ${title} was skipped`);
    // A file with no reported tests may belong to another runner.
    const reported = tests.filter((entry) => !scopeOf(entry) && (hasRun(entry) || mayStaySkipped(entry))).length;
    return reported > 0 && reported < expected.length ? [`${path} ran ${reported} of ${expected.length} tests`] : [];
  });
}

function isSkipped(title: string, skipped: Entry[], tests: Entry[]): boolean {
  if (skipped.some(({ name }) => name.startsWith(`${title}[`))) return true;
  // The end of another test's name may look like this title.
  const hasSameTitle = (entry: Entry): boolean => hasTitle(entry, title);
  return skipped.some(hasSameTitle) && !tests.filter(hasRun).some(hasSameTitle);
}

function hasTitle({ name }: Entry, title: string): boolean {
  return name === title || name.endsWith(` ${title}`);
}

/** Returns a search for the entries that name a file, as a path or as a Python module. */
function fileSearch(entries: Entry[]): (path: string) => Entry[] {
  const byKey = new Map<string, Entry[]>();
  for (const entry of entries) {
    const { file, suite } = entry;
    const modules = suite.split('.', 20).map((_, index, parts) => `${parts.slice(0, index + 1).join('/')}.py`);
    for (const key of file ? [posix.normalize(file)] : [suite, ...modules]) {
      if (!byKey.get(key)?.push(entry)) byKey.set(key, [entry]);
    }
  }
  return (path) => byKey.get(path) ?? [];
}
