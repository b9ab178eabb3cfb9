// Whether a tester's tests can be used: at the base they run, give the same result twice, and at least one fails.
import { lstat } from 'node:fs/promises';
import { join } from 'node:path';
import type { TestFile } from '../../core/contract/acceptance.ts';
import { LIMITS } from '../../core/limits.ts';
import { shorten } from '../../core/shortening.ts';
import { isProof, type TrialOutcome, type TriedTest } from '../../core/task/acceptance.ts';
import type { Finding } from '../../core/task/criteria.ts';
import { listSome } from '../../core/text.ts';
import { type CheckContext, isFinding } from '../define.ts';
import { readTestCode } from '../tests/test-code.ts';
import { pathMatcher } from '../workspace/files.ts';
import { git } from '../workspace/git.ts';
import { isWithin } from '../workspace/workspace.ts';
import { type AcceptanceRun, addFiles, namesIn, runAcceptanceTests, sharedNames, suiteOf } from './acceptance-run.ts';
import type { Baseline } from './baseline.ts';
import { entrySearch } from './declarations.ts';
import type { Fields } from './fields.ts';
import { timeAtBase } from './suite.ts';

const LEAST_TIME_MS = 120_000;
const [NAME_LENGTH, NAMES_SHOWN, OUTPUT_SHOWN] = [300, 10, 4000];

type Declared = Omit<TriedTest, 'at_base'>;

interface Known {
  baseline: Baseline;
  /** The task's, and the interface that the tester has stated. */
  words: string;
  /** The tests that another suite runs. */
  taken: TriedTest[];
}

/** The outcome for each file that this suite should run. */
export async function tryWithSuite(
  criterion: Fields,
  context: CheckContext,
  known: Known,
): Promise<Map<string, TrialOutcome> | Finding> {
  const workspace = await context.workspace();
  if (isFinding(workspace)) return workspace;
  const isTestFile = pathMatcher(criterion.test_files ?? []);
  const files: TestFile[] = [];
  const tests: Declared[] = [];
  for (const file of (await context.checkout?.acceptance?.readFiles()) ?? []) {
    const { path } = file;
    const isOwn = isTestFile(path) && isWithin(join('/', criterion.cwd ?? '.'), join('/', path));
    const declared = isOwn && !known.taken.some((test) => test.path === path) ? declaredIn(file, criterion) : [];
    if (declared.length === 0 || (await lstat(join(workspace, path)).catch(() => null))) continue;
    files.push(file);
    tests.push(...declared);
  }
  if (files.length === 0) return new Map();

  const limited = { ...context, timeoutMs: timeAtBase(known.baseline, context, LEAST_TIME_MS) };
  const run = (): ReturnType<typeof runAcceptanceTests<Declared>> =>
    runAcceptanceTests(criterion, limited, { workspace, files, tests });
  await addFiles(workspace, files);
  const first = await run();
  if (isFinding(first)) return first;
  const second = first.timedOut ? first : await run();
  if (isFinding(second)) return second;
  // The next suite takes only files that are new.
  await git(workspace, ['--literal-pathspecs', 'clean', '-fxq', '--', ...files.map(({ path }) => path)]);
  return new Map(files.map((file) => [file.path, judgeFile(file, first, second, known)]));
}

function declaredIn({ path, text }: TestFile, criterion: Fields): Declared[] {
  const { tests } = readTestCode(path, text);
  return [...new Set(tests.map(({ title }) => title))].map((name) => ({
    name,
    path,
    suite: suiteOf(criterion),
    asserts: tests.some(({ title, asserts }) => title === name && asserts),
  }));
}

function judgeFile(
  file: TestFile,
  first: AcceptanceRun<Declared>,
  second: AcceptanceRun<Declared>,
  { baseline, words }: Known,
): TrialOutcome {
  const results = first.results.filter(({ test }) => test.path === file.path);
  const having = (wanted: string): Declared[] =>
    results.flatMap(({ test, outcome }) => (outcome === wanted ? test : []));
  const tests = results.map(({ test }) => test);
  const oldEntriesOf = entrySearch(baseline.entries);
  const faults: [cause: string, concerned: Declared[]][] = [
    [
      'Each test needs a name that is written out, and short.',
      tests.filter(({ name }) => !/\p{L}/u.test(name) || name.length > NAME_LENGTH),
    ],
    [
      'Some tests have the names of others in the project.',
      tests.filter(({ path, name }) => oldEntriesOf({ path, title: name }).length > 0),
    ],
    [
      'The tests do not end in time. A test that may hang needs a time limit of its own.',
      first.timedOut || second.timedOut ? tests : [],
    ],
    ["The project's test command does not run some of the tests.", having('is not run')],
    ['Some tests are skipped.', having('is skipped')],
    [
      'Some tests give another result in a second run.',
      results.flatMap(({ test, outcome }) =>
        second.results.some((again) => again.test === test && again.outcome === outcome) ? [] : test,
      ),
    ],
    [
      'The tests do not load, and not for lack of a name that the task gives or that you have stated as the interface.',
      namesWhatIsToCome(first.loadErrors, file, words) ? [] : having('does not load'),
    ],
  ];
  const [cause, concerned = []] = faults.find(([, some]) => some.length > 0) ?? [];
  if (!cause)
    return { tests: results.map(({ test, outcome }) => ({ ...test, at_base: outcome as TriedTest['at_base'] })) };
  const names = listSome(
    concerned.map(({ name }) => name),
    NAMES_SHOWN,
  );
  return {
    objection: `${cause}\nIn ${file.path}: ${names}\nThe command printed:\n${shorten(first.output, OUTPUT_SHOWN)}`,
  };
}

/** Tests with a mistake of their own would not load after the work either, and so fail every right solution. */
function namesWhatIsToCome(errors: string[], file: TestFile, words: string): boolean {
  const given = namesIn(words);
  return sharedNames(errors.join('\n'), file).some((name) => given.has(name));
}

export function judgeTesterTests(tests: TriedTest[]): TrialOutcome {
  if (tests.length === 0)
    return { objection: "There is no new file that matches the project's test files and declares a test." };
  if (tests.length > LIMITS.acceptanceTests) return { objection: `There are over ${LIMITS.acceptanceTests} tests.` };
  if (tests.some(isProof)) return { tests };
  return {
    objection: 'No test with an assertion fails before the work, so the tests cannot show that the task is done.',
  };
}
