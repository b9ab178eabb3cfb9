// Finds tests in the text of their files, for when a run could not report them.

import { posix } from 'node:path';
import pMap from 'p-map';
import { isFinding } from '../define.ts';
import { digestOf, findFiles, readStart, withFile } from '../workspace/files.ts';
import { type Entry, wildcardMatcher } from './entries.ts';

export const MAX_FILE_BYTES = 1024 * 1024;
const CONCURRENT_READS = 16;

const SOURCES = ['**/*.{js,jsx,cjs,mjs,ts,tsx,cts,mts,py,go,rs,java,kt,cs,rb,php,c,cc,cpp,cmake}', '**/CMakeLists.txt'];
/** Languages in which tests are not recognised. */
const OTHER_SOURCES = ['**/*.{swift,m,dart,scala,groovy,clj,exs,erl,hs,ml,fs,lua,zig,jl,R,t,bats,feature,cxx}'];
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
/** The name of a test that is a function, or a call of a macro. */
const FUNCTION_NAMES = [
  /\b(?:def|function|func) ((?:test|Test|Example|Fuzz)\w*)/g,
  /(?:#\[(?:\w+::)?(?:test|rstest)|@\w*Test|\[(?:Fact|Theory|Test))\b[^{;]{0,300}?\b(?:fn|fun|void|Task) (\w+)/g,
  /\b(?:TEST(?:_[FP])?\(\w+, ?|add_test ?\(NAME )(\w+)/g,
];
const JAVASCRIPT_OR_PYTHON = /\.(?:[cm]?[jt]sx?|py)$/;
const NAMED_AS_TEST = /(?:^|[/._-])(?:test|spec)\.\w+$/;
const EXPORTS = /^export |\b(?:module\.exports|exports\.\w+ ?=)/m;
const IMPORT = /^import .*|^(?:const|let|var) .*= require\(.*/gm;
const ASSERTS = /assert|expect|throw|exit/;

/** What a source file's text shows about its tests. This is the only evidence when a runner cannot list them. */
export interface TestFile {
  path: string;
  /** How many tests the file declares, minus its skip marks. */
  enabled: number;
  /** Of JavaScript tests only. */
  titles: string[];
  /** Those titles, and the names of test functions. */
  names: string[];
  /** The titles of the tests that are sure to run once the file loads. */
  plainTests: string[];
  /** The file has tests for node:test to run, and does not only export them. */
  isNodeTest: boolean;
  /** The file has no tests, and is not a script that checks something. */
  isHelper: boolean;
  /** The file declares no test, and asserts something as it loads. */
  isScript: boolean;
  /** The file has no tests, and can skip the tests of other files. */
  skipsForOthers: boolean;
}

export async function findTestFiles(folder: string, signal: AbortSignal): Promise<string[]> {
  return (await findFiles(folder, [...SOURCES, ...NOT_SOURCES], signal)).filter((path) => MAY_HAVE_TESTS.test(path));
}

/** Files that may have tests in a language which `readTestFiles` cannot read. */
export async function findOtherTestFiles(folder: string, signal: AbortSignal): Promise<string[]> {
  const paths = await findFiles(folder, [...OTHER_SOURCES, ...NOT_SOURCES], signal);
  return paths.filter((path) => /test|spec|\.(t|bats|feature|zig)$/i.test(path));
}

/** By path. A missing file is left out. */
export async function digestFiles(
  folder: string,
  paths: string[],
  signal: AbortSignal,
): Promise<Record<string, string>> {
  const read = async (path: string): Promise<[string, string][]> => {
    const digest = await withFile(folder, path, (file) => digestOf(file, signal));
    return isFinding(digest) ? [] : [[path, digest]];
  };
  return Object.fromEntries((await pMap(paths, read, { concurrency: CONCURRENT_READS, signal })).flat());
}

export async function readTestFiles(folder: string, paths: string[], signal: AbortSignal): Promise<TestFile[]> {
  const read = async (path: string): Promise<TestFile[]> => {
    const text = await withFile(folder, path, (file) => readStart(file, MAX_FILE_BYTES));
    if (isFinding(text)) return [];
    const code = text.replace(COMMENT, '');
    const matches = (patterns: RegExp[]): number =>
      patterns.reduce((sum, pattern) => sum + (code.match(pattern)?.length ?? 0), 0);
    const titles = titlesIn(code);
    const functions = FUNCTION_NAMES.flatMap((pattern) => Array.from(code.matchAll(pattern), ([, name = '']) => name));
    const declared = matches(DECLARATIONS);
    const isReadable = JAVASCRIPT_OR_PYTHON.test(path);
    const isForOthers = !NAMED_AS_TEST.test(path) && EXPORTS.test(code);
    return [
      {
        path,
        enabled: Math.max(declared - matches(SKIPS), 0),
        titles,
        names: [...titles, ...functions],
        plainTests: isReadable ? plainTestsIn(code) : [],
        isNodeTest: declared > 0 && code.includes('node:test') && !isForOthers,
        isHelper: declared === 0 && (isForOthers || !(NAMED_AS_TEST.test(path) || ASSERTS.test(code))),
        isScript: declared === 0 && !isForOthers && ASSERTS.test(code.replace(IMPORT, '')),
        skipsForOthers: isReadable && (declared === 0 || path.endsWith('conftest.py')) && canSkip(code),
      },
    ];
  };
  return (await pMap(paths, read, { concurrency: CONCURRENT_READS, signal })).flat();
}

function titlesIn(code: string): string[] {
  return Array.from(code.matchAll(TITLE), (match) => match[2] as string);
}

/** Test files are identified by their stem, so that an agent may move one or change its extension to make it load. */
export function stemOf(path: string): string {
  return posix.parse(path).name;
}

const STRING = /("""|''')[\s\S]*?\1|`(?:\\[\s\S]|[^\\`])*`|'(?:\\.|[^\\'\n])*'|"(?:\\.|[^\\"\n])*"/g;
const LINE_LENGTH = 400;

const TEST = /^(?:await )?x?(?:it|test)[.(]|^(?:async )?def test/;
const PLAIN_TEST = /^(?:await )?(?:it|test)\((['"])([^\\]+?)\1 ?,|^(?:async )?def (test\w*)\(/;
const GROUP = /^x?(?:describe|suite|context)[.(]|^class /;
const PLAIN_GROUP = /^(?:describe|suite|context)\(|^class (?:Test|\w+\([\w.]*TestCase\))/;
const OTHER_DECORATOR = /^@(?!(?:pytest\.)?mark\.(?:parametrize|asyncio)\b)/;
const SKIP = /skip(?!s|p)|xfail|\btodo ?:|\.(?:todo|failing|fails)\b|\bfails ?:|pytestmark|__test__|deselect/i;
const FOCUS = /\.only\b|\bonly ?:|\bf(?:it|describe)\(/;

/** A line of code, which also stands for the block indented under it. */
interface Block {
  indent: number;
  text: string;
  kind: 'test' | 'group' | 'other';
  /** Nothing on the line, in its decorators or in the test's body keeps it from running. */
  isPlain: boolean;
}

/**
 * The titles of the JavaScript or Python tests that are sure to run once their file loads: those under no condition,
 * loop or mark. A test that may not run is left out, since expecting it could fail honest work.
 */
function plainTestsIn(code: string): string[] {
  const tests: Block[] = [];
  const open: Block[] = [];
  let decorators: string[] = [];
  // A string of several lines may hold the text of a test.
  for (const line of code.replace(STRING, (found) => (found.includes('\n') ? '``' : found)).split('\n')) {
    const text = line.trim().slice(0, LINE_LENGTH);
    if (text === '') continue;
    const bare = text.replace(STRING, '``');
    if (FOCUS.test(bare)) return [];
    if (bare.startsWith('@') || (decorators.length > 0 && !/^(?:async def|def|class) /.test(bare))) {
      decorators.push(bare);
      continue;
    }
    const indent = line.search(/\S/);
    while (hasEnded(open.at(-1), indent, text)) open.pop();
    const kind = kindOf(text);
    const skips = [bare, ...decorators].some((part) => SKIP.test(part));
    const test = open.find((block) => block.kind === 'test');
    const returnsEarly = /\breturn\b/.test(bare) && open.every((up) => up.kind === 'group' || /^if\b/.test(up.text));
    if (test && skips) test.isPlain = false;
    // A hook or a helper may skip any test of the file.
    if (!test && kind === 'other' && (skips || returnsEarly)) return [];
    const isPlain =
      (kind === 'test' ? PLAIN_TEST : PLAIN_GROUP).test(text) &&
      !skips &&
      !decorators.some((part) => OTHER_DECORATOR.test(part)) &&
      open.every((up) => up.kind === 'group' && up.isPlain);
    const block: Block = { indent, text, kind, isPlain };
    if (kind === 'test') tests.push(block);
    open.push(block);
    decorators = [];
  }
  const mayNotRun = new Set(tests.filter(({ isPlain }) => !isPlain).map(titleOf));
  return [...new Set(tests.map(titleOf))].filter((title) => title !== '' && !mayNotRun.has(title));
}

/** Whether code that tests share, such as a conftest.py, can skip them. */
function canSkip(code: string): boolean {
  return SKIP.test(code.replace(STRING, '``'));
}

function hasEnded(block: Block | undefined, indent: number, text: string): boolean {
  if (!block || block.indent < indent) return false;
  // Code between braces need not be indented.
  return block.indent > indent || !block.text.endsWith('{') || text.startsWith('}');
}

function kindOf(text: string): Block['kind'] {
  if (TEST.test(text)) return 'test';
  return GROUP.test(text) ? 'group' : 'other';
}

function titleOf({ text }: Block): string {
  const match = PLAIN_TEST.exec(text);
  return match?.[2] ?? match?.[3] ?? '';
}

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
