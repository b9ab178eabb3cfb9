// The typed client. Each method names its route, and takes its types from that route's descriptor.
import type { Audit, AuditQuery, PeriodAudit } from '../core/contract/audit.ts';
import type { Inspection } from '../core/contract/drafts.ts';
import type { BulkAction, EscalationSelection, TaskSelection } from '../core/contract/requests.ts';
import type { Answer, Input, Route, RouteRequest, RouteWithId } from '../core/contract/routes.ts';
import { type CallOptions, type ClientOptions, send } from './transport.ts';
import type { ActionInput, BulkOutcome, Exported, TaskInput, WithCriteria } from './types.ts';
import { type WaitOptions, waitForOutcome } from './wait.ts';

type IdArgument<R extends Route> = R extends RouteWithId ? [id: string] : [];

/** An input that has no required field may be left out. */
type InputArguments<Given> =
  Record<never, never> extends Given ? [input?: Given, options?: CallOptions] : [input: Given, options?: CallOptions];

type Method<R extends Route, Custom> = (
  ...args: [...IdArgument<R>, ...InputArguments<WithCriteria<Input<R>, Custom>>]
) => Promise<WithCriteria<Answer<R>, Custom>>;

/** Only a POST takes options, so that `ids.map(client.get)` compiles. */
type MethodWithoutInput<R extends Route, Custom> = (
  ...args: [...IdArgument<R>, ...(R extends `POST ${string}` ? [options?: CallOptions] : [])]
) => Promise<WithCriteria<Answer<R>, Custom>>;

type RouteWithoutInput = { [R in Route]: Record<never, never> extends Input<R> ? R : never }[Route];

/** The HTTP API: `request` calls any route, and the usual ones have a method. A refusal is thrown as an `ApiError`. */
export type Countersign<Custom = never> = ReturnType<typeof createClient<Custom>>;

export function createClient<Custom = never>(client: ClientOptions) {
  if (!client.url || !client.token) throw new TypeError('createClient needs a url and a token.');

  function method<R extends Route>(route: R): Method<R, Custom>;
  function method(route: Route): unknown {
    const call = (id?: string, input?: object, options?: CallOptions) => send(client, route, { ...options, id, input });
    return route.includes('{id}') ? call : call.bind(null, undefined);
  }

  function methodWithoutInput<R extends RouteWithoutInput>(route: R): MethodWithoutInput<R, Custom>;
  function methodWithoutInput(route: Route): unknown {
    const call = (id?: string, options?: CallOptions) => send(client, route, { ...options, id });
    return route.includes('{id}') ? call : call.bind(null, undefined);
  }

  function audit(query: AuditQuery & { since: string }): Promise<PeriodAudit>;
  function audit(query?: AuditQuery): Promise<Audit>;
  function audit(query?: AuditQuery): Promise<Audit> {
    return method('GET /v1/audit')(query);
  }

  function exportDefinitions(query?: Input<'GET /v1/export'>): Promise<Exported<Custom>>;
  function exportDefinitions(query?: Input<'GET /v1/export'>): Promise<Answer<'GET /v1/export'>> {
    return send(client, 'GET /v1/export', { input: query });
  }

  return {
    /** Calls any route, such as `request('POST /v1/escalations/{id}/acknowledge', { id })`. Criteria are untyped. */
    request: <R extends Route>(route: R, request: RouteRequest<R> & CallOptions) => send(client, route, request),

    create: method('POST /v1/tasks'),
    /** Creates each task after the tasks that it depends on. */
    createMany: (tasks: TaskInput<Custom>[], options?: CallOptions) =>
      method('POST /v1/tasks/batch')({ tasks }, options),
    criterionTypes: methodWithoutInput('GET /v1/criteria'),
    get: methodWithoutInput('GET /v1/tasks/{id}'),
    /** Waits up to `wait` seconds (30) for the checks that are running. */
    verdict: method('GET /v1/tasks/{id}/verdict'),
    /** Returns the task or its last correction task once that has ended, or at the timeout with `ended: false`. */
    wait: (id: string, options?: WaitOptions<Custom>) => waitForOutcome(client, id, options),
    /** The task that the caller holds or held last, or its correction task. */
    currentTask: methodWithoutInput('GET /v1/whoami/task'),
    list: method('GET /v1/tasks'),
    events: methodWithoutInput('GET /v1/tasks/{id}/events'),
    /** The rows that the task changed. `values` needs an author or an operator. */
    diff: method('GET /v1/tasks/{id}/diff'),
    /** What an attempt's checks saw: the patch, output, failed tests and rows. */
    evidence: method('GET /v1/tasks/{id}/evidence'),
    /** Whether a task with `commit: true` was verified at this commit, or at one with this tree. */
    gate: method('GET /v1/gate'),

    /** Tries to cheat the criteria of a task, which need not be stored. It changes nothing real. */
    probe: method('POST /v1/probe'),
    /** Has the server's model draft a task. It creates nothing. */
    draft: (input: Input<'POST /v1/drafts'>, options?: CallOptions) =>
      // A repeat while the first request is still running would pay for the model twice.
      send(client, 'POST /v1/drafts', { ...options, input, once: !options?.idempotencyKey }),
    draftPrompt: method('POST /v1/drafts/prompt'),
    /** One of the read-only tools with which criteria are drafted. */
    inspect: <Name extends Inspection>(name: Name, input: Input<`POST /v1/inspect/${Name}`>) =>
      send(client, `POST /v1/inspect/${name}` as const, { input }),

    /** Null when nothing is ready. */
    next: method('POST /v1/tasks/next'),
    claim: method('POST /v1/tasks/{id}/claim'),
    heartbeat: method('POST /v1/tasks/{id}/heartbeat'),
    /** A dry run: it changes nothing. */
    check: method('POST /v1/tasks/{id}/check'),
    /** What `countersign run` sends once the tester has finished. Only the holder can, before the first attempt. */
    addTests: method('POST /v1/tasks/{id}/add-tests'),
    /** Records a "done" that failed its dry run. It costs no attempt, and counts as a false claim. */
    turnBack: method('POST /v1/tasks/{id}/turn-back'),
    /** The task after the verdict, or in `pending_review` if there is none yet. */
    complete: method('POST /v1/tasks/{id}/complete'),
    fail: method('POST /v1/tasks/{id}/fail'),
    block: method('POST /v1/tasks/{id}/block'),

    approve: method('POST /v1/tasks/{id}/approve'),
    reject: method('POST /v1/tasks/{id}/reject'),
    retry: method('POST /v1/tasks/{id}/retry'),
    reassign: method('POST /v1/tasks/{id}/reassign'),
    amend: method('POST /v1/tasks/{id}/amend'),
    cancel: method('POST /v1/tasks/{id}/cancel'),
    /** The task stays verified, and its `correction_task_id` names the new task. */
    reopen: method('POST /v1/tasks/{id}/reopen'),
    /** What `countersign land` asks before it moves a branch. A merge that does not pass sets `correction_task_id`. */
    checkMerge: method('POST /v1/tasks/{id}/check-merge'),
    /** Removes the texts of the task and of its correction tasks for good. The verdicts stay. */
    redact: method('POST /v1/tasks/{id}/redact'),
    /** The same decision for every task that matches. */
    decideMany: <Name extends BulkAction>(
      action: Name,
      filter: TaskSelection,
      decision: ActionInput<Name, Custom>,
      options?: CallOptions,
    ): Promise<BulkOutcome<Custom>> =>
      method<`POST /v1/tasks/${BulkAction}`>(`POST /v1/tasks/${action}`)({ filter, decision }, options),
    /** As `decideMany`, and also for a list of ids. With `dry_run` it changes nothing, and answers with `previews`. */
    amendMany: method('POST /v1/tasks/amend'),
    /** Proposes criteria for the tasks that have none. It changes nothing. */
    draftMissing: method('POST /v1/drafts/missing'),

    escalations: method('GET /v1/escalations'),
    resolveEscalation: method('POST /v1/escalations/{id}/resolve'),
    acknowledgeEscalations: (filter: EscalationSelection, options?: CallOptions) =>
      method('POST /v1/escalations/acknowledge')({ filter }, options),
    resolveEscalations: (filter: EscalationSelection, reason: string, options?: CallOptions) =>
      method('POST /v1/escalations/resolve')({ filter, reason }, options),

    createRoutine: method('POST /v1/routines'),
    routines: method('GET /v1/routines'),
    routine: methodWithoutInput('GET /v1/routines/{id}'),
    updateRoutine: method('PATCH /v1/routines/{id}'),
    pauseRoutine: methodWithoutInput('POST /v1/routines/{id}/pause'),
    resumeRoutine: methodWithoutInput('POST /v1/routines/{id}/resume'),
    pauseRoutines: method('POST /v1/routines/pause'),
    resumeRoutines: method('POST /v1/routines/resume'),
    /** Fires the routine now, even while it is paused, and returns the new occurrence. */
    triggerRoutine: methodWithoutInput('POST /v1/routines/{id}/trigger'),
    deleteRoutine: methodWithoutInput('DELETE /v1/routines/{id}'),

    /** Makes routines and unfinished tasks match these definitions. */
    apply: method('POST /v1/apply'),
    export: exportDefinitions,

    /** Runs a sweep, and returns its report when it has ended. */
    sweep: methodWithoutInput('POST /v1/surveillance/run'),
    sweeps: methodWithoutInput('GET /v1/surveillance/sweeps'),
    /** With `since`, the figures are for that period, and `previous` has those of the one before. */
    audit,
    search: (q: string, filter?: Omit<Input<'GET /v1/search'>, 'q'>) => method('GET /v1/search')({ q, ...filter }),
    doctor: methodWithoutInput('GET /v1/doctor'),
    importRows: method('POST /v1/imports'),

    createToken: (input: Input<'POST /v1/tokens'>, options?: CallOptions) =>
      send(client, 'POST /v1/tokens', { ...options, input, once: true }),
    tokens: methodWithoutInput('GET /v1/tokens'),
    revokeToken: methodWithoutInput('DELETE /v1/tokens/{id}'),
    whoami: (options?: CallOptions) => send(client, 'GET /v1/whoami', { ...options }),
  };
}
