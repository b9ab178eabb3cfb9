// The entries of a report: tests, and stand-ins for tests that could not run.
import type { Element, Outcome } from './testcase.ts';

/** A test in a report, or a stand-in for tests that could not run. */
export interface Entry {
  /** The class, the package or the file. */
  suite: string;
  /** Empty where the entry stands for its whole suite. */
  name: string;
  outcome: Outcome;
  file?: string | undefined;
}

/** An entry of the current run, with details that a baseline does not store. */
export interface ReportedEntry extends Entry {
  element: Element;
  /** The `describe` blocks around the test, where its name leaves them out. */
  groups: string[];
  /** The runner never gives two tests the same name, so a repeated entry is a retry. */
  hasUniqueName?: boolean;
  /** It looks passed, but its suite's totals count tests as not run without saying which. */
  mayBeSkipped?: boolean;
}

export function nameOf({ suite, name }: Entry): string {
  return suite === name ? name : [suite, name].filter(Boolean).join(' > ');
}

export function hasFailed({ outcome }: Entry): boolean {
  return outcome === 'failed';
}

export function hasPassed({ outcome }: Entry): boolean {
  return outcome === 'passed';
}

export function hasRun({ outcome }: Entry): boolean {
  return outcome !== 'skipped';
}

/** The entries of `wanted` that are not in `present`. Two tests with the same name count as two. */
export function lacking<Wanted extends Entry>(wanted: Wanted[], present: Entry[]): Wanted[] {
  const left = new Map<string, number>();
  for (const name of present.map(nameOf)) left.set(name, (left.get(name) ?? 0) + 1);
  return wanted.filter((entry) => {
    const copies = left.get(nameOf(entry)) ?? 0;
    left.set(nameOf(entry), copies - 1);
    return copies <= 0;
  });
}

/** Returns a binary search for whether the name of any entry starts with a prefix. */
export function prefixSearch(entries: Entry[]): (prefix: string) => boolean {
  // jest and CTest repeat the name as the suite, so a shared prefix does not relate two of their tests.
  const names = entries
    .filter(({ suite, name }) => suite !== name)
    .map(nameOf)
    .sort();
  return (prefix) => {
    let [low, high] = [0, names.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((names[middle] as string) < prefix) low = middle + 1;
      else high = middle;
    }
    return names[low]?.startsWith(prefix) ?? false;
  };
}

/** Two checkouts of a project must give its tests the same names. */
export function relativeTo(folder: string, path: string): string {
  return path.startsWith(`${folder}/`) ? path.slice(folder.length + 1) : path;
}

/** Matches a whole text, with `*` for any part of it. A regular expression could take exponential time. */
export function wildcardMatcher(pattern: string): (text: string) => boolean {
  const [first = '', ...middle] = pattern.trim().split('*');
  const last = middle.pop();
  if (last === undefined) return (text) => text === first;
  return (text) => {
    if (!text.startsWith(first)) return false;
    let position = first.length;
    for (const part of middle) {
      const start = text.indexOf(part, position);
      if (start === -1) return false;
      position = start + part.length;
    }
    return text.length - last.length >= position && text.endsWith(last);
  };
}

/** The tests that a stand-in represents: those of a file, a suite or a Go package, or tests that it does not name. */
export type Scope = { kind: 'file' | 'suite' | 'describe' | 'package'; name: string } | { kind: 'unnamed' };

const MOCHA_HOOK = /"(before|after) (all|each)" hook/;
const GO_FAILURES = ['[build failed]', '[setup failed]', 'Failure', 'TestMain'];
const JAVA_FAILURES = ['initializationError', 'executionError', 'classMethod'];
const UNNAMED = [
  /\[outside any test\]$/,
  /^vitest unhandled errors/,
  /Test execution failure: could be caused by test hooks/,
  /Uncaught error outside test suite$/,
];
/** CTest's entry for a GoogleTest or Catch2 program that has not been built. */
const NOT_BUILT = /_NOT_BUILT(-\w{1,40})?$/;

/** A stand-in is an entry for tests that could not run. It disappears once the cause is fixed. Null for a real test. */
export function scopeOf(entry: Entry): Scope | null {
  const { suite, name } = entry;
  if (isNodeFile(entry)) return { kind: 'file', name };
  if (entry.outcome === 'passed') return null;
  if (NOT_BUILT.test(name) || UNNAMED.some((pattern) => pattern.test(nameOf(entry)))) return { kind: 'unnamed' };
  if (MOCHA_HOOK.test(nameOf(entry))) {
    return suite === '' || MOCHA_HOOK.test(suite) ? { kind: 'unnamed' } : { kind: 'describe', name: suite };
  }
  if (suite === 'Test suite failed to run') return { kind: 'file', name };
  if (hasFailed(entry) && GO_FAILURES.includes(name)) return { kind: 'package', name: suite };
  return name === '' || JAVA_FAILURES.includes(name) ? { kind: 'suite', name: suite } : null;
}

/** The stand-ins among a report's entries, including those that only the other entries show to be one. */
export function standInsOf(entries: Entry[]): Map<Entry, Scope> {
  const hasPrefix = prefixSearch(entries);
  // vitest names a failed hook after its describe block, and reports the block's tests as skipped.
  const vitestHook = (entry: Entry): Scope | null =>
    hasFailed(entry) && hasPrefix(`${nameOf(entry)} > `) ? { kind: 'suite', name: entry.suite } : null;
  return new Map(
    entries.flatMap((entry) => {
      const scope = scopeOf(entry) ?? vitestHook(entry);
      return scope ? [[entry, scope] as const] : [];
    }),
  );
}

/** Whether a stand-in with this scope represents the test. */
export function isInScope(test: Entry, scope: Scope): boolean {
  switch (scope.kind) {
    case 'unnamed':
      return false;
    case 'file':
      return `/${test.file}`.endsWith(`/${scope.name}`);
    case 'describe':
      return nameOf(test).startsWith(`${scope.name} `);
    case 'package':
      return test.suite === scope.name;
    case 'suite':
      return [' > ', '.', '$'].some((separator) => nameOf(test).startsWith(scope.name + separator));
  }
}

function isNodeFile(entry: Entry): boolean {
  const { suite, name, file } = entry;
  if (suite !== 'test') return false;
  return file === undefined ? hasFailed(entry) && /^\S+\.[cm]?[jt]s$/.test(name) : `/${file}`.endsWith(`/${name}`);
}
