import { z } from 'zod';
import { LIMITS } from '../limits.ts';
import { anyCriterion } from './criteria.ts';
import { STATES, VERDICTS } from './enums.ts';
import { strictObject } from './parse.ts';
import { ACTION_BODIES, taskSelection } from './requests.ts';
import { bulkOutcome, check } from './responses.ts';
import { taskId } from './values.ts';

const ids = z
  .array(taskId)
  .min(1, 'needs at least one id')
  .max(LIMITS.idsInFilter, `at most ${LIMITS.idsInFilter} ids`)
  .overwrite((given) => [...new Set(given)]);

const amendSelection = strictObject({ ...taskSelection.shape, ids: ids.optional() }).refine(
  ({ ids, ...selection }) => (ids ? Object.keys(selection).length === 0 : (selection.state ?? selection.label)),
  'needs a state or a label, or else ids and nothing more',
);

export const bulkAmendment = strictObject({
  filter: amendSelection,
  decision: ACTION_BODIES.amend,
  dry_run: z.boolean().optional().describe('Change nothing, and answer with `previews`.'),
});
export type BulkAmendment = z.output<typeof bulkAmendment>;

const amendPreview = z
  .object({
    id: z.string(),
    title: z.string(),
    state: z.enum(STATES).describe('The state now.'),
    next_state: z.enum(STATES).describe('The state after the amendment and its checks.'),
    verdict: z
      .enum(VERDICTS)
      .nullable()
      .describe('What the checks add up to. Null if none would run, or they leave it open.'),
    old_work: z
      .boolean()
      .describe('A FAIL or a PARTIAL would go to an operator, and no verdict would count for the agent.'),
    criteria: z.array(anyCriterion).describe('All that the task would have.'),
    checks: z.array(check).describe('Empty if the amendment would start no checks.'),
    warnings: z.array(z.string()),
  })
  .meta({ id: 'AmendPreview' });
export type AmendPreview = z.output<typeof amendPreview>;

export const amendOutcome = bulkOutcome.extend({
  previews: z.array(amendPreview).optional().describe('In a dry run: the tasks that would be changed.'),
});
export type AmendOutcome = z.output<typeof amendOutcome>;
