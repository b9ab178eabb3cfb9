// `new_tests`: runs the tests that the commit adds against the base commit, where they must not pass.
import { join, relative } from 'node:path';
import type { Finding } from '../../core/task/criteria.ts';
import { count, listSome } from '../../core/text.ts';
import { type CheckContext, isFinding, passIf } from '../define.ts';
import { pathMatcher } from '../workspace/files.ts';
import type { Baseline } from './baseline.ts';
import {
  type Entry,
  hasFailed,
  hasPassed,
  hasRun,
  isInScope,
  lacking,
  nameOf,
  prefixSearch,
  scopeOf,
  standInsOf,
} from './entries.ts';
import type { Fields, NewTests } from './fields.ts';
import type { Report } from './report.ts';
import { openTestCommand, type Run } from './run.ts';
import { isDeclaredIn, readSources, readTestFiles, type Source } from './test-files.ts';

/** Where tests usually keep their helpers and data. Without those, a test would fail whatever the change does. */
const HELPERS = ['**/{test,tests,__tests__,__mocks__,testdata}', '**/conftest.py'];

interface NewTestsCheck {
  criterion: Fields;
  wanted: NewTests;
  context: CheckContext;
  /** Where the command ran in the checked commit, and the report of that run. */
  folder: string;
  report: Report;
  baseline: Baseline;
}

/** Gives the workspace in a checkout of the base commit with nothing laid over it. */
type PlainBase = () => Promise<string | Finding>;

export async function checkNewTests(check: NewTestsCheck): Promise<Finding> {
  const { wanted, context, baseline } = check;
  const { commit, checkOutBase } = context;
  if (!commit || !checkOutBase) return { status: 'error', observed: 'new_tests needs "commit: true"', lasting: true };
  const workspace = await context.workspace();
  if (isFinding(workspace)) return workspace;
  const { min = 1, files } = wanted;
  const advice = `Add tests in ${listSome(files)} that fail without the rest of your change.`;

  const testFiles = commit.changed.filter(pathMatcher(files));
  if (testFiles.length === 0) return passIf(false, `no file of new_tests has changed. ${advice}`);
  const sources = await readSources(workspace, testFiles, (path) => pathInReport(check, path));
  let checkout: ReturnType<PlainBase> | undefined;
  const plainBase: PlainBase = () => (checkout ??= checkOutBase([]));
  const tests = await findNewTests(check, sources, plainBase);
  if (isFinding(tests)) return tests;
  if (tests.length < min)
    return passIf(false, `${count(tests.length, 'new test')}, and the least is ${min}. ${advice}`);

  const helpers = await findHelpers(check, workspace, commit.changed);
  const run = await runAtBase(check, await checkOutBase([...new Set([...testFiles, ...helpers])]));
  if (isFinding(run)) return run;
  if (run.ending.exitCode === null) {
    const unfinished = `on the base commit with your test files, the run did not finish (${run.ending.account})`;
    return passIf(false, `${unfinished}. Make the new tests fail there, with a time limit of their own if they hang.`);
  }
  const outcomes = outcomesAtBase(tests, run, baseline, sources);
  if (outcomes.failed.length + outcomes.notLoaded.length < min) {
    return passIf(false, `${describeShortfall(outcomes, min)}. ${advice}`);
  }
  return (await findBrokenBase(check, run, plainBase)) ?? passIf(true, describeFailing(outcomes));
}

/** The tests that pass now, and that the base commit does not have. */
async function findNewTests(check: NewTestsCheck, sources: Source[], plainBase: PlainBase): Promise<Entry[] | Finding> {
  const { criterion, report, baseline } = check;
  const added = lacking(report.entries, baseline.entries).filter(
    (entry) => hasPassed(entry) && !entry.mayBeSkipped && !scopeOf(entry),
  );
  // An old test is missing from the baseline too if its file did not load, so the text of the files has to decide.
  const scopes = [...standInsOf(baseline.entries).values()];
  const mayBeOld = (test: Entry): boolean =>
    baseline.isIncomplete || scopes.some((scope) => (scope.kind === 'file' && !test.file) || isInScope(test, scope));
  if (!added.some(mayBeOld)) return added;
  const base = await plainBase();
  if (isFinding(base)) return base;
  const paths = new Set([...baseline.files, ...sources].map(({ path }) => join(criterion.cwd ?? '.', path)));
  const oldSources = await readSources(base, [...paths], (path) => pathInReport(check, path));
  const isIn = (files: Source[], test: Entry): boolean => files.some(({ mentions }) => mentions(test));
  return added.filter((test) => !mayBeOld(test) || (isIn(sources, test) && !isIn(oldSources, test)));
}

/** The changed files that have no tests and are in a usual place for helpers, unless `files` excludes them. */
async function findHelpers(
  { wanted, context }: NewTestsCheck,
  workspace: string,
  changed: string[],
): Promise<string[]> {
  const paths = changed.filter(pathMatcher([...HELPERS, ...wanted.files.filter((glob) => glob.startsWith('!'))]));
  const files = await readTestFiles(workspace, paths, context.cancelled);
  return files.filter(({ enabled }) => enabled === 0).map(({ path }) => path);
}

/** A finding is an error, since the run then says nothing about the work. */
async function runAtBase({ criterion, context }: NewTestsCheck, workspace: string | Finding): Promise<Run | Finding> {
  if (isFinding(workspace)) return workspace;
  const command = await openTestCommand(criterion, { ...context, workspace: async () => workspace });
  const run = isFinding(command) ? command : await command.run();
  return isFinding(run) ? { status: 'error', observed: `on the base commit: ${run.observed}` } : run;
}

/** If old tests failed beside the new ones, the cause may be an outage. They then fail on the base commit alone too. */
async function findBrokenBase(check: NewTestsCheck, run: Run, plainBase: PlainBase): Promise<Finding | undefined> {
  const lost = new Set(lostTests(check.baseline, run).map(nameOf));
  if (run.report && lost.size === 0) return undefined;
  const alone = await runAtBase(check, await plainBase());
  if (isFinding(alone)) return alone;
  const broken = (how: string): Finding => ({
    status: 'error',
    observed: `the failure of the new tests on the base commit shows nothing, since without them ${how}`,
  });
  if (!alone.report && alone.ending.exitCode !== 0) return broken(`the run writes no report (${alone.ending.account})`);
  const names = lostTests(check.baseline, alone)
    .map(nameOf)
    .filter((name) => lost.has(name));
  return names.length > 0 ? broken(`tests that passed at the claim do not pass there (${listSome(names)})`) : undefined;
}

function pathInReport({ criterion }: NewTestsCheck, path: string): string {
  return relative(join('/', criterion.cwd ?? '.'), join('/', path));
}

function describeFailing({ failed, notLoaded }: BaseOutcomes): string {
  const tests = [...failed, ...notLoaded];
  const names = tests.length > 0 ? ` (${listSome(tests.map(nameOf))})` : '';
  const unloaded = notLoaded.length > 0 ? `, of which ${notLoaded.length} did not load there` : '';
  return `${count(tests.length, 'new test')} failed on the base commit${names}${unloaded}`;
}

function describeShortfall(outcomes: BaseOutcomes, min: number): string {
  const listed = (tests: Entry[], what: string): string[] =>
    tests.length > 0 ? [`${tests.length} ${what} (${listSome(tests.map(nameOf), 2)})`] : [];
  return [
    `${describeFailing(outcomes)}, and the least is ${min}`,
    ...listed(outcomes.passed, 'passed there'),
    ...listed(outcomes.notRun, 'did not run there'),
  ].join('; ');
}

/** Each new test is in one list, or in none if it only groups others. */
interface BaseOutcomes {
  failed: Entry[];
  /** Their file or package did not load, or a hook failed. */
  notLoaded: Entry[];
  passed: Entry[];
  /** Skipped or absent with no failure to explain it, which shows nothing about the change. */
  notRun: Entry[];
}

/** `sources` are the files that were laid over the base commit. */
export function outcomesAtBase(tests: Entry[], run: Run, baseline: Baseline, sources: Source[]): BaseOutcomes {
  const entries = run.report?.entries ?? [];
  // An old test with the same name may account for a failure.
  const oldFailures = baseline.entries.filter((entry) => !hasPassed(entry));
  const others = lacking(tests, lacking(entries.filter(hasFailed), oldFailures));
  const failed = without(tests, others);

  const keyOf = (entry: Entry): string => `${entry.file}\0${nameOf(entry)}`;
  const ran = new Set(entries.filter(hasRun).map(keyOf));
  const passed = others.filter((test) => ran.has(keyOf(test)));
  const absent = without(others, passed);
  const notLoaded = absent.filter(loadFailureSearch(run, sources));

  // A Go test fails when its subtest does, and the two are one test.
  const hasPrefix = prefixSearch([...failed, ...notLoaded]);
  const isLeaf = (test: Entry): boolean => !hasPrefix(`${nameOf(test)}/`);
  return {
    failed: failed.filter(isLeaf),
    notLoaded: notLoaded.filter(isLeaf),
    passed,
    notRun: without(absent, notLoaded),
  };
}

/** The tests that passed at the baseline, and not in this run. */
function lostTests(baseline: Baseline, { report }: Run): Entry[] {
  return lacking(baseline.entries.filter(hasPassed), report?.entries.filter(hasPassed) ?? []);
}

/** Returns a predicate: is this test in one of `sources`, and did a failure keep it from running? */
function loadFailureSearch({ report, ending }: Run, sources: Source[]): (test: Entry) => boolean {
  const scopes = [...standInsOf(report?.entries ?? [])].flatMap(([entry, scope]) => (hasFailed(entry) ? scope : []));
  return (test) => {
    const own = sources.filter((source) => isDeclaredIn(source, test));
    if (own.length === 0) return false;
    // Some runners write no report if one file does not compile.
    if (!report) return ending.exitCode !== 0;
    // Node 20 does not say which file a test is in.
    const files = test.file ? [test.file] : own.map(({ path }) => path);
    return scopes.some((scope) => files.some((file) => isInScope({ ...test, file }, scope)));
  };
}

function without(all: Entry[], some: Entry[]): Entry[] {
  const removed = new Set(some);
  return all.filter((entry) => !removed.has(entry));
}
