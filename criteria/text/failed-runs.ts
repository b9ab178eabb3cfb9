// How test runners and compilers sum up a run that failed. Every repetition is bounded, which keeps the search linear.

const SOME = String.raw`(?<![\d.,])[1-9]\d{0,8}`;
const ANY = String.raw`\d{1,9}`;
const COMMA = '(?:[,;]| [|/]) ';
const START = String.raw`^[ \t]{0,40}`;
/** ", 2 skipped, 1 todo" */
const OTHER_COUNTS = `(?:${COMMA}${ANY} [a-z]{1,12}){0,4}`;

const SUMMARIES = [
  // Jest, Vitest, pytest, Cargo and Deno, and the same in an agent's words
  String.raw`\b(?:Tests?|Test Suites|Test Files)[:*]{0,3} {1,12}${SOME} failed`,
  `${SOME} (?:failed|failing|errors?)${OTHER_COUNTS}${COMMA}${ANY} pass(?:ed|ing)`,
  `${ANY} (?:tests? )?pass(?:ed|ing)${OTHER_COUNTS}${COMMA}${SOME} (?:failed|failing|errors?)\\b`,
  String.raw`${SOME} (?:failed|errors?)${OTHER_COUNTS} in \d{1,9}\.\d{1,3} ?s`,
  // Mocha, Playwright, Bun, AVA and CTest
  `${START}${SOME} fail(?:ing|ed)?$|${SOME} tests? failed`,
  // RSpec, Minitest, ExUnit, Jasmine and XCTest
  `${ANY} (?:examples?|tests?|runs|specs?)${OTHER_COUNTS}, (?:with )?${SOME} (?:failures?|errors?)\\b`,
  // Maven, PHPUnit and dotnet
  `Tests(?: run)?: ${ANY}(?:, [A-Za-z]{1,12}: ${ANY}){0,4}, (?:Failures|Errors): ${SOME}|Failed: {1,8}${SOME}, Passed:`,
  // TAP and node:test
  `${START}(?:[#ℹ] fail ${SOME}$|not ok ${ANY}(?!.{0,300}# TODO))`,
  // One test or package of pytest, unittest, Go, Jest, Vitest, Cargo and Gradle
  String.raw`${START}(?:[-*>] )?\x60?(?:--- FAIL: |FAIL(?:ED)?:?[ \t]{1,4}(?:[\w@-]{0,200}[/.]\w|test|\((?:failures|errors)=))`,
  String.raw`(?= FAILED\b)(?<=::\S{1,300}|\.\.\.| > .{1,200}|^> Task \S{1,200})`,
  // Gradle, Maven, MSBuild, Next.js, webpack, Clang, TypeScript, mypy and ESLint
  String.raw`BUILD FAIL(?:ED|URE)|Build FAILED|${START}Failed to compile|\[build failed\]|${SOME} Error\(s\)`,
  `compiled with ${SOME} errors?|${SOME} errors? generated`,
  String.raw`Found ${SOME} errors? in (?:${ANY} files?(?:\.?$| \(checked)|the same file, starting|\S{1,300}:\d)`,
  String.raw`${ANY} problems? \(${SOME} errors?,`,
].join('|');

/** Where the last report of a failed run begins, or -1. */
export function findFailedRun(text: string): number {
  return [...text.matchAll(new RegExp(SUMMARIES, 'gmu'))].at(-1)?.index ?? -1;
}
