import { z } from 'zod';
import { LIMITS } from '../limits.ts';
import { ROLES } from '../roles.ts';
import { byteLength } from '../text.ts';
import { testFiles } from './acceptance.ts';
import { criteria } from './criteria.ts';
import { ESCALATION_REASONS, STATES, VERDICTS } from './enums.ts';
import { objectId } from './git.ts';
import { strictObject } from './parse.ts';
import { feedback } from './responses.ts';
import { CHANGED_FIELDS, GIVEN_FIELDS, TASK_FIELDS } from './task-fields.ts';
import { actorName, exactText, filledText, label, newTaskId, path, reason, taskId } from './values.ts';

const MAX_WAIT_SECONDS = 240;
const MAX_PAGE_SIZE = 1000;

const isWait = (seconds: number): boolean => seconds >= 0 && seconds <= MAX_WAIT_SECONDS;
const WAIT_RULE = `needs seconds, from 0 to ${MAX_WAIT_SECONDS}`;
const WAIT_FOR_VERDICT = `How many seconds to wait for the verdict, at most ${MAX_WAIT_SECONDS}.`;
const claimId = exactText.max(LIMITS.requestKeyLength).optional();

export function checkTaskSize(task: unknown, context: z.RefinementCtx): void {
  if (byteLength(JSON.stringify(task)) > LIMITS.taskBytes) {
    context.addIssue({
      code: 'too_big',
      origin: 'string',
      maximum: LIMITS.taskBytes,
      message: 'A task is at most 256 KiB.',
    });
  }
}

/** The fields that tasks and routines share. */
export const JOB_FIELDS = { title: filledText, ...GIVEN_FIELDS, criteria };

export const taskSpec = strictObject({ id: newTaskId.optional(), ...JOB_FIELDS })
  .superRefine(checkTaskSize)
  .meta({ id: 'TaskSpec' });

export type TaskSpec = z.output<typeof taskSpec>;
export type TaskInput = z.input<typeof taskSpec>;

/** The version of the task that the operator reviewed. Defaults to the current version when the request arrives. */
const reviewedVersion = {
  attempt: z.int().min(0).optional(),
  criteria_revision: z.int().min(1).optional(),
  checked_at: z.iso
    .datetime({ offset: true })
    .optional()
    .describe('The `at` of the verification that you saw. Refused if the checks have run again, as after a retry.'),
};

/** The fields that `amend` takes. `apply` changes every field. */
const AMENDED_FIELDS = {
  workspace: path.optional(),
  ...z
    .object(CHANGED_FIELDS)
    .pick({ runner: true, depends_on: true, setup: true, hidden_files: true, labels: true, priority: true, due: true })
    .shape,
};

/** The body of each `POST /v1/tasks/{id}/<action>`. */
export const ACTION_BODIES = {
  claim: strictObject({ workspace: path.optional() }),
  heartbeat: strictObject({ claim_id: claimId, reason: reason.optional() }),
  complete: strictObject({
    result: z.string(),
    claim_id: claimId,
    workspace: path.optional().describe('As for claim. It counts only if this is the first claim.'),
    wait: z.number().refine(isWait, WAIT_RULE).default(30).describe(WAIT_FOR_VERDICT),
  }),
  check: strictObject({
    result: z.string().optional(),
    claim_id: claimId,
    workspace: path.optional().describe('The folder to check. Left out, it is the one that the verdict will be about.'),
  }),
  'add-tests': strictObject({
    tester: actorName.describe('Who wrote them. The verdict has this name.'),
    files: testFiles.optional(),
    interface: z.string().trim().max(LIMITS.interfaceLength).optional().describe("For the worker's briefing."),
    outcome: z.enum(['declined', 'failed']).optional().describe('In place of `files`, with a `reason`.'),
    reason: reason.optional(),
    claim_id: claimId,
  }).refine(
    ({ files, outcome, reason }) => (files ? !outcome && !reason : outcome && reason),
    'needs files, or else an outcome and a reason',
  ),
  'turn-back': strictObject({
    result: z.string().describe('What the agent said. Its start is kept.'),
    failed: z.array(feedback).min(1, 'needs at least one failed check').describe('From the dry run.'),
    claim_id: claimId,
  }),
  fail: strictObject({ claim_id: claimId, reason }),
  block: strictObject({ claim_id: claimId, reason }),
  approve: strictObject({ reason, override: z.boolean().optional(), ...reviewedVersion }),
  reject: strictObject({ reason, ...reviewedVersion }),
  retry: strictObject({
    reason,
    attempts: TASK_FIELDS.max_attempts.schema.optional(),
    recheck: z.boolean().optional().describe('Submit the last result again, so that no agent repeats the work.'),
  }),
  reassign: strictObject({ reason, agent: actorName.nullable() }),
  amend: strictObject({
    reason,
    criteria: criteria.optional(),
    add_criteria: criteria
      .optional()
      .describe('Each replaces the criterion with its name, or is added. The others stay.'),
    only_missing: z.boolean().optional().describe('Refuse a task that has criteria.'),
    ...AMENDED_FIELDS,
    drop_tests: z.array(z.string()).min(1).optional().describe("The names of the tester's tests that are wrong."),
    rebaseline: z.boolean().optional(),
  })
    .refine(
      ({ reason, rebaseline, only_missing, ...terms }) => rebaseline || Object.keys(terms).length > 0,
      `needs criteria, add_criteria, ${Object.keys(AMENDED_FIELDS).join(', ')}, drop_tests or rebaseline`,
    )
    .refine((body) => !(body.criteria && body.add_criteria), 'takes criteria or add_criteria, and not both')
    .superRefine(checkTaskSize),
  cancel: strictObject({ reason }),
  reopen: strictObject({ reason }),
  'check-merge': strictObject({
    branch: path.describe('The target.'),
    tip: objectId.describe("The target's commit."),
    commit: objectId.optional().describe("The merge of `tip` and the verified commit, in the task's repository."),
    conflicts: z.array(z.string()).min(1).optional().describe('In place of `commit`: the files that do not merge.'),
    adds_tests: z
      .boolean()
      .optional()
      .describe("`commit` adds the tester's tests, so a failure does not reopen the task."),
    workspace: path.optional().describe("Another checkout of the repository, if the task's own is gone."),
  }).refine(({ commit, conflicts }) => !commit !== !conflicts, 'needs commit or conflicts, and not both'),
  redact: strictObject({ reason }),
};

export const nextRequest = strictObject({
  ...ACTION_BODIES.claim.shape,
  only_assigned: z.boolean().optional().describe('Leave out the tasks that any agent may claim.'),
  label: label.optional().describe('Take only a task with this label.'),
});
export type NextRequest = z.output<typeof nextRequest>;

export type Action = keyof typeof ACTION_BODIES;
export type ActionBody<A extends Action> = z.output<(typeof ACTION_BODIES)[A]>;
export type ActionInput<A extends Action> = z.input<(typeof ACTION_BODIES)[A]>;

export const taskBatch = strictObject({ tasks: z.array(taskSpec).min(1) });

export const verdictQuery = strictObject({
  wait: z.coerce.number<number>().refine(isWait, WAIT_RULE).default(30).describe(WAIT_FOR_VERDICT),
  rechecks: z
    .enum(['true', 'false'])
    .default('false')
    .transform((text) => text === 'true')
    .describe('Also wait for the rounds that follow an error of a check.'),
});
export type VerdictQuery = z.output<typeof verdictQuery>;

export const taskQuery = strictObject({
  wait: z.coerce
    .number<number>(WAIT_RULE)
    .refine(isWait, WAIT_RULE)
    .optional()
    .describe('Follow correction tasks, and wait up to this many seconds for the last one to end.'),
});

export type BulkAction = 'approve' | 'retry' | 'amend' | 'cancel';

export const taskSelection = strictObject({
  state: z.enum(STATES).optional().describe('Left out, every unfinished task with the label.'),
  agent: actorName.optional(),
  label: label.optional(),
}).refine(({ state, label }) => state ?? label, 'needs a state or a label');
export type TaskSelection = z.output<typeof taskSelection>;

export const tokenSpec = strictObject({ name: actorName, role: z.enum(ROLES) });
export type TokenSpec = z.output<typeof tokenSpec>;

export const serialId = z.string().regex(/^\d{1,15}$/, 'needs a value that this server gave out');

export const paging = {
  limit: z.coerce
    .number<number>()
    .refine(
      (size) => Number.isInteger(size) && size >= 1 && size <= MAX_PAGE_SIZE,
      `needs a whole number from 1 to ${MAX_PAGE_SIZE}`,
    )
    .default(50),
  cursor: serialId.optional(),
};

const anyVerdict = `(${VERDICTS.join('|')})`;

export const taskFilter = strictObject({
  state: z.enum(STATES).optional(),
  agent: actorName.optional(),
  label: label.optional(),
  verdict: z
    .string()
    .regex(
      new RegExp(`^${anyVerdict}(,${anyVerdict})*$`),
      `needs ${VERDICTS.join(', ')} or several, as in PARTIAL,FAIL`,
    )
    .optional()
    .describe('The latest verdict. Several are separated by commas. With it, `agent` is who submitted that attempt.'),
  q: exactText.max(200, 'at most 200 characters').optional().describe('Part of an id or a title, in any case.'),
  ...paging,
  cursor: z
    .union([serialId, z.string().regex(/^b\d{1,15}$/)], 'needs a value that this server gave out')
    .optional()
    .describe("A page's `next_cursor` or `previous_cursor`."),
});
export type TaskFilter = z.output<typeof taskFilter>;

export const searchQuery = strictObject({
  q: reason,
  only: z.enum(['failures']).optional(),
  limit: z.coerce
    .number<number>()
    .refine((size) => Number.isInteger(size) && size >= 1 && size <= 100, 'needs a whole number from 1 to 100')
    .default(10),
});
export type SearchQuery = z.output<typeof searchQuery>;

export const escalationFilter = strictObject({
  state: z.enum(['open', 'closed', 'all']).default('open'),
  task_id: taskId.optional(),
  reason: z.enum(ESCALATION_REASONS).optional(),
  ...paging,
});
export type EscalationFilter = z.output<typeof escalationFilter>;

/** Selects the open escalations that match every given field. `{}` selects all. */
const escalationSelection = strictObject({
  ids: z.array(serialId).optional(),
  task_id: taskId.optional(),
  reason: z.enum(ESCALATION_REASONS).optional(),
});
export type EscalationSelection = z.output<typeof escalationSelection>;

export const resolution = strictObject({ reason });
export const bulkAcknowledgement = strictObject({ filter: escalationSelection });
export const bulkResolution = strictObject({ filter: escalationSelection, reason });
export const noInput = strictObject({});
