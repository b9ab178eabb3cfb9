import { filledText } from '../core/contract/values.ts';
import { questionAbout } from '../core/task/questions.ts';
import { ask, defineCriterion, WAITS_FOR_OPERATOR } from './define.ts';

export const humanReview = defineCriterion({
  type: 'human_review',
  fields: { prompt: filledText.optional() },
  expects: ({ prompt }) => prompt ?? "an operator's approval",
  traits: () => ({ waits_for_person: true }),
  check: ({ prompt = 'Is the work right?' }) => ask(questionAbout(prompt), WAITS_FOR_OPERATOR.observed),
});
