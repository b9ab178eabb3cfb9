// The jobs that carry out what agents have asked for in SQL.

import { randomUUID } from 'node:crypto';
import type { TaskView } from '../../core/contract/responses.ts';
import type { Route } from '../../core/contract/routes.ts';
import { isTemporary, type Refusal } from '../../core/errors.ts';
import { briefing } from '../../core/task/briefing.ts';
import { FRONTS } from '../../core/task/feedback.ts';
import { storable } from '../../core/text.ts';
import { timestamp } from '../../core/time.ts';
import { explainOrLog } from '../../runtime/failures.ts';
import type { Services } from '../../runtime/services.ts';
import { transaction } from '../../store/database.ts';
import { escalate } from '../../store/escalations.ts';
import type { SqlCompletion } from '../../store/job-payloads.ts';
import type { Job } from '../../store/jobs.ts';
import {
  findOpenSqlRequest,
  queuedClaimKey,
  queuedCompletionKey,
  queuedCompletionOf,
  type SqlRequest,
  saveSqlOutcome,
} from '../../store/sql-requests.ts';
import { invoke } from '../api.ts';
import { type Call, identifyRequest } from '../commands/idempotency.ts';
import { runCommand, sendCommand } from '../commands/send.ts';
import { requireTask } from '../commands/task-lookup.ts';
import { NoBaseline } from '../tasks/claims.ts';
import { taskView } from '../tasks/views.ts';

/** Shorter than the default wait of `wait_for_answer()`, so that no lease starts for an agent that has given up. */
const EXPIRES_AFTER_MS = 60_000;

const ROUTE_OF = {
  next: 'POST /v1/tasks/next',
  claim: 'POST /v1/tasks/{id}/claim',
  heartbeat: 'POST /v1/tasks/{id}/heartbeat',
  block: 'POST /v1/tasks/{id}/block',
  fail: 'POST /v1/tasks/{id}/fail',
  create: 'POST /v1/tasks',
} satisfies Record<SqlRequest['action'], Route>;

/** Sends what `complete_task()` has acknowledged to the task's workflow. */
export async function deliverCompletion(services: Services, job: Job<SqlCompletion>): Promise<void> {
  const { task_id, agent, result } = job.payload;
  await sendCommand(services, await requireTask(services, task_id), {
    command: { type: 'complete', actor: agent, result, new_claim_id: randomUUID() },
    request: { actor: agent, key: queuedCompletionKey(job), fingerprint: '', fleeting: true },
  });
  // Only the transaction that records the outcome may finish this job, or an acknowledged "done" could be lost.
  if ((await queuedCompletionOf(services.db, task_id))?.id === job.id)
    throw new Error(`The completion of ${task_id} has no outcome yet.`);
}

/** Runs a request and stores its outcome. Throws if it should be tried again, which its idempotency key makes safe. */
export async function answerSqlRequest(services: Services, job: Job<{ request_id: string }>): Promise<void> {
  const request = await findOpenSqlRequest(services.db, job.payload.request_id);
  if (!request) return;
  // After a first attempt, the request may have had its effect.
  if (job.attempts === 1 && hasExpired(request)) {
    const message = 'No worker took this request within a minute, so it was dropped. Make it again.';
    return saveRefusal(services, request, { code: 'unavailable', message });
  }
  let task: TaskView | null;
  try {
    task = await runRequest(services, request);
  } catch (error) {
    const { code, message, cause } = explainOrLog(services, error);
    if (isTemporary(code) && !(cause instanceof NoBaseline) && !hasExpired(request)) throw error;
    return saveRefusal(services, request, { code, message: storable(message) });
  }
  const answer = { task, briefing: task && briefing(task, FRONTS.sql) };
  await saveSqlOutcome(services.db, { id: request.id, key: keyOf(services, request) }, { answer }, task?.id);
}

function callOf(services: Services, { id, action, actor }: SqlRequest): Call {
  return {
    services,
    caller: { name: actor, role: action === 'create' ? 'author' : 'agent' },
    idempotencyKey: `sql:${id}`,
  };
}

/** The key under which the request's operation stores its answer. */
function keyOf(services: Services, request: SqlRequest): string {
  return isClaimFromTable(request) ? queuedClaimKey(request) : identifyRequest(callOf(services, request)).key;
}

function isClaimFromTable({ action, from_table }: SqlRequest): boolean {
  return from_table && action === 'claim';
}

async function runRequest(services: Services, request: SqlRequest): Promise<TaskView | null> {
  const { action, task_id, body } = request;
  const call = callOf(services, request);
  if (isClaimFromTable(request)) return claimFromTable(call, request);
  return invoke(call, ROUTE_OF[action], body, task_id ?? '');
}

/** Only what starts or renews a lease expires. Any other request waits for as long as an outage lasts. */
function hasExpired({ action, from_table, age_ms }: SqlRequest): boolean {
  return !from_table && ['next', 'claim', 'heartbeat'].includes(action) && age_ms > EXPIRES_AFTER_MS;
}

/** The agent is at work already, so a baseline would see some of that work. The claim dates from the agent's write. */
async function claimFromTable(call: Call, request: SqlRequest): Promise<TaskView> {
  const { id, actor, task_id, body } = request;
  const started_at = timestamp(Date.parse(String(body.started_at)));
  const identity = { actor, key: queuedClaimKey(request), fingerprint: '', fleeting: true };
  const command = { type: 'claim', actor, new_claim_id: id, started_at } as const;
  return taskView(call.services, await runCommand(call, task_id ?? '', identity, () => command));
}

/** Nobody waits for the outcome of a write to the task table, so its refusal escalates. */
async function saveRefusal(services: Services, request: SqlRequest, refusal: Refusal): Promise<void> {
  const { id, action, actor, task_id, from_table } = request;
  const task = from_table && action !== 'heartbeat' && (await requireTask(services, task_id ?? ''));
  const detail = `The task table took a "${action}" by ${actor}, which was then refused: ${refusal.message}`;
  await transaction(services.db, async (tx) => {
    const isFirst = await saveSqlOutcome(tx, { id, key: keyOf(services, request) }, { refusal }, undefined);
    if (isFirst && task) await escalate(tx, task, [{ reason: 'write_refused', detail }]);
  });
}
