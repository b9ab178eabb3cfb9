import { z } from 'zod';
import { LIMITS } from '../limits.ts';
import { duration, filledText } from './values.ts';

/** Fields that every criterion may have. The other fields come from its type's definition in criteria/. */
export const COMMON_FIELDS = {
  name: filledText.max(200, 'at most 200 characters').optional(),
  critical: z.boolean().optional(),
  timeout: duration('10ms', '1h').optional(),
  within: duration('100ms', '30d').optional(),
  holds_for: duration('100ms', '3660d').optional(),
  drafted_by: filledText.max(200, 'at most 200 characters').optional().describe('The model that wrote this criterion.'),
};

export type CommonFields = z.output<z.ZodObject<typeof COMMON_FIELDS>>;

/** A valid criterion of some type. */
export type Criterion = CommonFields & { type: string; [field: string]: unknown };

/** Untyped here because plug-ins add types. Operations validate criteria; the server fills in the OpenAPI schema. */
export const anyCriterion = z.unknown().meta({ id: 'Criterion' });

/** In a task's answer, where a redaction may have removed most of it. */
export const shownCriterion = z.unknown().meta({ id: 'ShownCriterion' });

const NO_CRITERIA = 'a task needs a list of at least one criterion, or its "done" could not be checked';

export function criteriaOf<Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[], z.input<Item>[]> {
  // Counted first, so that an overlong list is refused before any pattern in it is compiled.
  return z.preprocess((list: z.input<Item>[], context) => {
    if (Array.isArray(list) && list.length > LIMITS.criteria) {
      const message = `at most ${LIMITS.criteria} criteria`;
      context.addIssue({ code: 'too_big', origin: 'array', maximum: LIMITS.criteria, message });
    }
    return list;
  }, z.array(item, NO_CRITERIA).min(1, NO_CRITERIA).max(LIMITS.criteria));
}

export const criteria = criteriaOf(anyCriterion);

export const criterionType = z.object({
  type: z.string(),
  schema: z.record(z.string(), z.unknown()).describe('The JSON Schema of a criterion of this type.'),
});
export type CriterionType = z.output<typeof criterionType>;
