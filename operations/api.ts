// The function behind each route. HTTP, MCP, the dashboard and SQL requests all come through here, so they share roles,
// validation and masking.
import type { z } from 'zod';
import { parse } from '../core/contract/parse.ts';
import {
  type Answer,
  type Descriptor,
  httpOf,
  type ParsedInput,
  ROUTES,
  type Route,
  type Status,
} from '../core/contract/routes.ts';
import { generateKey } from '../core/names.ts';
import { authorize } from '../core/roles.ts';
import { retryAfterPause } from '../runtime/failures.ts';
import { maskAtIntake } from '../runtime/masking.ts';
import { showAudit } from './audit/audit.ts';
import { issueToken, revokeToken, showTokens } from './auth/tokens.ts';
import { showCriterionTypes } from './checks/validation.ts';
import type { Call } from './commands/idempotency.ts';
import { applyDefinitions } from './definitions/apply.ts';
import { exportDefinitions } from './definitions/entries.ts';
import { draftTask, showDraftPrompt, worksheetDrafter } from './drafts/drafts.ts';
import { inspectFor } from './drafts/inspections.ts';
import { draftMissing } from './drafts/worksheet/missing.ts';
import { redactTask } from './erasure/redact.ts';
import { diagnose } from './health/doctor.ts';
import { importRows } from './imports/import-rows.ts';
import { probeSpec, probeStoredTask } from './probe/probe.ts';
import * as routines from './routines/routines.ts';
import { search } from './search/search.ts';
import {
  acknowledgeEscalations,
  actOnOneEscalation,
  resolveEscalations,
  showEscalations,
} from './surveillance/escalations.ts';
import { runSweep, showSweeps } from './surveillance/sweep.ts';
import { addTests } from './tasks/acceptance.ts';
import { amendMany, amendTask } from './tasks/amendments.ts';
import { claimNext, claimTask } from './tasks/claims.ts';
import { createTask, createTasks } from './tasks/create.ts';
import { approveOrReject, decideMany, reassignOrCancel, reopenTask, retryTask } from './tasks/decisions.ts';
import { showDiff } from './tasks/diff.ts';
import { checkTask } from './tasks/dry-run.ts';
import { showEvidence } from './tasks/evidence.ts';
import { showGate } from './tasks/gate.ts';
import { checkMerge } from './tasks/landing.ts';
import { showCurrentTask, showEvents, showTask, showTasks } from './tasks/reads.ts';
import { showVerdict, waitForOutcome } from './tasks/verdicts.ts';
import { completeTask, heartbeatTask, recordTurnBack, stopTask } from './tasks/work.ts';

/** An answer with its status. A handler that returns the answer alone means 200, or 204 for null. */
class Reply<Code, Body> {
  readonly status: Code;
  readonly answer: Body;

  constructor(status: Code, answer: Body) {
    this.status = status;
    this.answer = answer;
  }
}

type Handler<R extends Route> = (
  call: Call,
  input: ParsedInput<R>,
  id: string,
) => Promise<Answer<R> | Reply<Status<R>, Answer<R>>>;

const HANDLERS: { [R in Route]: Handler<R> } = {
  async 'POST /v1/tasks'(call, spec) {
    const { created, task } = await createTask(call, spec);
    return new Reply(created ? 201 : 200, task);
  },
  'POST /v1/tasks/batch': (call, { tasks }) => createTasks(call, tasks),
  'GET /v1/criteria': async ({ services }) => showCriterionTypes(services),
  'GET /v1/tasks': ({ services }, filter) => showTasks(services, filter),
  'GET /v1/tasks/{id}': (call, { wait }, id) =>
    wait === undefined ? showTask(call.services, id, { actor: call.caller.name }) : waitForOutcome(call, id, wait),
  'GET /v1/tasks/{id}/events': ({ services, caller }, _, id) => showEvents(services, id, { actor: caller.name }),
  'GET /v1/tasks/{id}/verdict': (call, query, id) => showVerdict(call, id, query),
  'GET /v1/tasks/{id}/diff': (call, query, id) => showDiff(call, id, query),
  'GET /v1/tasks/{id}/evidence': (call, query, id) => showEvidence(call, id, query),
  'GET /v1/whoami/task': ({ services, caller }) => showCurrentTask(services, caller.name),
  'GET /v1/gate': ({ services }, query) => showGate(services, query),

  'POST /v1/tasks/next': claimNext,
  'POST /v1/tasks/{id}/claim': (call, body, id) => claimTask(call, id, body),
  'POST /v1/tasks/{id}/check': (call, body, id) => checkTask(call, id, body),
  async 'POST /v1/tasks/{id}/complete'(call, body, id) {
    const task = await completeTask(call, id, body);
    return new Reply(task.state === 'pending_review' ? 202 : 200, task);
  },
  'POST /v1/tasks/{id}/add-tests': (call, body, id) => addTests(call, id, body),
  'POST /v1/tasks/{id}/turn-back': (call, body, id) => recordTurnBack(call, id, body),
  'POST /v1/tasks/{id}/heartbeat': (call, body, id) => heartbeatTask(call, id, body),
  'POST /v1/tasks/{id}/fail': (call, body, id) => stopTask(call, id, 'fail', body),
  'POST /v1/tasks/{id}/block': (call, body, id) => stopTask(call, id, 'block', body),

  'POST /v1/tasks/{id}/approve': (call, body, id) => approveOrReject(call, id, 'approve', body),
  'POST /v1/tasks/{id}/reject': (call, body, id) => approveOrReject(call, id, 'reject', body),
  'POST /v1/tasks/{id}/retry': (call, body, id) => retryTask(call, id, body),
  'POST /v1/tasks/{id}/reassign': (call, body, id) => reassignOrCancel(call, id, { type: 'reassign', ...body }),
  'POST /v1/tasks/{id}/cancel': (call, body, id) => reassignOrCancel(call, id, { type: 'cancel', ...body }),
  'POST /v1/tasks/{id}/reopen': (call, body, id) => reopenTask(call, id, body),
  'POST /v1/tasks/{id}/check-merge': (call, body, id) => checkMerge(call, id, body),
  'POST /v1/tasks/{id}/amend': (call, body, id) => amendTask(call, id, body),
  'POST /v1/tasks/{id}/redact': (call, body, id) => redactTask(call, id, body),
  'POST /v1/tasks/approve': (call, { filter, decision }) =>
    decideMany(call, filter, (part, id) => approveOrReject(part, id, 'approve', decision)),
  'POST /v1/tasks/retry': (call, { filter, decision }) =>
    decideMany(call, filter, (part, id) => retryTask(part, id, decision)),
  'POST /v1/tasks/cancel': (call, { filter, decision }) =>
    decideMany(call, filter, (part, id) => reassignOrCancel(part, id, { type: 'cancel', ...decision })),
  'POST /v1/tasks/amend': amendMany,

  'POST /v1/probe': (call, body) => ('task_id' in body ? probeStoredTask(call, body) : probeSpec(call, body)),
  'POST /v1/drafts': (call, body) => draftTask(call, body),
  'POST /v1/drafts/prompt': showDraftPrompt,
  'POST /v1/drafts/missing': (call, body) => draftMissing(call.services, body, worksheetDrafter(call)),
  'POST /v1/inspect/describe_source': (call, body) => inspectFor(call, 'describe_source', body),
  'POST /v1/inspect/query_source': (call, body) => inspectFor(call, 'query_source', body),
  'POST /v1/inspect/list_files': (call, body) => inspectFor(call, 'list_files', body),
  'POST /v1/inspect/read_file': (call, body) => inspectFor(call, 'read_file', body),

  async 'POST /v1/routines'(call, spec) {
    const { created, routine } = await routines.createRoutine(call, spec);
    return new Reply(created ? 201 : 200, routine);
  },
  'GET /v1/routines': ({ services }, filter) => routines.showRoutines(services, filter),
  'GET /v1/routines/{id}': ({ services }, _, id) => routines.showRoutine(services, id),
  'PATCH /v1/routines/{id}': (call, changes, id) => routines.updateRoutine(call, id, changes),
  'DELETE /v1/routines/{id}': (call, _, id) => routines.deleteRoutine(call, id),
  'POST /v1/routines/{id}/pause': (call, _, id) => routines.setPaused(call, id, true),
  'POST /v1/routines/{id}/resume': (call, _, id) => routines.setPaused(call, id, false),
  'POST /v1/routines/pause': (call, selection) => routines.setManyPaused(call, selection, true),
  'POST /v1/routines/resume': (call, selection) => routines.setManyPaused(call, selection, false),
  'POST /v1/routines/{id}/trigger': (call, _, id) => routines.triggerRoutine(call, id),
  'POST /v1/apply': applyDefinitions,
  'GET /v1/export': ({ services }, query) => exportDefinitions(services, query),

  'GET /v1/escalations': ({ services }, filter) => showEscalations(services, filter),
  'POST /v1/escalations/{id}/resolve': (call, { reason }, id) =>
    actOnOneEscalation(id, (filter) => resolveEscalations(call, filter, reason)),
  'POST /v1/escalations/{id}/acknowledge': (call, _, id) =>
    actOnOneEscalation(id, (filter) => acknowledgeEscalations(call, filter)),
  'POST /v1/escalations/resolve': (call, { filter, reason }) => resolveEscalations(call, filter, reason),
  'POST /v1/escalations/acknowledge': (call, { filter }) => acknowledgeEscalations(call, filter),

  'POST /v1/surveillance/run': (call) => runSweep(call),
  'GET /v1/surveillance/sweeps': ({ services }) => showSweeps(services),
  'GET /v1/audit': ({ services }, query) => showAudit(services, query),
  'GET /v1/search': ({ services }, query) => search(services, query),
  'GET /v1/doctor': ({ services }) => diagnose(services),
  'POST /v1/imports': importRows,

  'POST /v1/tokens': async ({ services }, spec) => new Reply(201, await issueToken(services, spec)),
  'GET /v1/tokens': ({ services }) => showTokens(services),
  'DELETE /v1/tokens/{id}': ({ services }, _, id) => revokeToken(services, id),
  'GET /v1/whoami': async ({ caller }) => caller,
};

/** `ROUTES` as a mapped type, so that the compiler ties each route's schema to its handler. */
const DESCRIPTORS: { [R in Route]: Descriptor & { input: z.ZodType<ParsedInput<R>> } } = ROUTES;

/** Checks the caller's role, validates the input, and runs the route's function. */
export async function perform<R extends Route>(
  call: Call,
  route: R,
  input: unknown,
  id = '',
): Promise<{ status: Status<R> | 200 | 204; answer: Answer<R> }> {
  authorize(call.caller, ROUTES[route].permission);
  const schema: z.ZodType<ParsedInput<R>> = DESCRIPTORS[route].input;
  const parsed = parse(schema, httpOf(route).hasBody ? input : asQuery(input));
  // Claims are the requests that last longest, so they get a key with which they can be repeated after a pause.
  const idempotencyKey = call.idempotencyKey ?? (/\/(claim|next)$/.test(route) ? generateKey() : undefined);
  const masked = maskAtIntake(call.services.settings, parsed);
  const handle = (): ReturnType<Handler<R>> => HANDLERS[route]({ ...call, idempotencyKey }, masked, id);
  const mayRepeat = route.startsWith('GET') || (idempotencyKey !== undefined && route !== 'POST /v1/tokens');
  const answer = await (mayRepeat ? retryAfterPause(handle) : handle());
  return answer instanceof Reply ? answer : { status: answer === null ? 204 : 200, answer };
}

/** As `perform`, for callers in this process, who need no status. */
export async function invoke<R extends Route>(
  call: Call,
  route: R,
  input: unknown = {},
  id?: string,
): Promise<Answer<R>> {
  return (await perform(call, route, input, id)).answer;
}

/** A query's values are text. Empty parameters, as in `?state=&agent=`, are ignored. */
function asQuery(input: unknown): Record<string, string> {
  const entries = Object.entries(input ?? {}).map(([name, value]) => [name, String(value ?? '')]);
  return Object.fromEntries(entries.filter(([, value]) => value !== ''));
}
