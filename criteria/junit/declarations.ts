// Connects the entries of a report with the tests that files declare.
import { posix } from 'node:path';
import { languageOf } from '../tests/syntax.ts';
import type { DeclaredTest } from '../tests/test-code.ts';
import { type Entry, wildcardMatcher } from './entries.ts';

/** What a runner adds to the name of a function: parameters, a Go subtest, or a case of rstest. */
const AFTER_FUNCTION = /(?:[[(/{]|::case_).*/s;
const SCRIPT = /\.[cm]?[jt]sx?$/;

/** False only if the report shows that the entry is from another file. */
export function mayBeIn({ suite, file }: Entry, path: string): boolean {
  const named = file ?? (SCRIPT.test(suite) ? suite : undefined);
  if (named !== undefined) return `/${path}`.endsWith(`/${named}`) || named.endsWith(`/${path}`);
  const { dir, name } = posix.parse(path);
  const language = languageOf(path);
  if (language === 'go') return dir === '' || suite.endsWith(posix.basename(dir)) || !suite.includes('/');
  return (language !== 'python' && language !== 'java') || suite.split(/[.$]/).includes(name);
}

/** Returns a search for the entries that a declared test has led to. */
export function entrySearch<Found extends Entry>(
  entries: Found[],
): (test: Pick<DeclaredTest, 'path' | 'title'>) => Found[] {
  const byFile = new Map<string, { entry: Found; name: string }[]>();
  return ({ path, title }) => {
    const hasTitles = languageOf(path) === 'javascript';
    const nameOf = ({ name }: Entry): string =>
      hasTitles ? name.trim() : (name.replace(AFTER_FUNCTION, '').split(/::|\./).at(-1) ?? '');
    const own =
      byFile.get(path) ??
      entries.filter((entry) => mayBeIn(entry, path)).map((entry) => ({ entry, name: nameOf(entry) }));
    byFile.set(path, own);
    // Some runners put the titles of the describe blocks first.
    const matchers = (hasTitles ? [title, `* ${title}`] : [title]).map(wildcardMatcher);
    return own.filter(({ name }) => matchers.some((isMatch) => isMatch(name))).map(({ entry }) => entry);
  };
}
