import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Mutex } from 'async-mutex';
import type { CriterionOf, Finding } from '../../core/criteria.ts';
import { messageOf } from '../../core/errors.ts';
import { count, listSome } from '../../core/text.ts';
import { type Before, type CheckContext, isFinding, type Measured, passIf } from './checker.ts';
import { findFiles, readStart, withFile } from './tools/files.ts';
import { readJunitReport, type TestCase } from './tools/junit-report.ts';
import { type Ending, openShell, type Shell } from './tools/shell.ts';

const MAX_REPORT_BYTES = 32 * 1024 * 1024;

/** Two runs that write the same report would each read the other's. */
const turns = new Map<string, Mutex>();

export async function junit(
  criterion: CriterionOf<'junit'>,
  context: CheckContext,
  before: Before<TestCase[]>,
): Promise<Measured<TestCase[]>> {
  const { commandEnv } = context;
  // Or one file that does not import yet would keep every other test out of the baseline.
  const PYTEST_ADDOPTS = `${commandEnv?.PYTEST_ADDOPTS ?? ''} --continue-on-collection-errors`;
  const shell = await openShell(criterion, { ...context, commandEnv: commandEnv && { ...commandEnv, PYTEST_ADDOPTS } });
  if (isFinding(shell)) return shell;
  const key = join(shell.folder, criterion.report);
  const turn = turns.get(key) ?? new Mutex();
  turns.set(key, turn);
  try {
    const run = await turn.runExclusive(() => runTests(shell, criterion.report, context.cancelled));
    if (isFinding(run)) return { ...run, warning: run.observed };
    const { ending, tests } = run;
    // The list of a run that was cut short would guard too little.
    if (ending.exitCode === null) return { status: before === undefined ? 'error' : 'fail', observed: ending.account };
    if (!tests) {
      const observed = `this run wrote no ${criterion.report}; ${ending.account}`;
      return { status: 'fail', observed, warning: observed };
    }
    const warning = tests.some(({ name }) => name !== '') ? undefined : 'the report has no test, so none is guarded';
    return { ...compare(criterion, ending, tests, before), snapshot: tests, warning };
  } finally {
    if (!turn.isLocked()) turns.delete(key);
  }
}

interface Run {
  ending: Ending;
  /** Null if it wrote no report. */
  tests: TestCase[] | null;
}

async function runTests(shell: Shell, pattern: string, signal: AbortSignal): Promise<Run | Finding> {
  // Only what reads as a report is removed, so a careless pattern costs no pom.xml.
  const others = new Map<string, number>();
  for (const path of await findFiles(shell.folder, [pattern], signal)) {
    const { tests, modified } = await readReport(shell.folder, path);
    if (Array.isArray(tests)) await rm(join(shell.folder, path), { force: true });
    else others.set(path, modified);
  }

  const ending = await shell.run();
  if (isFinding(ending)) return ending;
  if (ending.exitCode === null) return { ending, tests: null };

  const reports: TestCase[][] = [];
  for (const path of await findFiles(shell.folder, [pattern], signal)) {
    const { tests, modified } = await readReport(shell.folder, path);
    if (tests === null || others.get(path) === modified) continue;
    if (isFinding(tests)) return { ...tests, observed: `${path}: ${tests.observed}; ${ending.account}` };
    reports.push(tests);
  }
  return { ending, tests: reports.length > 0 ? reports.flat() : null };
}

async function readReport(
  folder: string,
  path: string,
): Promise<{ tests: TestCase[] | null | Finding; modified: number }> {
  let modified = 0;
  const tests = await withFile(folder, path, async (file, stats): Promise<TestCase[] | null | Finding> => {
    modified = stats.ctimeMs;
    if (stats.size > MAX_REPORT_BYTES) return { status: 'error', observed: 'larger than 32 MiB' };
    const xml = await readStart(file, MAX_REPORT_BYTES);
    try {
      return readJunitReport(xml);
    } catch (error) {
      return { status: 'fail', observed: `not well-formed XML (${messageOf(error)})` };
    }
  });
  return { tests, modified };
}

function compare(
  { min_tests = 1 }: CriterionOf<'junit'>,
  ending: Ending,
  tests: TestCase[],
  before: Before<TestCase[]>,
): Finding {
  const ran = (cases: TestCase[]): TestCase[] => cases.filter(({ outcome }) => outcome !== 'skipped');
  const earlier = realTests(before ?? []);
  const gone = lacking(earlier, tests);
  const suitesGone = (before ?? []).filter(
    ({ suite, name }) =>
      name === '' && !ran(tests).some((test) => `${test.suite.replace('$', '.')}.`.startsWith(`${suite}.`)),
  );
  const faults = Object.entries({
    failed: tests.filter(({ outcome }) => outcome === 'failed'),
    gone: [...gone, ...suitesGone],
    'newly skipped': lacking(lacking(ran(earlier), ran(tests)), gone),
  }).flatMap(([fault, cases]) => (cases.length > 0 ? `${cases.length} ${fault} (${listSome(cases.map(nameOf))})` : []));

  const passed = tests.filter(({ outcome }) => outcome === 'passed').length;
  if (faults.length === 0 && ending.exitCode !== 0) faults.push(`but ${ending.account}`);
  const unguarded = before !== undefined && earlier.length === 0 ? ['there was no test at the baseline'] : [];
  return passIf(
    faults.length === 0 && passed >= min_tests,
    [`${count(passed, 'test')} passed`, ...faults, ...unguarded].join('; '),
  );
}

/** Without the entries that stand for a failure around the tests, and go when it is mended. */
function realTests(cases: TestCase[]): TestCase[] {
  const names = cases.map(nameOf);
  const isHook = (test: TestCase, index: number): boolean =>
    // vitest names a failed hook after its describe block, and pytest repeats a test whose teardown fails.
    names.some((name) => name.startsWith(`${nameOf(test)} > `)) ||
    (names[index - 1] === nameOf(test) && cases[index - 1]?.outcome === 'failed');
  return cases.filter((test, index) => test.name !== '' && !(test.outcome === 'failed' && isHook(test, index)));
}

/** Those of `wanted` that `present` does not have. Two tests of one name count as two. */
function lacking(wanted: TestCase[], present: TestCase[]): TestCase[] {
  const left = new Map<string, number>();
  for (const name of present.map(nameOf)) left.set(name, (left.get(name) ?? 0) + 1);
  return wanted.filter((test) => {
    const copies = left.get(nameOf(test)) ?? 0;
    left.set(nameOf(test), copies - 1);
    return copies <= 0;
  });
}

function nameOf({ suite, name }: TestCase): string {
  return [suite, name].filter(Boolean).join(' > ');
}
