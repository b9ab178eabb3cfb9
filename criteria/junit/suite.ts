// A `junit` criterion with `test_files`, and the runs of its tests that one verdict needs.
import { resolve } from 'node:path';
import type { FailedTest } from '../../core/contract/evidence.ts';
import { EVIDENCE_LIMITS } from '../../core/limits.ts';
import type { Finding } from '../../core/task/criteria.ts';
import { listSome } from '../../core/text.ts';
import { essentials } from '../command/output.ts';
import { type CheckContext, isFinding } from '../define.ts';
import { type ChangedTests, readChangedTests } from '../tests/changed-tests.ts';
import type { DeclaredTest } from '../tests/test-code.ts';
import type { Baseline } from './baseline.ts';
import { entrySearch, mayBeIn } from './declarations.ts';
import { type Entry, nameOf, type ReportedEntry } from './entries.ts';
import { readFailures } from './failures.ts';
import { describeFailures } from './feedback.ts';
import type { Fields } from './fields.ts';
import { type Run, runFiles } from './run.ts';

/** A test of a fix for slowness may never end at the base. It gets this many times as long as all tests took there. */
const [TIMES_BASELINE, LEAST_TIME_MS] = [3, 30_000];
const ROOM_FOR_FAILURES = 2500;

/** Each method takes the test files to run, from the workspace. None means all. */
export interface Suite {
  criterion: Fields;
  context: CheckContext;
  baseline: Baseline;
  changed: ChangedTests;
  /** The commit as it is. */
  run(paths: string[]): Promise<Run | Finding>;
  /** The base's tests on the commit's code. */
  runOldTests(paths: string[]): Promise<Run | Finding>;
  /** The base's code, with the tests of either commit. */
  runOldCode(tests: 'base' | 'head', paths: string[]): Promise<Run | Finding>;
  /** The declaration of each entry that has one, in these files or in any. */
  findDeclarations<Found extends Entry>(entries: Found[], paths?: string[]): Promise<Map<Found, DeclaredTest>>;
  /** The files that hold all of these entries, or none if that is not known. */
  filesOf(entries: Entry[]): Promise<string[]>;
  /** `output` is the command's. With hidden files, `observed` has only names. */
  describe(failed: ReportedEntry[], output?: string): Promise<{ tests: FailedTest[]; observed: string }>;
}

export async function openSuite(
  criterion: Fields,
  context: CheckContext,
  baseline: Baseline,
): Promise<Suite | Finding> {
  const changed = await readChangedTests(criterion.test_files ?? [], context);
  if (isFinding(changed)) return changed;
  const workspace = (await context.workspace()) as string;
  let baseCheckout: Promise<string | Finding> | undefined;
  let testsAtBase = 'base';

  async function findDeclarations<Found extends Entry>(
    entries: Found[],
    paths: string[] = [],
  ): Promise<Map<Found, DeclaredTest>> {
    const tests = await (changed as ChangedTests).findTests(
      (path) => (paths.length === 0 || paths.includes(path)) && entries.some((entry) => mayBeIn(entry, path)),
    );
    const entriesOf = entrySearch(entries);
    // The most exact title comes last, and wins.
    const sorted = (tests ?? []).toSorted(
      (a, b) => a.title.replaceAll('*', '').length - b.title.replaceAll('*', '').length,
    );
    return new Map(sorted.flatMap((test) => entriesOf(test).map((entry) => [entry, test] as const)));
  }

  return {
    criterion,
    context,
    baseline,
    changed,
    findDeclarations,
    run: (paths) => runFiles(criterion, context, paths),
    async runOldTests(paths) {
      await changed.putInto(workspace, { tests: 'base', code: 'head' });
      try {
        return await runFiles(criterion, context, paths);
      } finally {
        await changed.putInto(workspace, { tests: 'head', code: 'head' });
      }
    },
    async runOldCode(tests, paths) {
      baseCheckout ??= context.checkOutBase?.([]);
      const base = await baseCheckout;
      if (typeof base !== 'string') return base as Finding;
      if (tests !== testsAtBase) await changed.putInto(base, { tests, code: 'base' });
      testsAtBase = tests;
      const timeoutMs = timeAtBase(baseline, context, LEAST_TIME_MS);
      return runFiles(criterion, { ...context, timeoutMs, workspace: async () => base }, paths);
    },
    async describe(failed, output = '') {
      const reading = { cwd: criterion.cwd, folder: resolve(workspace, criterion.cwd ?? '.'), mask: context.mask };
      const tests = await readFailures(failed.slice(0, EVIDENCE_LIMITS.tests), reading, context.cancelled);
      const observed = context.commit?.hidesOutput
        ? listSome(failed.map(nameOf), 10)
        : describeFailures(tests, failed.length, essentials(output), ROOM_FOR_FAILURES);
      return { tests, observed };
    },
    async filesOf(entries) {
      const declared = await findDeclarations(entries);
      return declared.size < entries.length ? [] : [...new Set([...declared.values()].map(({ path }) => path))];
    },
  };
}

export function timeAtBase({ durationMs }: Baseline, { timeoutMs }: CheckContext, leastMs: number): number {
  return Math.min(Math.max(TIMES_BASELINE * (durationMs ?? timeoutMs), leastMs), timeoutMs);
}

export function entriesOf(run: Run | Finding): ReportedEntry[] {
  return isFinding(run) ? [] : (run.report?.entries ?? []);
}

/** Returns a predicate: does one of the entries have this entry's name? */
export function isAmong(entries: Entry[]): (entry: Entry) => boolean {
  const keyOf = ({ suite, name }: Entry): string => `${suite}\0${name}`;
  const keys = new Set(entries.map(keyOf));
  return (entry) => keys.has(keyOf(entry));
}

export function isError(run: Run | Finding): run is Finding {
  return isFinding(run) && run.status === 'error';
}
