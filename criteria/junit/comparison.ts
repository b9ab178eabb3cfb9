import { findAllowedFailures } from './allowed-failures.ts';
import type { Baseline } from './baseline.ts';
import { type Entry, hasFailed, hasRun, lacking, nameOf, prefixSearch, type ReportedEntry } from './entry.ts';
import { testsNotRun } from './expected-tests.ts';
import type { Fields } from './fields.ts';
import { findRequiredTests, type RequiredTests } from './must-pass.ts';
import type { Report } from './report.ts';
import { scopeOf } from './stand-ins.ts';
import { findTestFiles, readTestFiles, stemOf, type TestFile } from './test-files.ts';

/** How a run differs from the baseline. */
export interface Comparison {
  passed: number;
  failed: ReportedEntry[];
  /** Failures that `allow_failing_before` covers. They are not in `failed`. */
  allowed: ReportedEntry[];
  required: RequiredTests;
  unknown: ReportedEntry[];
  gone: Entry[];
  /** Each suite that lost tests gained as many, as it does when their names change on every run. */
  mayBeRenamed: boolean;
  newlySkipped: Entry[];
  /** How many more tests the totals count as not run, without saying which. */
  newlyUnmarked: number;
  /** Test files that the baseline's report left out, and that are gone or have fewer tests. */
  reducedFiles: string[];
  /** Tests that the baseline's report left out, and that were sure to run but did not. */
  notRun: string[];
}

export async function compare(
  { must_pass = [], allow_failing_before }: Pick<Fields, 'must_pass' | 'allow_failing_before'>,
  baseline: Baseline,
  report: Report,
  folder: string,
  signal: AbortSignal,
): Promise<Comparison> {
  const { entries, unmarkedSkips } = report;
  const files = await readWatchedFiles(baseline, entries, folder, signal);
  const added = lacking(entries, baseline.entries);
  const missing = lacking(baseline.entries, entries);
  const isReplaced = replacementSearch(entries, added, files);
  const gone = missing.filter((entry) => !isReplaced(entry));
  const required = findRequiredTests(must_pass, entries);
  const allowed = new Set(allow_failing_before ? findAllowedFailures(baseline, entries) : []);
  for (const test of required.tests) allowed.delete(test);
  // `testsNotRun` passes over a file with a failure, which is safe only if that failure fails the check.
  const counted = entries.map((entry): Entry => (allowed.has(entry) ? { ...entry, outcome: 'passed' } : entry));
  return {
    passed: entries.filter(({ outcome }) => outcome === 'passed').length - unmarkedSkips,
    failed: entries.filter((entry) => hasFailed(entry) && !allowed.has(entry)),
    allowed: [...allowed],
    required,
    unknown: entries.filter(({ outcome }) => outcome === 'unknown'),
    gone,
    mayBeRenamed: !gone.some(scopeOf) && lacking(gone.map(withoutName), added.map(withoutName)).length === 0,
    newlySkipped: lacking(lacking(baseline.entries.filter(hasRun), entries.filter(hasRun)), missing),
    newlyUnmarked: Math.max(unmarkedSkips - baseline.unmarkedSkips, 0),
    reducedFiles: reducedFiles(baseline, files),
    notRun: testsNotRun(baseline.files, baseline.entries, counted, files),
  };
}

/** jest and CTest repeat the name as the suite. */
function withoutName({ suite, name, outcome }: Entry): Entry {
  return { suite: suite === name ? '' : suite, name: '', outcome };
}

/** The baseline's test files, and any that they may have been moved to. */
async function readWatchedFiles(
  baseline: Baseline,
  entries: ReportedEntry[],
  folder: string,
  signal: AbortSignal,
): Promise<TestFile[]> {
  if (baseline.files.length === 0) return [];
  const known = new Set(baseline.files.map(({ path }) => path));
  const stems = new Set([...known].map(stemOf));
  const sameStem = (await findTestFiles(folder, signal)).filter((path) => !known.has(path) && stems.has(stemOf(path)));
  // Moving a file out of the runner's reach is the same as deleting it, so the report has to mention the file.
  const ran = entries.filter(hasRun);
  const mentions = new Set(
    ran.flatMap(({ suite, name, file }) => [name, ...suite.split(/[.:$]/), stemOf(file ?? suite)]),
  );
  const moved = (await readTestFiles(folder, sameStem, signal)).filter(({ path, titles }) =>
    [stemOf(path), ...titles].some((word) => mentions.has(word)),
  );
  return [...(await readTestFiles(folder, [...known], signal)), ...moved];
}

function reducedFiles(baseline: Baseline, now: TestFile[]): string[] {
  const countByStem = (files: Baseline['files']): Map<string, number> => {
    const sums = new Map<string, number>();
    for (const { path, enabled } of files) sums.set(stemOf(path), (sums.get(stemOf(path)) ?? 0) + enabled);
    return sums;
  };
  const known = new Set(baseline.files.map(({ path }) => path));
  const enabledNow = new Map(now.map(({ path, enabled }) => [path, enabled]));
  const before = countByStem(baseline.files);
  const moved = countByStem(now.filter(({ path }) => !known.has(path)));
  const after = countByStem(now);
  return baseline.files
    .filter(({ path, enabled }) => {
      const stem = stemOf(path);
      const left = enabledNow.get(path);
      if (left !== undefined) return left < enabled;
      return !moved.has(stem) || (after.get(stem) ?? 0) < (before.get(stem) ?? 0);
    })
    .map(({ path }) => path);
}

/** Returns a predicate: is this missing entry a stand-in whose real tests are now in the report? */
function replacementSearch(
  entries: ReportedEntry[],
  added: ReportedEntry[],
  files: TestFile[],
): (missing: Entry) => boolean {
  const ran = entries.filter(hasRun);
  const [all, running, newlyRunning] = [indexOf(entries), indexOf(ran), indexOf(added.filter(hasRun))];
  const namesFiles = entries.some(({ name, file }) => file !== undefined && file !== name);
  const ranNames = new Set(ran.map(({ name }) => name));
  const filesWithTitles = new Set(
    files.filter(({ titles }) => titles.some((title) => ranNames.has(title))).map(({ path }) => path),
  );
  const filesWithNoTests = new Set(files.filter(({ enabled }) => enabled === 0).map(({ path }) => path));

  return (entry) => {
    const scope = scopeOf(entry);
    // Tests that were skipped as a whole may stay skipped one by one.
    const [present, fresh] = hasRun(entry) ? [running, newlyRunning] : [all, all];
    switch (scope?.kind) {
      case 'unnamed':
        return true;
      case 'file':
        // Node 20 does not say which file a test is in, and Node 26 names the helper that declared it.
        if (!namesFiles || (entry.suite === 'test' && filesWithNoTests.has(scope.name)))
          return filesWithTitles.has(scope.name) || !fresh.isEmpty;
        return present.files.has(entry.file ?? scope.name);
      case 'describe':
        return present.hasPrefix(`${scope.name} `);
      case 'package':
        return present.hasPrefix(`${scope.name} > `);
      case 'suite':
        return [' > ', '.', '$'].some((separator) => present.hasPrefix(scope.name + separator));
      default:
        // A describe block or a test with parameters is a single entry until it gets as far as running its tests.
        return (
          entry.outcome !== 'passed' &&
          (present.hasPrefix(`${nameOf(entry)} > `) ||
            fresh.hasPrefix(`${nameOf(entry)}[`) ||
            (entry.suite === '' && fresh.hasPrefix(`${entry.name}.`)) ||
            fresh.groups.has(entry.name))
        );
    }
  };
}

interface Index {
  isEmpty: boolean;
  hasPrefix(prefix: string): boolean;
  files: Set<string>;
  groups: Set<string>;
}

function indexOf(entries: ReportedEntry[]): Index {
  return {
    isEmpty: entries.length === 0,
    hasPrefix: prefixSearch(entries),
    files: new Set(entries.flatMap(({ file }) => file ?? [])),
    groups: new Set(entries.flatMap(({ groups }) => groups)),
  };
}
