import { searchText } from '../../core/contract/values.ts';
import { oneLine } from '../../core/shortening.ts';
import type { Finding } from '../../core/task/criteria.ts';
import { excerpt } from '../../core/text.ts';
import type { FieldsOf } from '../define.ts';
import { type CheckContext, defineCriterion, NO_RESULT } from '../define.ts';
import { MATCHING_FIELDS, quotePattern, refinePattern, search, validatePattern } from './search.ts';

const fields = {
  pattern: searchText,
  ...MATCHING_FIELDS,
};
type Fields = FieldsOf<typeof fields>;

export const resultContains = defineCriterion({
  type: 'result_contains',
  fields,
  refine: refinePattern,
  placeholders: {},
  expects: (criterion) => `a result with ${quotePattern(criterion)}`,
  traits: () => ({ reads_only_result: true }),
  validate: validatePattern,
  check,
});

async function check(criterion: Fields, { result, signal }: CheckContext): Promise<Finding> {
  if (result === null) return NO_RESULT;
  const line = await search(criterion, result, signal);
  if (line !== null) return { status: 'pass', observed: `"${excerpt(line, 200)}"` };
  return { status: 'fail', observed: result === '' ? 'an empty result' : `no match in "${oneLine(result, 200)}"` };
}
