import { nameOf, type ReportedEntry } from './entry.ts';
import { scopeOf } from './stand-ins.ts';

export interface RequiredTests {
  /** The tests that a pattern of `must_pass` matches. */
  tests: ReportedEntry[];
  /** The patterns that match no test. */
  unmatched: string[];
}

export function findRequiredTests(patterns: string[], entries: ReportedEntry[]): RequiredTests {
  if (patterns.length === 0) return { tests: [], unmatched: [] };
  // node --test lists a file with no tests as a test that passed.
  const named = entries.filter((entry) => !scopeOf(entry)).map((entry) => ({ entry, names: namesOf(entry) }));
  const matches = patterns.map((pattern) => {
    const isMatch = wildcardMatcher(pattern);
    return named.filter(({ names }) => names.some(isMatch)).map(({ entry }) => entry);
  });
  return { tests: [...new Set(matches.flat())], unmatched: patterns.filter((_, index) => !matches[index]?.length) };
}

/** The full name, and what follows each " > " in it. */
function namesOf(entry: ReportedEntry): string[] {
  // jest puts a space before the name of a test that is in no describe block.
  return nameOf(entry)
    .split(' > ')
    .map((_, index, parts) => parts.slice(index).join(' > ').trim());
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
