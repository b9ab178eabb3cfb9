import { searchText } from '../../core/contract/fields.ts';
import type { Finding } from '../../core/task/criteria.ts';
import { excerpt } from '../../core/text.ts';
import type { FieldsOf } from '../define.ts';
import { type CheckContext, defineCriterion, NO_RESULT } from '../define.ts';
import { ERROR_LINES, NO_ERROR_REPORT, TRANSLATED_ERROR_LINES } from './error-lines.ts';
import { ERROR_PHRASES } from './error-phrases.ts';
import { lineAt } from './patterns.ts';
import { MATCHING_FIELDS, quotePattern, refinePattern, search, validatePattern } from './search.ts';
import { withoutTerminalCodes, withPlainSpaces } from './typography.ts';

const fields = {
  pattern: searchText.optional(),
  ...MATCHING_FIELDS,
};
type Fields = FieldsOf<typeof fields>;

export const noError = defineCriterion({
  type: 'no_error',
  fields,
  refine: refinePattern,
  placeholders: {},
  expects: (criterion) =>
    `a result without ${criterion.pattern === undefined ? 'an error line or stack trace' : quotePattern(criterion)}`,
  traits: () => ({ reads_only_result: true }),
  validate: validatePattern,
  check,
});

async function check(criterion: Fields, { result, signal }: CheckContext): Promise<Finding> {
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
