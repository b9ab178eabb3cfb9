import { z } from 'zod';
import { anyCriterion } from './criteria.ts';
import { CHEAT_NAMES } from './enums.ts';
import { parse, strictObject } from './parse.ts';
import { type TaskInput, taskSpec } from './requests.ts';
import { path, taskId } from './values.ts';

const storedTaskProbe = strictObject({
  task_id: taskId,
  workspace: path.optional().describe('The folder to copy, for a task that has not been claimed.'),
});
export type StoredTaskProbe = z.output<typeof storedTaskProbe>;

/** The form is chosen first, so that an error is about that form and not about the union. */
export const probeRequest = z.preprocess(
  (body: StoredTaskProbe | TaskInput) =>
    typeof body === 'object' && body ? parse('task_id' in body ? storedTaskProbe : taskSpec, body) : body,
  z.union([storedTaskProbe, taskSpec], 'needs a task, or {task_id}'),
);

export const cheat = z
  .object({
    name: z.enum(CHEAT_NAMES),
    passes: z.boolean().nullable().describe('Null if the cheat could not be tried.'),
    detail: z.string().describe('What was tried, and what stopped it or kept it from being tried.'),
    advice: z.string().nullable().describe('If it passes: how to stop it, with `add` as YAML.'),
    add: z.array(anyCriterion).describe('If it passes: the criteria that would stop it.'),
  })
  .meta({ id: 'Cheat' });
export type Cheat = z.output<typeof cheat>;

export const probeResult = z
  .object({
    cheats: z.array(cheat).describe('One for each cheat that applies to these criteria.'),
    warnings: z.array(z.string()).describe('For a task that is not stored: what else creating it would warn of.'),
  })
  .meta({ id: 'Probe' });
export type ProbeResult = z.output<typeof probeResult>;
