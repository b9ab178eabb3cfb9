import type { CriterionOf, Finding } from '../../core/task/criteria.ts';
import { excerpt } from '../../core/text.ts';
import { type CheckContext, NO_RESULT } from '../define.ts';
import { search } from './search.ts';

export async function resultContains(
  criterion: CriterionOf<'result_contains'>,
  { result, signal }: CheckContext,
): Promise<Finding> {
  if (result === null) return NO_RESULT;
  const line = await search(criterion, result, signal);
  if (line !== null) return { status: 'pass', observed: `"${excerpt(line, 200)}"` };
  return { status: 'fail', observed: result === '' ? 'an empty result' : `no match in "${excerpt(result, 200)}"` };
}
