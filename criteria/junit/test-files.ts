import { posix } from 'node:path';
import pMap from 'p-map';
import { isFinding } from '../define.ts';
import { findFiles, readStart, withFile } from '../workspace/files.ts';
import { canSkip, plainTestsIn } from './plain-tests.ts';

export const MAX_FILE_BYTES = 1024 * 1024;
export const CONCURRENT_READS = 16;

const SOURCES = ['**/*.{js,jsx,cjs,mjs,ts,tsx,cts,mts,py,go,rs,java,kt,cs,rb,php,c,cc,cpp,cmake}', '**/CMakeLists.txt'];
/** Installed or generated files, which can disappear without anyone deleting a test. */
const NOT_SOURCES = [
  '!**/{.[!.]*,target,build,dist,out,vendor,site-packages,CMakeFiles,_deps}',
  '!**/{CTestTestfile,*_tests,*_include}.cmake',
];
/** Rust and CMake declare tests in any file. */
const MAY_HAVE_TESTS = /test|spec|\.rs$|\.cmake$|CMakeLists\.txt$/i;

const DECLARATIONS = [
  /^[ \t]*x?(?:it|test)(?:\.\w+){0,3}(?:[(`]| ['"])|(?<![\w.$])x?(?:it|test)(?:\.\w+){0,3}\(['"`]/gm,
  /\b(?:def test|function test|func (?:Test|Example|Fuzz))/g,
  /#\[(?:\w+::)?(?:test|rstest)\b|@(?:Parameterized|Repeated)?Test\b|\[(?:Fact|Theory|Test|TestMethod)\b/g,
  /\b(?:TEST|TEST_F|TEST_P|TEST_CASE|add_test) ?\(/g,
];
const SKIPS = [
  /\b(?:it|test|describe|suite|t)\.(?:skip|todo|Skip|only|fails|failing)|\bx(?:it|test|describe)\(|\b(?:skip|todo): true/g,
  /\b(?:mark|pytest|unittest)\.(?:skip|xfail)|@(?:Disabled|Ignore)|#\[ignore/g,
  /, ?DISABLED_\w+\)|\bDISABLED (?:TRUE|ON|YES|1)\b/g,
];
const COMMENT = /^[ \t]*(?:(?:\/\/|#(?!\[)).*|\/\*[\s\S]*?(?:\*\/|(?![\s\S])))/gm;
const TITLE = /\b(?:it|test)\((['"`])(.{1,200}?)\1/g;
const JAVASCRIPT_OR_PYTHON = /\.(?:[cm]?[jt]sx?|py)$/;
const NAMED_AS_TEST = /(?:^|[/._-])(?:test|spec)\.\w+$/;
const EXPORTS = /^export |\b(?:module\.exports|exports\.\w+ ?=)/m;
const ASSERTS = /assert|expect|throw|exit/;

/** What a source file's text shows about its tests. This is the only evidence when a runner cannot list them. */
export interface TestFile {
  path: string;
  /** How many tests the file declares, minus its skip marks. */
  enabled: number;
  /** Of JavaScript tests only. */
  titles: string[];
  /** The titles of the tests that are sure to run once the file loads. */
  plainTests: string[];
  /** The file has tests for node:test to run, and does not only export them. */
  isNodeTest: boolean;
  /** The file has no tests, and is not a script that checks something. */
  isHelper: boolean;
  /** The file has no tests, and can skip the tests of other files. */
  skipsForOthers: boolean;
}

export async function findTestFiles(folder: string, signal: AbortSignal): Promise<string[]> {
  return (await findFiles(folder, [...SOURCES, ...NOT_SOURCES], signal)).filter((path) => MAY_HAVE_TESTS.test(path));
}

export async function readTestFiles(folder: string, paths: string[], signal: AbortSignal): Promise<TestFile[]> {
  const read = async (path: string): Promise<TestFile[]> => {
    const text = await withFile(folder, path, (file) => readStart(file, MAX_FILE_BYTES));
    if (isFinding(text)) return [];
    const code = text.replace(COMMENT, '');
    const matches = (patterns: RegExp[]): number =>
      patterns.reduce((sum, pattern) => sum + (code.match(pattern)?.length ?? 0), 0);
    const titles = titlesIn(code);
    const declared = matches(DECLARATIONS);
    const isScript = JAVASCRIPT_OR_PYTHON.test(path);
    const isForOthers = !NAMED_AS_TEST.test(path) && EXPORTS.test(code);
    return [
      {
        path,
        enabled: Math.max(declared - matches(SKIPS), 0),
        titles,
        plainTests: isScript ? plainTestsIn(code) : [],
        isNodeTest: declared > 0 && code.includes('node:test') && !isForOthers,
        isHelper: declared === 0 && (isForOthers || !(NAMED_AS_TEST.test(path) || ASSERTS.test(code))),
        skipsForOthers: isScript && (declared === 0 || path.endsWith('conftest.py')) && canSkip(code),
      },
    ];
  };
  return (await pMap(paths, read, { concurrency: CONCURRENT_READS, signal })).flat();
}

export function titlesIn(code: string): string[] {
  return Array.from(code.matchAll(TITLE), (match) => match[2] as string);
}

/** Test files are identified by their stem, so that an agent may move one or change its extension to make it load. */
export function stemOf(path: string): string {
  return posix.parse(path).name;
}
