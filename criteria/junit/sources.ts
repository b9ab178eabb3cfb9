// Finds a test in the text of its file, for when a run could not report it.
import pMap from 'p-map';
import { isFinding } from '../define.ts';
import { readStart, withFile } from '../workspace/files.ts';
import type { Entry } from './entry.ts';
import { wildcardMatcher } from './must-pass.ts';
import { CONCURRENT_READS, MAX_FILE_BYTES, titlesIn } from './test-files.ts';

const JAVASCRIPT = /\.[cm]?[jt]sx?$/;
const INTERPOLATION = /\$\{[^}]*\}/g;
/** What a runner adds to the name of a function: parameters, a Go subtest, or a case of rstest. */
const AFTER_FUNCTION = /(?:[[(/]|::case_).*/s;

export interface Source {
  /** Relative to the command's folder, as in a report. */
  path: string;
  /** Whether the text has the test's title, or the name of its function. */
  mentions(test: Entry): boolean;
}

/** `paths` are relative to `workspace`, and `pathOf` gives each as a report would. Missing files are left out. */
export async function readSources(
  workspace: string,
  paths: string[],
  pathOf: (path: string) => string,
): Promise<Source[]> {
  const read = async (path: string): Promise<Source[]> => {
    const text = await withFile(workspace, path, (file) => readStart(file, MAX_FILE_BYTES));
    if (isFinding(text)) return [];
    return [{ path: pathOf(path), mentions: JAVASCRIPT.test(path) ? titleSearch(text) : functionSearch(text) }];
  };
  return (await pMap(paths, read, { concurrency: CONCURRENT_READS })).flat();
}

export function isDeclaredIn(source: Source, test: Entry): boolean {
  // vitest gives the file as the suite.
  return source.path === test.file || source.path === test.suite || source.mentions(test);
}

function titleSearch(text: string): Source['mentions'] {
  const patterns = titlesIn(text).map((title) => title.replace(INTERPOLATION, '*').replace(/\\(.)/g, '$1'));
  // Some runners put the titles of the describe blocks first.
  const matchers = patterns.flatMap((pattern) => [pattern, `* ${pattern}`]).map(wildcardMatcher);
  return ({ name }) => matchers.some((isMatch) => isMatch(name.trim()));
}

function functionSearch(text: string): Source['mentions'] {
  const wordsOf = (part: string): string[] => part.match(/[\p{L}\p{N}_]+/gu) ?? [];
  const words = new Set(wordsOf(text));
  return ({ name }) => {
    const own = wordsOf(name.replace(AFTER_FUNCTION, '').split(/::|\./).at(-1) ?? '');
    return own.length > 0 && own.every((word) => words.has(word));
  };
}
