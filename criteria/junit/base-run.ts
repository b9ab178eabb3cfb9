// What a run on the base commit, with the new test files over it, shows about the new tests.
import type { Baseline } from './baseline.ts';
import { type Entry, hasFailed, hasPassed, hasRun, lacking, nameOf, prefixSearch } from './entry.ts';
import type { Run } from './run.ts';
import { isDeclaredIn, type Source } from './sources.ts';
import { isInScope, standInsOf } from './stand-ins.ts';

/** Each new test is in one list, or in none if it only groups others. */
export interface BaseOutcomes {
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
export function lostTests(baseline: Baseline, { report }: Run): Entry[] {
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
