import { searchText } from '../../core/contract/values.ts';
import type { Finding } from '../../core/task/criteria.ts';
import { excerpt } from '../../core/text.ts';
import type { FieldsOf } from '../define.ts';
import { type CheckContext, defineCriterion, NO_RESULT } from '../define.ts';
import { findErrorLine } from './error-lines.ts';
import { MATCHING_FIELDS, quotePattern, refinePattern, search, validatePattern } from './search.ts';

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
