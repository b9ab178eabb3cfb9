import { amendOutcome, bulkAmendment } from '../../core/contract/amendments.ts';
import { criterionType } from '../../core/contract/criteria.ts';
import { strictObject } from '../../core/contract/parse.ts';
import type { BulkAction } from '../../core/contract/requests.ts';
import {
  ACTION_BODIES,
  type Action,
  type ActionBody,
  nextRequest,
  taskBatch,
  taskFilter,
  taskQuery,
  taskSelection,
  taskSpec,
  verdictQuery,
} from '../../core/contract/requests.ts';
import type { TaskView } from '../../core/contract/responses.ts';
import {
  awaitedTask,
  bulkOutcome,
  claimedTask,
  createdTask,
  dryRun,
  event,
  listOf,
  task,
  taskDetail,
  twoWayPageOf,
  verdictStatus,
} from '../../core/contract/responses.ts';
import type { Permission } from '../../core/roles.ts';
import type { Call } from '../../operations/commands/idempotency.ts';
import { amendMany } from '../../operations/tasks/amend-many.ts';
import { claimNext, claimTask } from '../../operations/tasks/claims.ts';
import { createTask, createTasks } from '../../operations/tasks/create.ts';
import { amendTask, approveOrReject, decideMany, reassignOrCancel } from '../../operations/tasks/decisions.ts';
import { checkTask } from '../../operations/tasks/dry-run.ts';
import { showCurrentTask, showEvents, showTask, showTasks } from '../../operations/tasks/reads.ts';
import { reopenTask } from '../../operations/tasks/reopen.ts';
import { retryTask } from '../../operations/tasks/retry.ts';
import { recordTurnBack } from '../../operations/tasks/turn-back.ts';
import { showCriterionTypes } from '../../operations/tasks/validation.ts';
import { showVerdict } from '../../operations/tasks/verdicts.ts';
import { waitForOutcome } from '../../operations/tasks/wait.ts';
import { completeTask, heartbeatTask, stopTask } from '../../operations/tasks/work.ts';
import { ok, type Route, route } from './route.ts';

function action<Name extends Action>(
  name: Name,
  permission: Permission,
  summary: string,
  perform: (call: Call, id: string, body: ActionBody<Name>) => Promise<object>,
  replies: Route['replies'] = { 200: ['The task, after this step.', task] },
): Route {
  return {
    method: 'post',
    path: `/v1/tasks/{id}/${name}`,
    summary,
    permission,
    input: ACTION_BODIES[name],
    replies,
    handle: (call, body, id) => ok(perform(call, id, body as ActionBody<Name>)),
  };
}

/** The same decision as `POST /v1/tasks/{id}/<name>`, for every task that matches a filter. */
function bulk<Name extends BulkAction>(
  name: Name,
  decide: (call: Call, id: string, body: ActionBody<Name>) => Promise<TaskView>,
): Route {
  return route({
    method: 'post',
    path: `/v1/tasks/${name}`,
    summary: `Apply "${name}" to every task in a state, or with a label`,
    permission: 'operate',
    input: strictObject({ filter: taskSelection, decision: ACTION_BODIES[name as BulkAction] }),
    replies: { 200: ['The tasks that were changed, and those that refused.', bulkOutcome] },
    handle: (call, { filter, decision }) =>
      ok(decideMany(call, filter, (part, id) => decide(part, id, decision as ActionBody<Name>))),
  });
}

export const TASK_ROUTES: Route[] = [
  route({
    method: 'post',
    path: '/v1/tasks',
    summary: 'Create a task',
    permission: 'create',
    input: taskSpec,
    replies: { 201: ['Created.', createdTask], 200: ['The same task was there already.', createdTask] },
    async handle(call, spec) {
      const { created, task: body } = await createTask(call, spec);
      return { status: created ? 201 : 200, body };
    },
  }),
  route({
    method: 'post',
    path: '/v1/tasks/batch',
    summary: 'Create several tasks, each after those that it depends on',
    permission: 'create',
    input: taskBatch,
    replies: { 200: ['The tasks, in the order of their creation.', listOf(createdTask)] },
    handle: (call, { tasks }) => ok(createTasks(call, tasks)),
  }),
  route({
    method: 'get',
    path: '/v1/criteria',
    summary: "List the types of criterion, with those of the server's plug-ins",
    permission: 'read',
    replies: { 200: ['Each type with its JSON Schema.', listOf(criterionType)] },
    handle: ({ services }) => ok(showCriterionTypes(services)),
  }),
  route({
    method: 'get',
    path: '/v1/tasks',
    summary: 'List tasks, newest first',
    permission: 'read',
    input: taskFilter,
    replies: { 200: ['A page of tasks.', twoWayPageOf(task)] },
    handle: ({ services }, filter) => ok(showTasks(services, filter)),
  }),
  route({
    method: 'get',
    path: '/v1/tasks/{id}',
    summary: 'Read a task, or wait for its outcome',
    permission: 'read',
    input: taskQuery,
    replies: { 200: ['The task, its last result and its open escalations.', awaitedTask.partial({ ended: true })] },
    handle: (call, { wait }, id) =>
      ok(
        wait === undefined ? showTask(call.services, id, { actor: call.caller.name }) : waitForOutcome(call, id, wait),
      ),
  }),
  route({
    method: 'get',
    path: '/v1/tasks/{id}/events',
    summary: "Read a task's events",
    permission: 'read',
    replies: { 200: ['Every event, oldest first.', listOf(event)] },
    handle: ({ services, caller }, _, id) => ok(showEvents(services, id, { actor: caller.name })),
  }),
  route({
    method: 'get',
    path: '/v1/tasks/{id}/verdict',
    summary: "Wait for a task's running checks",
    permission: 'read',
    input: verdictQuery,
    replies: { 200: ['The task, once its checks have ended or the time is up.', verdictStatus] },
    handle: (call, query, id) => ok(showVerdict(call, id, query)),
  }),
  route({
    method: 'get',
    path: '/v1/whoami/task',
    summary: 'Read the task that the caller holds or held last, or its correction task',
    permission: 'read',
    replies: { 200: ['The task.', taskDetail], 204: ['The caller has never held one.'] },
    async handle({ services, caller }) {
      const current = await showCurrentTask(services, caller.name);
      return current ? ok(current) : { status: 204 };
    },
  }),
  route({
    method: 'post',
    path: '/v1/tasks/next',
    summary: 'Claim the next task that is ready for the caller: by priority, then the oldest',
    permission: 'work',
    input: nextRequest,
    replies: { 200: ['Claimed.', claimedTask], 204: ['Nothing is ready.'] },
    async handle(call, body) {
      const claimed = await claimNext(call, body);
      return claimed ? ok(claimed) : { status: 204 };
    },
  }),
  route({
    method: 'post',
    path: '/v1/tasks/{id}/complete',
    summary: 'Say that the work is done, and have that checked',
    permission: 'work',
    input: ACTION_BODIES.complete,
    replies: { 200: ['The task, after the verdict.', task], 202: ['Recorded, with no verdict yet.', task] },
    async handle(call, body, id) {
      const completed = await completeTask(call, id, body);
      return { status: completed.state === 'pending_review' ? 202 : 200, body: completed };
    },
  }),
  action('claim', 'work', 'Claim a task', claimTask, { 200: ['Claimed.', claimedTask] }),
  action('check', 'read', 'Run the checks and change nothing', checkTask, { 200: ['What they found.', dryRun] }),
  action('turn-back', 'work', 'Record a "done" that failed its dry run. It costs no attempt', recordTurnBack),
  action('heartbeat', 'work', 'Renew the lease', heartbeatTask),
  action('fail', 'work', 'Give up', (call, id, body) => stopTask(call, id, 'fail', body)),
  action('block', 'work', 'Release the claim and ask for an operator', (call, id, body) =>
    stopTask(call, id, 'block', body),
  ),
  action('approve', 'operate', 'Pass what waits for a person', (call, id, body) =>
    approveOrReject(call, id, 'approve', body),
  ),
  action('reject', 'operate', 'Reject the work', (call, id, body) => approveOrReject(call, id, 'reject', body)),
  action('retry', 'operate', 'Get a task moving again', retryTask),
  action('reassign', 'operate', 'Change the assignee', (call, id, body) =>
    reassignOrCancel(call, id, { type: 'reassign', ...body }),
  ),
  action('cancel', 'operate', 'End a task unverified', (call, id, body) =>
    reassignOrCancel(call, id, { type: 'cancel', ...body }),
  ),
  action('reopen', 'operate', 'Create the next correction task of a verified task', reopenTask),
  action(
    'amend',
    'operate',
    'Change the criteria, workspace, runner, dependencies, labels, priority, due or baseline',
    amendTask,
    {
      200: ['Amended.', createdTask],
    },
  ),
  bulk('approve', (call, id, body) => approveOrReject(call, id, 'approve', body)),
  bulk('retry', retryTask),
  bulk('cancel', (call, id, body) => reassignOrCancel(call, id, { type: 'cancel', ...body })),
  route({
    method: 'post',
    path: '/v1/tasks/amend',
    summary: 'Apply "amend" to every task in a state or in a list, or see what would follow',
    permission: 'operate',
    input: bulkAmendment,
    replies: { 200: ['The tasks that were changed, or would be, and those that refused.', amendOutcome] },
    handle: (call, body) => ok(amendMany(call, body)),
  }),
];
