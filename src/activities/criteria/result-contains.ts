import type { CriterionOf, Finding } from '../../core/criteria.ts';
import { findPattern } from '../../core/patterns.ts';
import { excerpt } from '../../core/text.ts';
import { type CheckContext, NO_RESULT } from './checker.ts';

export function resultContains(criterion: CriterionOf<'result_contains'>, { result }: CheckContext): Finding {
  if (result === null) return NO_RESULT;
  const line = findPattern(criterion, result);
  if (line !== null) return { status: 'pass', observed: `"${excerpt(line, 200)}"` };
  return { status: 'fail', observed: result === '' ? 'an empty result' : `no match in "${excerpt(result, 200)}"` };
}
