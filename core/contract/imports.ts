import { z } from 'zod';
import { isOversized } from '../limits.ts';
import { storable } from '../text.ts';
import { STATES } from './enums.ts';
import { strictObject } from './parse.ts';
import { checkTaskSize, JOB_FIELDS } from './requests.ts';
import { routineId, routineTiming } from './routines.ts';
import { ianaName } from './time-zones.ts';
import { actorName, exactText, filledText, newTaskId, taskId } from './values.ts';

export const ROW_STATUSES = ['pending', 'claimed', 'in_progress', 'done', 'failed', 'cancelled'] as const;
export const ROW_VERIFICATIONS = ['none', 'pending_review', 'verified', 'correcting', 'rejected'] as const;
export const MAX_ROWS_PER_BATCH = 100;

const metadata = z.record(z.string(), z.unknown()).refine((value) => {
  let allStorable = true;
  JSON.stringify(value, (key, child) => {
    allStorable &&= storable(key) === key && (typeof child !== 'string' || storable(child) === child);
    return child;
  });
  return allStorable;
}, 'holds a NUL or half of a surrogate pair, which cannot be stored');

/** A row of the user's existing task table. */
export const importRow = strictObject({
  id: newTaskId,
  title: filledText,
  description: exactText.nullable().default(null),
  agent_name: actorName.nullable().default(null),
  status: z.enum(ROW_STATUSES),
  verification_status: z.enum(ROW_VERIFICATIONS).default('none'),
  acceptance_criteria: z.array(z.unknown()).default([]),
  last_result: z.string().overwrite(storable).nullable().default(null),
  updated_at: z.iso.datetime().nullable().default(null),
  started_at: z.iso.datetime().nullable().default(null).describe('When the work began, for {{started_at}}.'),
  cron: z.string().nullable().default(null),
  every: z.string().nullable().default(null),
  time_zone: z
    .string()
    .overwrite((zone) => ianaName(zone) ?? zone)
    .default('UTC'),
  depends_on: JOB_FIELDS.depends_on,
  workspace: JOB_FIELDS.workspace,
  runner: JOB_FIELDS.runner,
  max_attempts: JOB_FIELDS.max_attempts,
  lease: JOB_FIELDS.lease,
  params: JOB_FIELDS.params,
  metadata: metadata.default({}),
}).superRefine(({ last_result, ...row }, context) => {
  checkTaskSize(row, context);
  const report = (message: string): void => context.addIssue({ code: 'custom', message });
  if (isOversized(last_result ?? '')) report('last_result: is over 256 KiB');
  if (row.cron === null && row.every === null) return;
  const timing = { cron: row.cron ?? undefined, every: row.every ?? undefined, time_zone: row.time_zone };
  const issues = [routineId.safeParse(row.id), routineTiming.safeParse(timing)].flatMap(
    ({ error }) => error?.issues ?? [],
  );
  for (const { path, message } of issues) report([...path, message].join(': '));
});

export type ImportRow = z.output<typeof importRow>;

export const importBatch = strictObject({
  import_id: z
    .string()
    .regex(/^[\w.-]{1,64}$/)
    .describe('The same for all batches of one import, which share an escalation.'),
  dry_run: z.boolean().default(false),
  rows: z.array(importRow).max(MAX_ROWS_PER_BATCH),
  earlier: z
    .array(strictObject({ id: taskId, state: z.enum(STATES).nullable(), routine: z.boolean() }))
    .default([])
    .describe('For a dry run: the outcomes, from earlier batches, of the rows that these depend on.'),
});

export type ImportBatch = z.output<typeof importBatch>;
export type ImportInput = z.input<typeof importBatch>;

export const importOutcome = z.object({
  id: z.string(),
  outcome: z.enum(['imported', 'present', 'refused']),
  state: z.enum(STATES).nullable().describe('Of the task that the row becomes.'),
  routine: z.boolean(),
  needs_judge: z.boolean(),
  warnings: z.array(z.string()),
  cause: z.string().nullable(),
});

export type ImportOutcome = z.output<typeof importOutcome>;
