// Acceptance tests: those that a second agent, the tester, writes from a task's words before the work.
import type { AcceptanceTest } from '../contract/acceptance.ts';
import type { Criterion } from '../contract/criteria.ts';
import type { TaskView } from '../contract/responses.ts';
import { count } from '../text.ts';

export const TRIAL_WORKFLOW = 'tryAcceptanceTests';

export interface TriedTest extends Omit<AcceptanceTest, 'dropped'> {
  /** Identifies the `junit` criterion whose command runs the test. */
  suite: string;
  asserts: boolean;
  dropped?: true;
}

/** What the tester has left for a task and its correction tasks. The files are stored apart, so that no history has them. */
export interface Tester {
  name: string;
  outcome: NonNullable<TaskView['tester']>['outcome'];
  /** Why there are no tests. */
  reason?: string | undefined;
  interface?: string | undefined;
  /** Of the stored files. */
  digest?: string | undefined;
  tests: TriedTest[];
  /** The one test whose message the worker gets: the first that failed in a verdict or a dry run. */
  shown?: string | undefined;
}

export interface Acceptance extends Tester {
  /** A final task cannot record which test's message was shown. */
  is_final?: boolean;
  /** The files themselves, for a runner. */
  packed?: string | undefined;
}

/** The tests that can be used, or why they cannot. The first line of an objection quotes nothing of them. */
export type TrialOutcome = { tests: TriedTest[] } | { objection: string };

interface TestSuite extends Criterion {
  run: string;
  cwd?: string;
  test_files: string[];
}

/** The criteria whose commands can run a tester's tests: `proof` runs those of the suites that are listed before it. */
export function testSuitesOf<Some extends Criterion>(criteria: Some[]): (Some & TestSuite)[] {
  const proof = criteria.findIndex(({ type }) => type === 'proof');
  return criteria.filter(
    (criterion, index): criterion is Some & TestSuite =>
      index < proof && criterion.type === 'junit' && criterion.test_files !== undefined,
  );
}

/** A tester that failed may try again, as long as no work has been handed in. */
export function takesTests(
  task: Pick<TaskView, 'id' | 'root_id' | 'attempts'> & { tester?: Pick<Tester, 'outcome'> | null | undefined },
): boolean {
  return task.id === task.root_id && task.attempts === 0 && (task.tester?.outcome ?? 'failed') === 'failed';
}

export function keptTests({ tests }: Tester): TriedTest[] {
  return tests.filter(({ dropped }) => !dropped);
}

export function isProof({ at_base, asserts }: TriedTest): boolean {
  return asserts && (at_base === 'fails' || at_base === 'does not load');
}

export function testerView(tester: Tester): NonNullable<TaskView['tester']> {
  const { name, outcome, reason } = tester;
  return { name, outcome, reason, interface: tester.interface, tests: keptTests(tester).length };
}

/** Words that follow the tester's name. */
export function whatTesterDid({ outcome, reason, tests }: NonNullable<TaskView['tester']>): string {
  if (outcome === 'wrote') return `wrote ${count(tests, 'acceptance test')}`;
  return `${outcome === 'declined' ? 'declined to write tests' : 'left no tests'}: ${reason}`;
}
