// Tasks and routines as they are kept in files: what `apply` reads and `export` writes.
import { z } from 'zod';
import { strictObject } from './parse.ts';
import { checkTaskSize, JOB_FIELDS, paging } from './requests.ts';
import { checkTiming, ROUTINE_FIELDS, routineId } from './routines.ts';
import { label, newTaskId, reason } from './values.ts';

export const taskDefinition = strictObject({ id: newTaskId, ...JOB_FIELDS })
  .superRefine(checkTaskSize)
  .meta({ id: 'TaskDefinition' });
export type TaskDefinition = z.output<typeof taskDefinition>;

export const routineDefinition = strictObject({
  id: routineId,
  ...ROUTINE_FIELDS,
  paused: z.boolean().optional().describe('Left out, a pause that an operator made stays.'),
})
  .superRefine(checkTaskSize)
  .superRefine(checkTiming)
  .meta({ id: 'RoutineDefinition' });
export type RoutineDefinition = z.output<typeof routineDefinition>;

export const applyRequest = strictObject({
  tasks: z.array(taskDefinition).default([]),
  routines: z.array(routineDefinition).default([]),
  dry_run: z.boolean().optional(),
  prune: z.boolean().optional().describe('Delete each routine that an earlier apply made and that is not given.'),
  reason: reason.optional().describe('Goes on record with each amended task.'),
});
export type ApplyRequest = z.output<typeof applyRequest>;
export type ApplyInput = z.input<typeof applyRequest>;

const difference = z.object({
  field: z.string(),
  from: z.unknown().describe('Null for a field that is not set.'),
  to: z.unknown(),
});
export type Difference = z.output<typeof difference>;

const applied = z.object({
  kind: z.enum(['task', 'routine']),
  id: z.string().describe('Where the work continues in a correction task, the id of that task.'),
  action: z.enum(['create', 'update', 'delete', 'unchanged', 'final']),
  differences: z.array(difference).describe('With `final`: what differs, and is left as it is.'),
  warnings: z.array(z.string()),
});
export type Applied = z.output<typeof applied>;

export const applyOutcome = z.object({ dry_run: z.boolean(), items: z.array(applied) }).meta({ id: 'ApplyOutcome' });
export type ApplyOutcome = z.output<typeof applyOutcome>;

export const exportQuery = strictObject({ label: label.optional(), ...paging });
export type ExportQuery = z.output<typeof exportQuery>;

const entry = z.looseObject({ id: z.string() });
export type Entry = z.output<typeof entry>;

export const exported = z
  .object({
    routines: z.array(entry).describe('All of them, on the first page.'),
    tasks: z.array(entry).describe('The unfinished tasks that are not runs of a routine, oldest first.'),
    left_out: z.array(z.string()).describe('Imported tasks and routines with no criteria, which apply would refuse.'),
    next_cursor: z.string().nullable(),
  })
  .meta({ id: 'Definitions' });
export type Exported = z.output<typeof exported>;
