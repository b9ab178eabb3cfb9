import { z } from 'zod';
import { anyCriterion } from './criteria.ts';
import { actorName } from './fields.ts';
import { strictObject } from './parse.ts';

export const missingRequest = strictObject({ agent: actorName.optional().describe('Only the tasks of this agent.') });
export type MissingRequest = z.output<typeof missingRequest>;

const worksheetGroup = z
  .object({
    agent: z.string().nullable(),
    stage: z.enum(['open', 'started', 'finished']).describe('Only an open task can still get a baseline.'),
    tasks: z.array(z.object({ id: z.string(), title: z.string() })),
    criteria: z.array(anyCriterion).describe('What is proposed. Empty if nothing is safe to propose.'),
    suggestions: z.array(anyCriterion).describe('Criteria that need a person to adapt them. The notes say why.'),
    source: z.enum(['siblings', 'model']).nullable(),
    siblings: z.array(z.string()).describe('Some of the verified tasks that the criteria or suggestions come from.'),
    notes: z.array(z.string()),
  })
  .meta({ id: 'WorksheetGroup' });
export type WorksheetGroup = z.output<typeof worksheetGroup>;

export const worksheet = z.object({
  groups: z.array(worksheetGroup),
  more: z.int().describe('Unfinished tasks without criteria that did not fit in this worksheet.'),
  final: z.int().describe('Tasks without criteria that have ended, and cannot be amended.'),
});
export type Worksheet = z.output<typeof worksheet>;
