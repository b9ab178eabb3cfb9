import { searchText } from '../../core/contract/values.ts';
import type { Finding } from '../../core/task/criteria.ts';
import { excerpt } from '../../core/text.ts';
import type { FieldsOf } from '../define.ts';
import { ask, type CheckContext, defineCriterion, NO_RESULT, passIf } from '../define.ts';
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
  if (pattern !== undefined) return failOn(await search({ ...criterion, pattern }, result, signal));
  const found = await findErrorLine(result, signal);
  if (!found?.mayBeOver) return failOn(found?.line ?? null);
  const observed = `"${excerpt(found.line, 200)}", in a result that also speaks of a fix or of an earlier state`;
  return ask('Has every error that the result quotes been fixed?', observed);
}

function failOn(line: string | null): Finding {
  return passIf(line === null, line === null ? 'none' : `"${excerpt(line, 200)}"`);
}
