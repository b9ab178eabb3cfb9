// Runs the tester's tests on the work, apart from all other checks, and says as little of them as a worker needs.
import { shorten } from '../../core/shortening.ts';
import { keptTests, type TriedTest } from '../../core/task/acceptance.ts';
import type { Finding } from '../../core/task/criteria.ts';
import { count, listSome } from '../../core/text.ts';
import { type AcceptanceRound, ask, isFinding, passIf } from '../define.ts';
import { type AcceptanceRun, addFiles, runAcceptanceTests, suiteOf, type TestResult } from './acceptance-run.ts';
import { indented } from './feedback.ts';
import type { Suite } from './suite.ts';

const [NAMES_SHOWN, ERRORS_SHOWN, MESSAGE_LENGTH] = [30, 5, 1000];
const WITH_OWN_TESTS = "Is it right that the tester's tests pass only with the worker's changes to test files?";

type Run = AcceptanceRun<TriedTest> & { needsOwnTests?: true };

/** Two, unless the first settles that the work fails. */
type AcceptanceRuns = Run[] | Finding;

/** The runs are made once, however often they are asked for. */
export function runTesterTests(suite: Suite): Promise<AcceptanceRuns> | undefined {
  const { checkout } = suite.context;
  const id = suiteOf(suite.criterion);
  const { acceptance } = checkout ?? {};
  const tests = acceptance ? keptTests(acceptance.tester).filter((test) => test.suite === id) : [];
  if (!acceptance || tests.length === 0) return undefined;
  return checkout?.once(`acceptance tests of ${id}`, () => runTwice(suite, acceptance, tests));
}

async function runTwice(
  { criterion, context, changed }: Suite,
  acceptance: AcceptanceRound,
  tests: TriedTest[],
): Promise<AcceptanceRuns> {
  const [workspace, all] = await Promise.all([acceptance.checkOut(), acceptance.readFiles()]);
  if (isFinding(workspace)) return workspace;
  const files = all.filter(({ path }) => tests.some((test) => test.path === path));
  const run = (): Promise<Run | Finding> => runAcceptanceTests(criterion, context, { workspace, files, tests });
  async function runBeside(others: 'base' | 'head'): Promise<Run | Finding> {
    await changed.putInto(workspace as string, { tests: others, code: 'head' });
    await addFiles(workspace as string, files);
    return run();
  }

  // The worker's own tests and helpers could clash with these, or disarm them.
  let first = await runBeside('base');
  if (isFinding(first)) return first;
  // The task may be to change a helper. And where tests are compiled together, the base's may no longer fit the code.
  const changesHelper = changed.files.some(
    ({ texts, base, isSource }) => texts.base !== undefined && base.tests.length === 0 && !isSource,
  );
  const mayNeedOwn = lacksTests(first) ? changed.files.length > 0 : changesHelper && !allPass(first) && !first.timedOut;
  if (mayNeedOwn) {
    const beside = await runBeside('head');
    if (isFinding(beside)) return beside;
    if (!allPass(beside)) return [lacksTests(beside) ? first : beside];
    first = { ...beside, needsOwnTests: true };
  }
  const second = first.timedOut || lacksTests(first) ? first : await run();
  return isFinding(second) ? second : [first, second];
}

function lacksTests({ results }: Run): boolean {
  return results.some(({ outcome }) => outcome === 'does not load');
}

function allPass({ results }: Run): boolean {
  return results.every(({ outcome }) => outcome === 'passes');
}

export function judgeTesterRuns({ tester }: AcceptanceRound, runs: Run[]): Finding {
  const tests = keptTests(tester);
  const results = runs.flatMap((run) => run.results);
  const resultsOf = (test: TriedTest): TestResult<TriedTest>[] => results.filter((result) => result.test === test);
  const lost = tests.find((test) => resultsOf(test).length === 0);
  if (lost) {
    const observed = `the junit criterion that writes ${lost.suite} has not run the tester's tests; fix it, or drop them`;
    return { status: 'error', observed };
  }

  const dropped = tester.tests.length - tests.length;
  const subject = `${count(tests.length, 'acceptance test')} that the tester ${tester.name} wrote before the work${dropped > 0 ? ` (an operator dropped ${dropped} more)` : ''}`;
  const troubled = tests.flatMap((test) => resultsOf(test).find(({ outcome }) => outcome !== 'passes') ?? []);
  const needsOwnTests = runs.some((run) => run.needsOwnTests);
  if (troubled.length === 0) {
    const observed = `the work passes the ${subject}`;
    return needsOwnTests
      ? ask(WITH_OWN_TESTS, `${observed}, but not beside the tests of the base`)
      : passIf(true, observed);
  }
  const evidence = {
    tests: troubled.map(
      ({ test, outcome, failure }) => failure ?? { name: test.name, message: `It ${outcome}.`, output: '' },
    ),
    output: [
      ...new Set(
        runs.filter((run) => run.results.some((result) => troubled.includes(result))).map(({ output }) => output),
      ),
    ].join('\n'),
  };
  const failing = troubled.filter(({ test }) => resultsOf(test).every(({ outcome }) => outcome !== 'passes'));
  if (failing.length === 0) {
    const names = troubled.map(({ test }) => test.name);
    const question = `Is it no fault of the work that the tester's test ${listSome(names, 1)} fails only now and then?`;
    return {
      ...ask(
        needsOwnTests ? `${question} ${WITH_OWN_TESTS}` : question,
        `These failed in one run and passed in another: ${listSome(names, NAMES_SHOWN)}`,
      ),
      evidence,
    };
  }

  const isShown = ({ test, failure }: TestResult<TriedTest>): boolean =>
    failure !== undefined && (tester.shown === undefined ? !tester.is_final : tester.shown === test.name);
  const shown = failing.find(isShown);
  const loadErrors = [...new Set(runs.flatMap((run) => run.loadErrors))].slice(0, ERRORS_SHOWN);
  const lines = [
    `the work fails ${failing.length} of the ${subject}`,
    ...failing
      .slice(0, NAMES_SHOWN)
      .flatMap((result) => [
        result.outcome === 'fails' ? result.test.name : `${result.test.name} (${result.outcome})`,
        ...(result === shown ? [indented(shorten(result.failure?.message ?? '', MESSAGE_LENGTH))] : []),
      ]),
    ...loadErrors.map(indented),
    'You cannot see these tests, and get the message of one at most. Fix the cause for all inputs that the task covers.',
  ];
  return { status: 'fail', observed: lines.filter(Boolean).join('\n'), shown_test: shown?.test.name, evidence };
}
