import { type Entry, hasFailed, nameOf, prefixSearch } from './entry.ts';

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
