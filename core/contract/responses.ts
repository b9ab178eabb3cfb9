import { z } from 'zod';
import { type ErrorCode, HTTP_STATUS } from '../errors.ts';
import { ROLES } from '../roles.ts';
import { tester } from './acceptance.ts';
import { changeSummary } from './changes.ts';
import { shownCriterion } from './criteria.ts';
import { ESCALATION_REASONS, EVENT_TYPES, RECHECK_STATUSES, REDO_CAUSES, STATES, VERDICTS } from './enums.ts';
import { amendedBy, gitState, verifiedCommit } from './git.ts';
import { SHOWN_FIELDS } from './task-fields.ts';

const timestamp = z.iso.datetime();
const state = z.enum(STATES);
const verdict = z
  .enum(VERDICTS)
  .nullable()
  .describe('Null while a check is broken, asks a question or still has time.');

export const feedback = z.object({ name: z.string(), expected: z.string(), observed: z.string() });
export type Feedback = z.output<typeof feedback>;

const judgement = z.object({
  model: z.string().describe('"heuristic" for the rule that only counts characters.'),
  input_tokens: z.int(),
  output_tokens: z.int(),
  reasons: z.array(z.string()),
});
export type Judgement = z.output<typeof judgement>;

export const check = feedback
  .extend({
    type: z.string(),
    critical: z.boolean(),
    status: z.enum(['pass', 'fail', 'error', 'skipped']),
    question: z
      .string()
      .optional()
      .describe('What a person is asked, if the evidence does not settle the check. Yes means that the work is right.'),
    answered_by: z
      .string()
      .optional()
      .describe('The operator whose answer to the question passed or failed the check.'),
    duration_ms: z.int().optional().describe('Absent where nothing ran.'),
    judge: judgement.optional(),
    changes: changeSummary.optional().describe('The changes of rows that the check saw.'),
    shown_test: z.string().optional().describe("The one test of the tester's whose message `observed` has."),
    lasting: z.literal(true).optional().describe('An error that only an operator can fix, so it escalates at once.'),
    permanent: z.literal(true).optional().describe('With `within`: the result is at fault, so waiting cannot help.'),
    unsandboxed: z.literal(true).optional().describe('Its command, or the set-up before it, ran outside the sandbox.'),
    retry_after_ms: z.int().optional().describe('With an error: how long the service asked callers to wait.'),
  })
  .meta({ id: 'Check' });
export type Check = z.output<typeof check>;

const scope = {
  git: gitState.nullable().describe('The workspace when its checks began, if it is in a git repository.'),
  folder: z.string().nullable().describe('The folder that the checks looked at, as their worker or runner names it.'),
  folder_chosen_by_agent: z
    .boolean()
    .describe("The agent named that folder, and it is neither the worker's root nor one of the root's git worktrees."),
};

export const dryRun = z.object({ verdict, checks: z.array(check), ...scope }).meta({ id: 'DryRun' });
export type DryRun = z.output<typeof dryRun>;

const verification = z.object({
  verdict,
  checks: z.array(check),
  attempt: z.int(),
  criteria_revision: z.int(),
  decided_by: z.string().nullable().describe('The operator, when this is a decision.'),
  reason: z.string().nullable(),
  imported: z.boolean().describe('The decision was taken over from an imported row.'),
  ...scope,
  passed_before_work: z
    .boolean()
    .describe('Every outside check had passed before the work already, and the task lacks `allow_no_work`.'),
  checked_by_author: z
    .boolean()
    .optional()
    .describe('Somebody who worked on the task also wrote its criteria. Absent from verdicts of 0.3.0 and earlier.'),
  old_work: z
    .boolean()
    .describe(
      'The work was finished before anybody checked it. A failure goes to an operator, and nothing counts for the agent.',
    ),
  heuristic: z.boolean().describe('An llm_eval was passed by the heuristic, which only counts characters.'),
  at: timestamp,
});
export type Verification = z.output<typeof verification>;

/** `amended_by` is not stored with a verification, but read from the events. */
const verificationView = verification.extend({ amended_by: amendedBy });
export type VerificationView = z.output<typeof verificationView>;

const searchMatch = z
  .object({
    task_id: z.string(),
    attempt: z.int(),
    title: z.string(),
    agent: z.string(),
    at: timestamp,
    similarity: z.number().describe('The cosine, where 1 is the same.'),
    verdict,
    heuristic: z.boolean(),
    result: z.string().describe('The first part of the result.'),
    feedback: z.array(feedback),
    ended: z
      .object({
        task_id: z.string().describe('The last of its correction tasks, or itself.'),
        state,
        heuristic: z.boolean(),
        attempts: z.int(),
        decided_by: z.string().nullable(),
        account: z.string().nullable().describe("The operator's reason, or else the agent's last words."),
      })
      .describe('What has become of the work since.'),
  })
  .meta({ id: 'Recollection' });
export type SearchMatch = z.output<typeof searchMatch>;

export const searchResults = z.object({ model: z.string(), items: z.array(searchMatch) });
export type SearchResults = z.output<typeof searchResults>;

export const escalation = z
  .object({
    id: z.string(),
    task_id: z.string().nullable(),
    subject: z.string().nullable().describe('What it is about, when that is not one task.'),
    reason: z.enum(ESCALATION_REASONS),
    detail: z.string(),
    opened_at: timestamp,
    acknowledged_at: timestamp.nullable(),
    acknowledged_by: z.string().nullable(),
    closed_at: timestamp.nullable(),
    closed_by: z.string().nullable().describe('Null when the cause went away.'),
    resolution: z.string().nullable(),
    similar_failures: z.array(searchMatch).describe('From before it opened. Filled in within seconds.'),
  })
  .meta({ id: 'Escalation' });
export type EscalationView = z.output<typeof escalation>;

const expectation = z.object({
  name: z.string(),
  critical: z.boolean(),
  expected: z.string(),
  detail: z.string().nullable().describe('What the check runs or applies, such as a query or a schema.'),
  needs_baseline: z.boolean(),
});
export type Expectation = z.output<typeof expectation>;

const wait = z.object({
  on: z.enum(['blocked', 'dependency', 'person', 'checks', 'agent']),
  detail: z.string().describe('If a person is asked: the questions.'),
});
export type Wait = z.output<typeof wait>;

export const task = z
  .object({
    id: z.string(),
    title: z.string(),
    ...SHOWN_FIELDS,
    state,
    agent: z.string().nullable().describe('Who holds the task or held it last, or else its assignee.'),
    assignee: z.string().nullable(),
    holder: z.string().nullable(),
    lease_expires_at: timestamp.nullable(),
    attempts: z.int().describe('Submissions so far.'),
    attempts_left: z.int().describe('An attempt is spent by its verdict.'),
    criteria: z.array(shownCriterion),
    expectations: z.array(expectation).describe('Each criterion in words, in the same order.'),
    date: z.string().describe('The value of {{date}}.'),
    placeholders: z.array(z.string()).describe('The placeholders that the criteria use, such as result.url.'),
    criteria_revision: z.int(),
    waiting_for: z.array(z.string()).describe('The dependencies that are not verified yet.'),
    waits: wait.nullable().describe('Why nobody is working on it. Null while an agent is, and once it has ended.'),
    due_at: timestamp.nullable(),
    overdue: z.boolean().describe('It was not verified by `due_at`.'),
    regressed: z
      .literal(true)
      .optional()
      .describe('It was verified, and its last recheck found that a criterion with `holds_for` no longer holds.'),
    redo_cause: z.enum(REDO_CAUSES).nullable().describe("With `redo: manual`: why it waits for an operator's retry."),
    worktree: z.string().nullable().describe('The folder that the first claim came from, if checks read files.'),
    baseline: z
      .object({
        taken_at: timestamp,
        passed_before_work: z.boolean(),
        passed: z.array(z.boolean().nullable()).optional().describe('For each criterion. Null if it is not known.'),
        warnings: z.array(z.string()),
        base_commit: z.string().optional().describe('In a git workspace: the commit that the task started from.'),
        starts_from: z.array(verifiedCommit).optional().describe('Where its dependencies were verified.'),
        target: z.string().optional().describe('With `commit: true`: the branch that the work is meant for.'),
        failed_landing: z
          .object({ cause: z.enum(['conflict', 'failure', 'question']), head: z.string() })
          .optional()
          .describe('This task was made because the verified commit `head` did not land on `base_commit`.'),
      })
      .nullable(),
    tester: tester.optional().describe('The second agent, which `run` has asked for acceptance tests.'),
    stop_reason: z.string().nullable().describe('What the agent gave as its reason in block or fail.'),
    verification: verificationView.nullable(),
    waiting_until: timestamp
      .nullable()
      .describe('Set while a check with `within` is looked at again: when its time is up.'),
    feedback: z.array(feedback).describe('What failed last, here or in the task that this one corrects.'),
    root_id: z.string(),
    correction_task_id: z.string().nullable(),
    routine_id: z.string().nullable(),
    imported: z.boolean(),
    metadata: z.record(z.string(), z.unknown()).describe("An imported row's other columns."),
    redacted_at: timestamp.nullable().describe('When the finished task lost all its texts, the criteria included.'),
    dashboard_url: z.string().describe("The task's page, where a person answers its questions."),
    workflow_url: z.string(),
    created_at: timestamp,
    updated_at: timestamp,
    started_at: timestamp.nullable(),
  })
  .meta({ id: 'Task' });
export type TaskView = z.output<typeof task>;

export const createdTask = task.extend({ warnings: z.array(z.string()) });
export type CreatedTask = z.output<typeof createdTask>;

export const claimedTask = task.extend({ claim_id: z.string() });
export type ClaimedTask = z.output<typeof claimedTask>;

export const redactedTask = task.extend({
  redacted: z.array(z.string()).describe('The tasks that were redacted: the first task and all its correction tasks.'),
  unfinished: z
    .array(z.string())
    .describe('Those of them that keep their title, description and criteria until the work has ended.'),
});
export type RedactedTask = z.output<typeof redactedTask>;

const rechecks = z.object({
  holds_until: timestamp.describe('When the longest `holds_for` ends.'),
  count: z.int(),
  checked_at: timestamp.nullable(),
  status: z.enum(RECHECK_STATUSES).nullable().describe('Null before the first recheck.'),
  checks: z.array(check).describe('The latest check of each criterion with `holds_for`.'),
});

export const taskDetail = task.extend({
  last_result: z.string().nullable(),
  escalations: z.array(escalation),
  rechecks: rechecks.nullable().describe('For a verified task with `holds_for`, unless it has been reopened.'),
});
export type TaskDetail = z.output<typeof taskDetail>;

export const verdictStatus = taskDetail.extend({
  checking: z.boolean().describe('The time ran out first. Ask again to wait on.'),
});
export type VerdictStatus = z.output<typeof verdictStatus>;

export const awaitedTask = taskDetail.extend({
  ended: z.boolean().describe('With `wait`: the task is final and has no correction task. If not, ask again.'),
});
export type AwaitedTask = z.output<typeof awaitedTask>;

export const bulkOutcome = z.object({
  items: z.array(task.extend({ warnings: z.array(z.string()).optional() })).describe('The tasks that were changed.'),
  refused: z.array(z.object({ id: z.string(), code: z.string(), detail: z.string() })),
});
export type BulkOutcome = z.output<typeof bulkOutcome>;

export const event = z
  .object({
    id: z.string(),
    at: timestamp,
    type: z.enum(EVENT_TYPES),
    actor: z.string().nullable().describe('Null when Countersign itself acted.'),
    from_state: state.nullable(),
    to_state: state,
    summary: z.string(),
    data: z.record(z.string(), z.unknown()),
  })
  .meta({ id: 'Event' });
export type TaskEvent = z.output<typeof event>;

export const caller = z.object({ name: z.string(), role: z.enum(ROLES) });

export const token = caller
  .extend({ id: z.string(), created_at: timestamp, revoked_at: timestamp.nullable() })
  .meta({ id: 'Token' });
export type TokenView = z.output<typeof token>;

export const issuedToken = token.extend({ token: z.string().describe('Shown once.') });
export type IssuedToken = z.output<typeof issuedToken>;

const healthCheck = z.object({
  name: z.string(),
  ok: z.boolean(),
  cause: z.string().nullable(),
  mend: z.string().nullable().describe('What to do about it.'),
});
export type HealthCheck = z.output<typeof healthCheck>;

export const health = z.object({ ok: z.boolean(), checks: z.array(healthCheck) }).meta({ id: 'Health' });
export type Health = z.output<typeof health>;

export const problem = z
  .object({
    type: z.string(),
    title: z.string(),
    status: z.int(),
    code: z.enum(Object.keys(HTTP_STATUS) as ErrorCode[]),
    detail: z.string(),
  })
  .meta({ id: 'Problem' });
export type Problem = z.output<typeof problem>;

export interface Page<Item> {
  items: Item[];
  next_cursor: string | null;
}

export interface TwoWayPage<Item> extends Page<Item> {
  /** Null on the first page. */
  previous_cursor: string | null;
}

export function listOf<Item extends z.ZodType>(item: Item) {
  return z.object({ items: z.array(item) });
}

export function pageOf<Item extends z.ZodType>(item: Item) {
  return z.object({ items: z.array(item), next_cursor: z.string().nullable() });
}

export const taskPage = pageOf(task).extend({ previous_cursor: z.string().nullable() });
