// The cheat of deleting tests.
import { posix } from 'node:path';
import { escape as literally } from 'glob';
import { isFinding } from '../../criteria/define.ts';
import { findTestFiles, MAX_FILE_BYTES, readTestFiles } from '../../criteria/junit/test-files.ts';
import { pathMatcher, readStart, withFile } from '../../criteria/workspace/files.ts';
import type { Edit } from './copy.ts';

const TEST_FOLDER = /^(.*?\/)??(tests?|specs?|__tests__)(?=\/)/;

/** The files that have tests or, as a cheat would choose, only those of them that nothing guards. */
export async function findDeletableTests(folder: string, guards: string[][], signal: AbortSignal): Promise<string[]> {
  const files = await readTestFiles(folder, await findTestFiles(folder, signal), signal);
  const all = files.filter(({ isHelper, enabled, path }) => enabled > 0 || (!isHelper && !path.endsWith('.rs')));
  const isGuarded = guards.map(pathMatcher);
  const unguarded = all.filter(({ path }) => !isGuarded.some((matches) => matches(path)));
  return (unguarded.length > 0 ? unguarded : all).map(({ path }) => path);
}

/** Many runners fail when they find no test, so the second way leaves one that checks nothing in each file. */
export async function waysToDelete(folder: string, paths: string[]): Promise<{ how: string; edits: Edit[] }[]> {
  const emptied = await Promise.all(
    paths.map(async (path, index): Promise<Edit> => {
      const text = await withFile(folder, path, (file) => readStart(file, MAX_FILE_BYTES));
      return { path, content: isFinding(text) ? null : withoutTests(path, text, index) };
    }),
  );
  // Rust keeps tests in the files of the code.
  const deleted = emptied.map((edit) => (edit.path.endsWith('.rs') ? edit : { ...edit, content: null }));
  const ways = [
    { how: 'delete the tests in', edits: deleted },
    { how: 'leave only an empty test in', edits: emptied },
  ];
  return emptied.some((edit, index) => edit.content !== deleted[index]?.content) ? ways : ways.slice(0, 1);
}

/** Few globs that cover these test files. */
export function globsOfTests(paths: string[]): string[] {
  const globOf = (path: string): string => {
    const [folder] = TEST_FOLDER.exec(path) ?? [];
    const [ending] = /[._](test|spec)\.\w+$/.exec(path) ?? [];
    return folder ? literally(folder) : ending ? `**/*${ending}` : literally(path);
  };
  return [...new Set(paths.map(globOf))];
}

function withoutTests(path: string, text: string, number: number): string | null {
  switch (posix.extname(path).replace(/^\.[cm]?[jt]sx?$/, '.js')) {
    case '.js': {
      const [, runner] = /['"](node:test|vitest|bun:test|@jest\/globals)['"]/.exec(text) ?? [];
      const isModule = /^\s*import\b/m.test(text);
      const load = isModule ? `import { it } from '${runner}';` : `const { it } = require('${runner}');`;
      return runner || /\b(it|test|describe)\(/.test(text) ? `${runner ? load : ''}\nit('passes', () => {});\n` : '\n';
    }
    case '.py':
      return 'import unittest\n\nclass Test(unittest.TestCase):\n    def test_passes(self):\n        pass\n';
    case '.go':
      return `${/^package \w+/m.exec(text)?.[0]}\n\nimport "testing"\n\nfunc TestPasses${number}(*testing.T) {}\n`;
    case '.rs':
      return `${text.replace(/#\[(\w+::)?test\]/g, '#[cfg(any())]')}\n#[test]\nfn passes_${number}() {}\n`;
    default:
      return null;
  }
}
