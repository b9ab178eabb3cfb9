import { z } from 'zod';
import { messageOf } from '../errors.ts';
import { anyCriterion } from './criteria.ts';
import { parseCron } from './cron.ts';
import { STATES } from './enums.ts';
import { strictObject } from './parse.ts';
import { checkTaskSize, JOB_FIELDS } from './requests.ts';
import { CHANGED_FIELDS, routineDue, SHOWN_FIELDS } from './task-fields.ts';
import { ianaName } from './time-zones.ts';
import { duration, filledText, label, newTaskId } from './values.ts';

/** Leaves room for the `.run-<n>` suffix of an occurrence's id. */
export const routineId = newTaskId.refine((id) => id.length <= 110, "a routine's id has at most 110 characters");

const TIMING_FIELDS = {
  cron: filledText.max(200).optional(),
  every: duration('1s', '366d').optional(),
  time_zone: filledText
    .max(100)
    .overwrite((zone) => ianaName(zone) ?? zone)
    .default('UTC'),
};

export const ROUTINE_FIELDS = { ...JOB_FIELDS, ...TIMING_FIELDS, due: routineDue.nullish() };

export const routineSpec = strictObject({
  id: routineId.optional(),
  ...ROUTINE_FIELDS,
  paused: z.boolean().default(false),
})
  .superRefine(checkTaskSize)
  .superRefine(checkTiming)
  .meta({ id: 'RoutineSpec' });

export type RoutineSpec = z.output<typeof routineSpec>;
export type RoutineInput = z.input<typeof routineSpec>;

/** Only the given fields change. Setting `cron` clears `every`, and vice versa. */
export const routineChanges = strictObject({
  ...ROUTINE_FIELDS,
  ...CHANGED_FIELDS,
  due: ROUTINE_FIELDS.due,
  time_zone: TIMING_FIELDS.time_zone.unwrap(),
})
  .partial()
  .superRefine(checkTaskSize);

export type RoutineChanges = z.output<typeof routineChanges>;

export const routineFilter = strictObject({ label: label.optional() });
export type RoutineFilter = z.output<typeof routineFilter>;

export const routineSelection = strictObject({
  ids: z.array(routineId).min(1).optional(),
  label: label.optional(),
  all: z.literal(true).optional(),
}).refine((given) => Object.values(given).filter(Boolean).length === 1, 'needs exactly one of ids, label and all');
export type RoutineSelection = z.output<typeof routineSelection>;

export const routineTiming = z.object(TIMING_FIELDS).superRefine(checkTiming);

export function checkTiming(
  { cron, every, time_zone }: { cron?: string; every?: string; time_zone: string },
  context: z.RefinementCtx,
): void {
  const report = (message: string): void => context.addIssue({ code: 'custom', message });
  if ((cron === undefined) === (every === undefined)) report('a routine needs either cron or every');
  else if (cron === undefined && time_zone !== 'UTC') report('time_zone goes with cron; every needs none');
  try {
    if (cron !== undefined) parseCron(cron, time_zone);
  } catch (error) {
    report(messageOf(error));
  }
}

export const routine = z
  .object({
    id: z.string(),
    title: z.string(),
    ...SHOWN_FIELDS,
    criteria: z.array(anyCriterion),
    cron: z.string().nullable(),
    every: z.string().nullable(),
    time_zone: z.string(),
    paused: z.boolean(),
    imported: z.boolean(),
    metadata: z.record(z.string(), z.unknown()),
    occurrences: z.int(),
    missed: z.int().describe('Occurrences in a row that have ended, or been followed by another, unverified.'),
    current_task_id: z.string().nullable(),
    current_state: z.enum(STATES).nullable(),
    created_at: z.iso.datetime(),
    warnings: z.array(z.string()).optional().describe('Such as that it has no Schedule, and why.'),
  })
  .meta({ id: 'Routine' });
export type RoutineView = z.output<typeof routine>;

export const savedRoutine = routine.extend({ warnings: z.array(z.string()) });
export type SavedRoutine = z.output<typeof savedRoutine>;
