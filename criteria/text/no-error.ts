import type { CriterionOf, Finding } from '../../core/task/criteria.ts';
import { excerpt } from '../../core/text.ts';
import { type CheckContext, NO_RESULT } from '../define.ts';
import { ERROR_LINES, NO_ERROR_REPORT, TRANSLATED_ERROR_LINES } from './error-lines.ts';
import { ERROR_PHRASES } from './error-phrases.ts';
import { lineAt } from './patterns.ts';
import { search } from './search.ts';
import { withoutTerminalCodes, withPlainSpaces } from './typography.ts';

export async function noError(criterion: CriterionOf<'no_error'>, { result, signal }: CheckContext): Promise<Finding> {
  if (result === null) return NO_RESULT;
  const { pattern } = criterion;
  const line = await (pattern === undefined
    ? findErrorLine(result, signal)
    : search({ ...criterion, pattern }, result, signal));
  return line === null ? { status: 'pass', observed: 'none' } : { status: 'fail', observed: `"${excerpt(line, 200)}"` };
}

async function findErrorLine(result: string, signal: AbortSignal): Promise<string | null> {
  const text = withPlainSpaces(withoutTerminalCodes(result)).replace(NO_ERROR_REPORT, '');
  const english = await search({ pattern: ERROR_LINES, regex: true, case_sensitive: true }, text, signal);
  if (english !== null) return english;
  for (const lines of [TRANSLATED_ERROR_LINES, ERROR_PHRASES]) {
    const start = text.search(lines);
    if (start >= 0) return lineAt(text, start);
  }
  return null;
}
