import { filledText } from '../core/contract/values.ts';
import { defineCriterion, WAITS_FOR_OPERATOR } from './define.ts';

export const humanReview = defineCriterion({
  type: 'human_review',
  fields: { prompt: filledText.optional() },
  expects: ({ prompt }) => prompt ?? "an operator's approval",
  traits: () => ({ waits_for_person: true }),
  check: () => WAITS_FOR_OPERATOR,
});
