import type { CriterionOf, Finding } from '../../core/criteria.ts';
import { excerpt } from '../../core/text.ts';
import { type CheckContext, NO_RESULT } from './checker.ts';
import { search } from './tools/search.ts';

/** How programs report errors, which is not how prose mentions them. */
const ERROR_LINES = [
  // "Error: …", "TypeError: …", "main.c:3:1: error: …", "error[E0308]: …", "error TS2322: …", "fatal: …"
  String.raw`(?:^|[:\]|>.!*\x60-])[ \t]*(?i:(?:uncaught |unhandled |fatal |syntax )?(?:error|exception|fatal|panic))(?:\[\w+\]| \[?[A-Z_]+\d*\]?)?:`,
  String.raw`\b(?:[A-Z]\w*)?(?:Error|Exception)(?: \[\w+\])?:`,
  // Log levels
  String.raw`(?:^|[\[\]:|-]|\dZ?)[ \t]*(?:ERROR|FATAL|PANIC)\b|\b(?:ERROR|FATAL):|\blevel"?[=:] ?"?(?:error|fatal)\b|^npm (?:ERR!|error)`,
  // Stack traces of Python, JavaScript, Java, Go and Rust
  String.raw`Traceback \(most recent call last\)|^[ \t]*File ".+", line \d+`,
  String.raw`^[ \t]*at (?:.+\(.+:\d+\)|(?:async )?\S*[/.]\S*:\d+:\d+)$|^Exception in thread `,
  String.raw`^goroutine \d+ \[|^thread '.*'.* panicked at`,
  // Shells and make
  String.raw`: command not found$|Segmentation fault(?: \(core dumped\))?$|^make(?:\[\d+\])?: \*\*\*`,
].join('|');

/** A report that there was none: "Error: none". */
const NO_ERROR_REPORT = /\berror:[ \t]{0,8}(?:none|null|nil|n\/a|false|0)(?=[ \t]{0,8}(?:$|[,;)}]|\.(?!\S)))/gim;

// biome-ignore lint/suspicious/noControlCharactersInRegex: a colour code starts with one
const COLOUR_CODE = /\x1b\[[\d;]{0,20}m/g;

export async function noError(criterion: CriterionOf<'no_error'>, { result, signal }: CheckContext): Promise<Finding> {
  if (result === null) return NO_RESULT;
  const { pattern } = criterion;
  const line =
    pattern === undefined
      ? await search({ pattern: ERROR_LINES, regex: true, case_sensitive: true }, withoutNoise(result), signal)
      : await search({ ...criterion, pattern }, result, signal);
  return line === null ? { status: 'pass', observed: 'none' } : { status: 'fail', observed: `"${excerpt(line, 200)}"` };
}

function withoutNoise(result: string): string {
  return result.replace(COLOUR_CODE, '').replace(NO_ERROR_REPORT, '');
}
