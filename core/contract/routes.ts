// The descriptor of every operation. The router, OpenAPI and the typed client derive from it; MCP tools and SQL requests name one.
import type { z } from 'zod';
import type { Permission } from '../roles.ts';
import { amendOutcome, bulkAmendment } from './amendments.ts';
import { audit, auditQuery } from './audit.ts';
import { diffQuery, taskDiff } from './changes.ts';
import { criterionType } from './criteria.ts';
import { applyOutcome, applyRequest, exported, exportQuery } from './definitions.ts';
import { draft, draftPrompt, draftRequest, INSPECTIONS, missingRequest, worksheet } from './drafts.ts';
import { evidenceQuery, taskEvidence } from './evidence.ts';
import { gate, gateQuery } from './git.ts';
import { importBatch, importOutcome } from './imports.ts';
import { strictObject } from './parse.ts';
import { probeRequest, probeResult } from './probe.ts';
import * as requests from './requests.ts';
import * as responses from './responses.ts';
import { redactedTask } from './responses.ts';
import { routine, routineChanges, routineFilter, routineSelection, routineSpec, savedRoutine } from './routines.ts';
import { sweepReport } from './surveillance.ts';

type Method = 'GET' | 'POST' | 'PATCH' | 'DELETE';

export interface Descriptor {
  summary: string;
  permission: Permission;
  /** The body of a POST or a PATCH, and otherwise the query. */
  input: z.ZodType;
  output: z.ZodType;
  /** What each status means. A 204 has no body, and stands for the answer null. */
  replies: { [Status in 200 | 201 | 202 | 204]?: string };
  /** The route ignores Idempotency-Key: it only reads, or its answer has a token's secret, which is not stored. */
  ignoresKey?: true;
}

const { ACTION_BODIES, noInput } = requests;
const { task, createdTask, claimedTask, escalation, listOf } = responses;

/** `POST /v1/tasks/{id}/<action>`, for an action that answers with its task. */
function step<Input extends z.ZodType>(permission: Permission, input: Input, summary: string) {
  return { summary, permission, input, output: task, replies: { 200: 'The task, after this step.' } };
}

/** The same decision as `POST /v1/tasks/{id}/<action>`, for every task that matches a filter. */
function bulk<Name extends requests.BulkAction>(action: Name) {
  return {
    summary: `Apply "${action}" to every task in a state, or with a label`,
    permission: 'operate' as const,
    input: strictObject({ filter: requests.taskSelection, decision: ACTION_BODIES[action] }),
    output: responses.bulkOutcome,
    replies: { 200: 'The tasks that were changed, and those that refused.' },
  };
}

function inspection<Input, Output>({
  description,
  input,
  output,
}: {
  description: string;
  input: Input;
  output: Output;
}) {
  const replies = { 200: '`more` is true if something was left out.' };
  return { summary: description, permission: 'create' as const, input, output, replies };
}

/** Each key is the method and the path. operations/api.ts names the function behind each route. */
export const ROUTES = {
  // Creating and reading tasks
  'POST /v1/tasks': {
    summary: 'Create a task',
    permission: 'create',
    input: requests.taskSpec,
    output: createdTask,
    replies: { 201: 'Created.', 200: 'The same task was there already.' },
  },
  'POST /v1/tasks/batch': {
    summary: 'Create several tasks, each after those that it depends on',
    permission: 'create',
    input: requests.taskBatch,
    output: listOf(createdTask),
    replies: { 200: 'The tasks, in the order of their creation.' },
  },
  'GET /v1/criteria': {
    summary: "List the types of criterion, with those of the server's plug-ins",
    permission: 'read',
    input: noInput,
    output: listOf(criterionType),
    replies: { 200: 'Each type with its JSON Schema.' },
  },
  'GET /v1/tasks': {
    summary: 'List tasks, newest first',
    permission: 'read',
    input: requests.taskFilter,
    output: responses.taskPage,
    replies: { 200: 'A page of tasks.' },
  },
  'GET /v1/tasks/{id}': {
    summary: 'Read a task, or wait for its outcome',
    permission: 'read',
    input: requests.taskQuery,
    output: responses.awaitedTask.partial({ ended: true }),
    replies: { 200: 'The task, its last result and its open escalations.' },
  },
  'GET /v1/tasks/{id}/events': {
    summary: "Read a task's events",
    permission: 'read',
    input: noInput,
    output: listOf(responses.event),
    replies: { 200: 'Every event, oldest first.' },
  },
  'GET /v1/tasks/{id}/verdict': {
    summary: "Wait for a task's running checks",
    permission: 'read',
    input: requests.verdictQuery,
    output: responses.verdictStatus,
    replies: { 200: 'The task, once its checks have ended or the time is up.' },
  },
  'GET /v1/tasks/{id}/diff': {
    summary: 'Read the files and rows that a task has changed',
    permission: 'read',
    input: diffQuery,
    output: taskDiff,
    replies: { 200: 'The changes that its last verdict was about, or else those so far.' },
  },
  'GET /v1/tasks/{id}/evidence': {
    summary: "Read what an attempt's checks saw: the patch, output, failed tests and rows",
    permission: 'read',
    input: evidenceQuery,
    output: taskEvidence,
    replies: { 200: "The evidence. An agent gets only its own tasks', without rows' values and hidden tests." },
  },
  'GET /v1/whoami/task': {
    summary: 'Read the task that the caller holds or held last, or its correction task',
    permission: 'read',
    input: noInput,
    output: responses.taskDetail,
    replies: { 200: 'The task.', 204: 'The caller has never held one.' },
  },
  'GET /v1/gate': {
    summary: 'Ask whether a commit is verified',
    permission: 'read',
    input: gateQuery,
    output: gate,
    replies: { 200: 'The verdicts about that commit or its tree.' },
  },

  // An agent's work
  'POST /v1/tasks/next': {
    summary: 'Claim the next task that is ready for the caller: by priority, then the oldest',
    permission: 'work',
    input: requests.nextRequest,
    output: claimedTask,
    replies: { 200: 'Claimed.', 204: 'Nothing is ready.' },
  },
  'POST /v1/tasks/{id}/claim': {
    summary: 'Claim a task',
    permission: 'work',
    input: ACTION_BODIES.claim,
    output: claimedTask,
    replies: { 200: 'Claimed.' },
  },
  'POST /v1/tasks/{id}/check': {
    summary: 'Run the checks and change nothing',
    permission: 'read',
    input: ACTION_BODIES.check,
    output: responses.dryRun,
    replies: { 200: 'What they found.' },
  },
  'POST /v1/tasks/{id}/complete': {
    summary: 'Say that the work is done, and have that checked',
    permission: 'work',
    input: ACTION_BODIES.complete,
    output: task,
    replies: { 200: 'The task, after the verdict.', 202: 'Recorded, with no verdict yet.' },
  },
  'POST /v1/tasks/{id}/add-tests': step(
    'work',
    ACTION_BODIES['add-tests'],
    "Run a tester's tests twice at the base, and keep them for `proof`. Tests that cannot be used are `invalid`",
  ),
  'POST /v1/tasks/{id}/turn-back': step(
    'work',
    ACTION_BODIES['turn-back'],
    'Record a "done" that failed its dry run. It costs no attempt',
  ),
  'POST /v1/tasks/{id}/heartbeat': step('work', ACTION_BODIES.heartbeat, 'Renew the lease'),
  'POST /v1/tasks/{id}/fail': step('work', ACTION_BODIES.fail, 'Give up'),
  'POST /v1/tasks/{id}/block': step('work', ACTION_BODIES.block, 'Release the claim and ask for an operator'),

  // An operator's decisions
  'POST /v1/tasks/{id}/approve': step('operate', ACTION_BODIES.approve, 'Pass what waits for a person'),
  'POST /v1/tasks/{id}/reject': step('operate', ACTION_BODIES.reject, 'Reject the work'),
  'POST /v1/tasks/{id}/retry': step('operate', ACTION_BODIES.retry, 'Get a task moving again'),
  'POST /v1/tasks/{id}/reassign': step('operate', ACTION_BODIES.reassign, 'Change the assignee'),
  'POST /v1/tasks/{id}/cancel': step('operate', ACTION_BODIES.cancel, 'End a task unverified'),
  'POST /v1/tasks/{id}/reopen': step(
    'operate',
    ACTION_BODIES.reopen,
    'Create the next correction task of a verified task',
  ),
  'POST /v1/tasks/{id}/check-merge': step(
    'operate',
    ACTION_BODIES['check-merge'],
    "Run a verified task's checks on its merge with a branch. A pass counts for the gate, and anything else reopens the task",
  ),
  'POST /v1/tasks/{id}/amend': {
    summary: 'Change the criteria, workspace, runner, dependencies, labels, priority, due or baseline',
    permission: 'operate',
    input: ACTION_BODIES.amend,
    output: createdTask,
    replies: { 200: 'Amended.' },
  },
  'POST /v1/tasks/{id}/redact': {
    summary: 'Remove the texts of a task and of its correction tasks, and keep the verdicts',
    permission: 'operate',
    input: ACTION_BODIES.redact,
    output: redactedTask,
    replies: { 200: 'The task as it is now. A worker deletes the Temporal histories afterwards.' },
  },
  'POST /v1/tasks/approve': bulk('approve'),
  'POST /v1/tasks/retry': bulk('retry'),
  'POST /v1/tasks/cancel': bulk('cancel'),
  'POST /v1/tasks/amend': {
    summary: 'Apply "amend" to every task in a state or in a list, or see what would follow',
    permission: 'operate',
    input: bulkAmendment,
    output: amendOutcome,
    replies: { 200: 'The tasks that were changed, or would be, and those that refused.' },
  },

  // Writing criteria
  'POST /v1/probe': {
    summary: "Try to cheat a task's criteria",
    permission: 'create',
    input: probeRequest,
    output: probeResult,
    replies: { 200: 'The cheats, and whether each passes. Nothing real is changed.' },
  },
  'POST /v1/drafts': {
    summary: 'Have a model draft the criteria of a task',
    permission: 'create',
    input: draftRequest,
    output: draft,
    replies: { 200: 'The draft, or why the model cannot tell. Nothing is created.' },
  },
  'POST /v1/drafts/prompt': {
    summary: 'Get the prompt with which a model of your own drafts',
    permission: 'create',
    input: draftRequest,
    output: draftPrompt,
    replies: { 200: 'The prompt.' },
  },
  'POST /v1/drafts/missing': {
    summary: 'Propose criteria for the tasks that have none. It changes nothing',
    permission: 'create',
    input: missingRequest,
    output: worksheet,
    replies: { 200: 'The tasks in groups, each with what is proposed for it.' },
    ignoresKey: true,
  },
  'POST /v1/inspect/describe_source': inspection(INSPECTIONS.describe_source),
  'POST /v1/inspect/query_source': inspection(INSPECTIONS.query_source),
  'POST /v1/inspect/list_files': inspection(INSPECTIONS.list_files),
  'POST /v1/inspect/read_file': inspection(INSPECTIONS.read_file),

  // Routines and definitions
  'POST /v1/routines': {
    summary: 'Create a routine',
    permission: 'create',
    input: routineSpec,
    output: savedRoutine,
    replies: { 201: 'Created.', 200: 'The same routine was there already.' },
  },
  'GET /v1/routines': {
    summary: 'List routines',
    permission: 'read',
    input: routineFilter,
    output: listOf(routine),
    replies: { 200: 'Every routine, or those with the label.' },
  },
  'GET /v1/routines/{id}': {
    summary: 'Read a routine',
    permission: 'read',
    input: noInput,
    output: routine,
    replies: { 200: 'The routine.' },
  },
  'PATCH /v1/routines/{id}': {
    summary: 'Change a routine, for its later occurrences',
    permission: 'operate',
    input: routineChanges,
    output: savedRoutine,
    replies: { 200: 'Changed.' },
  },
  'DELETE /v1/routines/{id}': {
    summary: 'Delete a routine, and keep its occurrences',
    permission: 'operate',
    input: noInput,
    output: routine,
    replies: { 200: 'Deleted.' },
  },
  'POST /v1/routines/{id}/pause': {
    summary: 'Stop a routine from firing',
    permission: 'operate',
    input: noInput,
    output: routine,
    replies: { 200: 'The routine.' },
  },
  'POST /v1/routines/{id}/resume': {
    summary: 'Let a routine fire again',
    permission: 'operate',
    input: noInput,
    output: routine,
    replies: { 200: 'The routine.' },
  },
  'POST /v1/routines/pause': {
    summary: 'Stop several routines from firing',
    permission: 'operate',
    input: routineSelection,
    output: listOf(routine),
    replies: { 200: 'The routines that were selected.' },
  },
  'POST /v1/routines/resume': {
    summary: 'Let several routines fire again',
    permission: 'operate',
    input: routineSelection,
    output: listOf(routine),
    replies: { 200: 'The routines that were selected.' },
  },
  'POST /v1/routines/{id}/trigger': {
    summary: 'Fire a routine now, even while it is paused',
    permission: 'operate',
    input: noInput,
    output: task,
    replies: { 200: 'The new occurrence.' },
  },
  'POST /v1/apply': {
    summary: 'Make routines and unfinished tasks match their definitions. An author may only ask for a dry run',
    permission: 'create',
    input: applyRequest,
    output: applyOutcome,
    replies: { 200: 'What was done about each, or would be.' },
  },
  'GET /v1/export': {
    summary: 'Read the definitions of routines and unfinished tasks, as apply takes them',
    permission: 'read',
    input: exportQuery,
    output: exported,
    replies: { 200: 'A page of definitions.' },
  },

  // Escalations
  'GET /v1/escalations': {
    summary: 'List escalations, oldest first',
    permission: 'read',
    input: requests.escalationFilter,
    output: responses.pageOf(escalation),
    replies: { 200: 'A page of escalations.' },
  },
  'POST /v1/escalations/{id}/resolve': {
    summary: 'Close an escalation and leave its task as it is',
    permission: 'operate',
    input: requests.resolution,
    output: escalation,
    replies: { 200: 'Closed.' },
  },
  'POST /v1/escalations/{id}/acknowledge': {
    summary: 'Say that somebody is on an escalation, and leave it open',
    permission: 'operate',
    input: noInput,
    output: escalation,
    replies: { 200: 'Acknowledged.' },
  },
  'POST /v1/escalations/resolve': {
    summary: 'Close every open escalation that a filter matches',
    permission: 'operate',
    input: requests.bulkResolution,
    output: listOf(escalation),
    replies: { 200: 'Those that were closed.' },
  },
  'POST /v1/escalations/acknowledge': {
    summary: 'Acknowledge every open escalation that a filter matches',
    permission: 'operate',
    input: requests.bulkAcknowledgement,
    output: listOf(escalation),
    replies: { 200: 'Those that matched.' },
  },

  // The installation as a whole
  'POST /v1/surveillance/run': {
    summary: 'Run a sweep now',
    permission: 'operate',
    input: noInput,
    output: sweepReport,
    replies: { 200: 'Its report, when it has ended.' },
  },
  'GET /v1/surveillance/sweeps': {
    summary: 'Read the latest reports',
    permission: 'read',
    input: noInput,
    output: listOf(sweepReport),
    replies: { 200: 'The last twenty, newest first.' },
  },
  'GET /v1/audit': {
    summary: 'Audit all tasks, or a period beside the one before',
    permission: 'read',
    input: auditQuery,
    output: audit,
    replies: { 200: 'The audit.' },
  },
  'GET /v1/search': {
    summary: 'Find submissions that resemble a text',
    permission: 'read',
    input: requests.searchQuery,
    output: responses.searchResults,
    replies: { 200: 'The most similar first.' },
  },
  'GET /v1/doctor': {
    summary: 'Check the installation',
    permission: 'operate',
    input: noInput,
    output: responses.health,
    replies: { 200: 'Each check, with how to fix it.' },
  },
  'POST /v1/imports': {
    summary: 'Take over rows of an existing task table',
    permission: 'operate',
    input: importBatch,
    output: listOf(importOutcome),
    replies: { 200: 'What became of each row.' },
  },

  // Tokens
  'POST /v1/tokens': {
    summary: 'Create a token',
    permission: 'operate',
    input: requests.tokenSpec,
    output: responses.issuedToken,
    replies: { 201: 'Created.' },
    ignoresKey: true,
  },
  'GET /v1/tokens': {
    summary: 'List tokens',
    permission: 'operate',
    input: noInput,
    output: listOf(responses.token),
    replies: { 200: 'Every token, without its secret.' },
  },
  'DELETE /v1/tokens/{id}': {
    summary: 'Revoke a token',
    permission: 'operate',
    input: noInput,
    output: responses.token,
    replies: { 200: 'Revoked.' },
  },
  'GET /v1/whoami': {
    summary: "Read the calling token's name and role",
    permission: 'read',
    input: noInput,
    output: responses.caller,
    replies: { 200: 'The caller.' },
  },
} satisfies Record<`${Method} /v1/${string}`, Descriptor>;

export type Route = keyof typeof ROUTES;
export type RouteWithId = Extract<Route, `${string}{id}${string}`>;

type Of<R extends Route> = (typeof ROUTES)[R];

/** What a route's function gets. */
export type ParsedInput<R extends Route> = z.output<Of<R>['input']>;

/** What a caller gives. A query travels as text, so its values have the types that the server parses them to. */
export type Input<R extends Route> = R extends `GET ${string}`
  ? WithValuesOf<z.input<Of<R>['input']>, ParsedInput<R>>
  : z.input<Of<R>['input']>;

type WithValuesOf<Given, Parsed> = { [Name in keyof Given]: Parsed[Name & keyof Parsed] };

export type Status<R extends Route> = keyof Of<R>['replies'];
export type Answer<R extends Route> = z.output<Of<R>['output']> | (204 extends Status<R> ? null : never);

export type RouteRequest<R extends Route> = { id?: string; input?: Input<R> } & (R extends RouteWithId
  ? { id: string }
  : unknown) &
  (Record<never, never> extends Input<R> ? unknown : { input: Input<R> });

export const ROUTE_NAMES = Object.keys(ROUTES) as Route[];

export function httpOf(route: Route): { method: Lowercase<Method>; path: string; hasBody: boolean } {
  const [name = '', path = ''] = route.split(' ');
  const method = name.toLowerCase() as Lowercase<Method>;
  return { method, path, hasBody: method === 'post' || method === 'patch' };
}
