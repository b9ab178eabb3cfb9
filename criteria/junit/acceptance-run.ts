// One run of a tester's tests, and what became of each.
import { mkdir, writeFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import type { TestFile } from '../../core/contract/acceptance.ts';
import type { FailedTest } from '../../core/contract/evidence.ts';
import { oneLine, reportsError } from '../../core/shortening.ts';
import type { TriedTest } from '../../core/task/acceptance.ts';
import type { Finding } from '../../core/task/criteria.ts';
import { type CheckContext, isFinding } from '../define.ts';
import { copyOver } from '../workspace/checkouts.ts';
import { withScratchFolder } from '../workspace/scratch-folders.ts';
import { entrySearch } from './declarations.ts';
import { type Entry, hasFailed, hasPassed, standInsOf } from './entries.ts';
import { readFailures } from './failures.ts';
import type { Fields } from './fields.ts';
import { runFiles } from './run.ts';
import { entriesOf, isError } from './suite.ts';

const ERROR_LENGTH = 300;
/** A shorter line of code, such as a brace, gives nothing away, and may be part of any message. */
const TELLING_LINE = 12;
/** The words that any error, any test and any task may have. */
const COMMON_WORD =
  /^(the|and|not|for|from|import|tests?|error|name|module|file|function|find|found|cannot|this|with)$/i;

type Named = Pick<TriedTest, 'name' | 'path'>;

export interface TestResult<Test extends Named> {
  test: Test;
  outcome: TriedTest['at_base'] | 'is skipped' | 'is not run';
  /** Under the test's declared name, since a report's may have a parameter's value. */
  failure: FailedTest | undefined;
}

export interface AcceptanceRun<Test extends Named> {
  results: TestResult<Test>[];
  timedOut: boolean;
  /** Why tests do not load, without any line of theirs. */
  loadErrors: string[];
  output: string;
}

/** Equal for two criteria that run the same tests. */
export function suiteOf({ cwd = '.', report }: Fields): string {
  return join(cwd, report);
}

export function addFiles(workspace: string, files: TestFile[]): Promise<void> {
  return withScratchFolder(async (folder) => {
    for (const { path, text } of files) {
      await mkdir(dirname(join(folder, path)), { recursive: true });
      await writeFile(join(folder, path), text);
    }
    await copyOver(
      folder,
      workspace,
      files.map(({ path }) => path),
    );
  });
}

/** The files have to be in the workspace. Whatever else the command runs decides nothing. */
export async function runAcceptanceTests<Test extends Named>(
  criterion: Fields,
  context: CheckContext,
  { workspace, files, tests }: { workspace: string; files: TestFile[]; tests: Test[] },
): Promise<AcceptanceRun<Test> | Finding> {
  const confined: CheckContext = {
    ...context,
    workspace: async () => workspace,
    cache: { name: 'commits', writes: false },
    commit: context.commit && { ...context.commit, hidesOutput: true },
  };
  const run = await runFiles(
    criterion,
    confined,
    files.map(({ path }) => path),
  );
  if (isError(run)) return run;
  const { exitCode, output } = isFinding(run) ? { exitCode: 1, output: run.evidence?.output ?? '' } : run.ending;
  const entries = entriesOf(run);
  const standIns = standInsOf(entries);
  // ava reports a file that does not load as a test that is named after the file.
  const isAboutFile = ({ name }: Entry): boolean => files.some(({ path }) => name.includes(basename(path)));
  const failedStandIns = entries.filter((entry) => hasFailed(entry) && (standIns.has(entry) || isAboutFile(entry)));
  const entriesFor = entrySearch(entries.filter((entry) => !standIns.has(entry)));
  const found = tests.map((test) => ({ test, own: entriesFor({ path: test.path, title: test.name }) }));
  const reading = { cwd: criterion.cwd, folder: resolve(workspace, criterion.cwd ?? '.'), mask: context.mask };

  function whyMissing({ path }: Named): TestResult<Test>['outcome'] {
    // In Go, one test's panic ends the others of its package.
    const hasCrashed =
      path.endsWith('.go') &&
      /^panic: /m.test(output) &&
      found.some(({ test, own }) => dirname(test.path) === dirname(path) && own.some(hasFailed));
    if (exitCode === null || hasCrashed) return 'does not finish';
    return failedStandIns.length > 0 || (exitCode !== 0 && entries.length === 0) ? 'does not load' : 'is not run';
  }
  const results: TestResult<Test>[] = [];
  for (const { test, own } of found) {
    const [failure] = await readFailures(own.filter(hasFailed).slice(0, 1), reading, context.cancelled);
    const outcome = failure
      ? 'fails'
      : own.length === 0
        ? whyMissing(test)
        : own.every(hasPassed)
          ? 'passes'
          : 'is skipped';
    results.push({ test, outcome, failure: failure && { ...failure, name: test.name } });
  }

  const lacksTests = results.some(({ outcome }) => outcome === 'does not load');
  const causes = lacksTests ? await readFailures(failedStandIns, reading, context.cancelled) : [];
  const loadErrors = lacksTests
    ? errorLines([...causes.flatMap((cause) => [cause.message, cause.output]), output], files)
    : [];
  return { results, timedOut: exitCode === null, loadErrors, output };
}

/** The names that both an error and a file of tests have. The file's own name is after the task's subject, and says nothing. */
export function sharedNames(error: string, { path, text }: TestFile): string[] {
  const used = namesIn(text);
  const named = namesIn(error.replaceAll(path, '').replaceAll(basename(path), ''));
  return [...named].filter((name) => used.has(name) && !COMMON_WORD.test(name));
}

export function namesIn(text: string): Set<string> {
  return new Set(text.match(/[\p{L}_][\p{L}\d_]+/gu));
}

/** Those that name something in the tests come first. */
function errorLines(texts: string[], files: TestFile[]): string[] {
  const linesOf = (text: string): string[] => text.split('\n').map((line) => line.trim());
  const code = files.flatMap(({ text }) => linesOf(text)).filter(({ length }) => length >= TELLING_LINE);
  // TAP has an error's name and its message on separate lines.
  const errors = texts.flatMap(linesOf).filter((line) => reportsError(line) || line.startsWith('message: '));
  const namesCode = (line: string): boolean => files.some((file) => sharedNames(line, file).length > 0);
  return [...new Set([...errors.filter(namesCode), ...errors])]
    .filter((line) => !code.some((quoted) => line.includes(quoted)))
    .map((line) => oneLine(line, ERROR_LENGTH));
}
