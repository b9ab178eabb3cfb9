import type { Audit, AuditQuery, PeriodAudit } from '../core/contract/audit.ts';
import type { TaskDiff } from '../core/contract/changes.ts';
import type { CriterionType } from '../core/contract/criteria.ts';
import type { ApplyOutcome, ExportQuery } from '../core/contract/definitions.ts';
import type { Draft, DraftInput, Inspection, InspectionInput, InspectionOutput } from '../core/contract/drafts.ts';
import type { Gate, GateQuery } from '../core/contract/git.ts';
import type { ImportInput, ImportOutcome } from '../core/contract/imports.ts';
import type { MissingRequest, Worksheet } from '../core/contract/missing-criteria.ts';
import type { ProbeResult, StoredTaskProbe } from '../core/contract/probe.ts';
import type { RedactedTask } from '../core/contract/redactions.ts';
import type {
  Action,
  BulkAction,
  EscalationFilter,
  EscalationSelection,
  NextRequest,
  SearchQuery,
  TaskFilter,
  TaskSelection,
  TokenSpec,
} from '../core/contract/requests.ts';
import type {
  DryRun,
  EscalationView,
  Health,
  IssuedToken,
  Page,
  SearchResults,
  TaskEvent,
  TokenView,
  TwoWayPage,
} from '../core/contract/responses.ts';
import type { RoutineFilter, RoutineSelection } from '../core/contract/routines.ts';
import type { SweepReport } from '../core/contract/surveillance.ts';
import type { Caller } from '../core/roles.ts';
import { type CallOptions, type ClientOptions, send } from './transport.ts';
import type {
  ActionInput,
  AmendOutcome,
  ApplyInput,
  AwaitedTask,
  BulkAmendment,
  BulkOutcome,
  ClaimedTask,
  CreatedTask,
  Exported,
  Routine,
  RoutineChanges,
  RoutineInput,
  SavedRoutine,
  Task,
  TaskDetail,
  TaskInput,
  VerdictStatus,
} from './types.ts';
import { type WaitOptions, waitForOutcome } from './wait.ts';

/** An action whose body has no required field may be called without one. */
type TaskAction<Name extends Action, Custom, Answer = Task<Custom>> =
  Record<string, never> extends ActionInput<Name>
    ? (id: string, body?: ActionInput<Name, Custom>, options?: CallOptions) => Promise<Answer>
    : (id: string, body: ActionInput<Name, Custom>, options?: CallOptions) => Promise<Answer>;

/** The HTTP API, one method for each route. A refusal is thrown as an `ApiError`. */
export interface Countersign<Custom = never> {
  create(task: TaskInput<Custom>, options?: CallOptions): Promise<CreatedTask<Custom>>;
  /** Creates each task after the tasks that it depends on. */
  createMany(tasks: TaskInput<Custom>[], options?: CallOptions): Promise<{ items: CreatedTask<Custom>[] }>;
  criterionTypes(): Promise<{ items: CriterionType[] }>;
  get(id: string): Promise<TaskDetail<Custom>>;
  /** Waits up to `wait` seconds (30) for the checks that are running. */
  verdict(
    id: string,
    query?: { wait?: number; rechecks?: boolean },
    options?: CallOptions,
  ): Promise<VerdictStatus<Custom>>;
  /** Returns the task or its last correction task once that has ended, or at the timeout with `ended: false`. */
  wait(id: string, options?: WaitOptions<Custom>): Promise<AwaitedTask<Custom>>;
  /** The task that the caller holds or held last, or its correction task. */
  currentTask(): Promise<TaskDetail<Custom> | null>;
  list(filter?: Partial<TaskFilter>): Promise<TwoWayPage<Task<Custom>>>;
  events(id: string): Promise<{ items: TaskEvent[] }>;
  /** The rows that the task changed. `values` needs an author or an operator. */
  diff(id: string, query?: { values?: boolean; limit?: number }): Promise<TaskDiff>;
  /** Whether a task with `commit: true` was verified at this commit, or at one with this tree. */
  gate(query: GateQuery): Promise<Gate>;

  /** Tries to cheat the criteria of a task, which need not be stored. It changes nothing real. */
  probe(task: TaskInput<Custom> | StoredTaskProbe, options?: CallOptions): Promise<ProbeResult>;
  /** Has the server's model draft a task. It creates nothing. */
  draft(request: DraftInput, options?: CallOptions): Promise<Draft>;
  draftPrompt(request: DraftInput): Promise<{ prompt: string }>;
  /** One of the read-only tools with which criteria are drafted. */
  inspect<Name extends Inspection>(name: Name, input: InspectionInput<Name>): Promise<InspectionOutput<Name>>;

  /** Null when nothing is ready. */
  next(body?: NextRequest, options?: CallOptions): Promise<ClaimedTask<Custom> | null>;
  claim: TaskAction<'claim', Custom, ClaimedTask<Custom>>;
  heartbeat: TaskAction<'heartbeat', Custom>;
  /** A dry run: it changes nothing. */
  check: TaskAction<'check', Custom, DryRun>;
  /** Records a "done" that failed its dry run. It costs no attempt, and counts as a false claim. */
  turnBack: TaskAction<'turn-back', Custom>;
  /** The task after the verdict, or in `pending_review` if there is none yet. */
  complete: TaskAction<'complete', Custom>;
  fail: TaskAction<'fail', Custom>;
  block: TaskAction<'block', Custom>;

  approve: TaskAction<'approve', Custom>;
  reject: TaskAction<'reject', Custom>;
  retry: TaskAction<'retry', Custom>;
  reassign: TaskAction<'reassign', Custom>;
  amend: TaskAction<'amend', Custom, CreatedTask<Custom>>;
  cancel: TaskAction<'cancel', Custom>;
  /** The task stays verified, and its `correction_task_id` names the new task. */
  reopen: TaskAction<'reopen', Custom>;
  /** Removes the texts of the task and of its correction tasks for good. The verdicts stay. */
  redact: TaskAction<'redact', Custom, RedactedTask>;
  /** The same decision for every task that matches. */
  decideMany<Name extends BulkAction>(
    action: Name,
    filter: TaskSelection,
    decision: ActionInput<Name, Custom>,
    options?: CallOptions,
  ): Promise<BulkOutcome<Custom>>;
  /** As `decideMany`, and also for a list of ids. With `dry_run` it changes nothing, and answers with `previews`. */
  amendMany(body: BulkAmendment<Custom>, options?: CallOptions): Promise<AmendOutcome<Custom>>;
  /** Proposes criteria for the tasks that have none. It changes nothing. */
  draftMissing(body?: MissingRequest, options?: CallOptions): Promise<Worksheet>;

  escalations(filter?: Partial<EscalationFilter>): Promise<Page<EscalationView>>;
  resolveEscalation(id: string, body: { reason: string }, options?: CallOptions): Promise<EscalationView>;
  acknowledgeEscalations(filter: EscalationSelection, options?: CallOptions): Promise<{ items: EscalationView[] }>;
  resolveEscalations(
    filter: EscalationSelection,
    reason: string,
    options?: CallOptions,
  ): Promise<{ items: EscalationView[] }>;

  createRoutine(routine: RoutineInput<Custom>, options?: CallOptions): Promise<SavedRoutine<Custom>>;
  routines(filter?: RoutineFilter): Promise<{ items: Routine[] }>;
  routine(id: string): Promise<Routine<Custom>>;
  updateRoutine(id: string, changes: RoutineChanges<Custom>): Promise<SavedRoutine<Custom>>;
  pauseRoutine(id: string, options?: CallOptions): Promise<Routine<Custom>>;
  resumeRoutine(id: string, options?: CallOptions): Promise<Routine<Custom>>;
  pauseRoutines(selection: RoutineSelection, options?: CallOptions): Promise<{ items: Routine<Custom>[] }>;
  resumeRoutines(selection: RoutineSelection, options?: CallOptions): Promise<{ items: Routine<Custom>[] }>;
  /** Fires the routine now, even while it is paused, and returns the new occurrence. */
  triggerRoutine(id: string, options?: CallOptions): Promise<Task<Custom>>;
  deleteRoutine(id: string): Promise<Routine<Custom>>;

  /** Makes routines and unfinished tasks match these definitions. */
  apply(definitions: ApplyInput<Custom>, options?: CallOptions): Promise<ApplyOutcome>;
  export(query?: Partial<ExportQuery>): Promise<Exported<Custom>>;

  /** Runs a sweep, and returns its report when it has ended. */
  sweep(options?: CallOptions): Promise<SweepReport>;
  sweeps(): Promise<{ items: SweepReport[] }>;
  /** With `since`, the figures are for that period, and `previous` has those of the one before. */
  audit(query: AuditQuery & { since: string }): Promise<PeriodAudit>;
  audit(query?: AuditQuery): Promise<Audit>;
  search(text: string, filter?: Partial<Omit<SearchQuery, 'q'>>): Promise<SearchResults>;
  doctor(): Promise<Health>;
  importRows(batch: ImportInput, options?: CallOptions): Promise<{ items: ImportOutcome[] }>;

  createToken(spec: TokenSpec, options?: CallOptions): Promise<IssuedToken>;
  tokens(): Promise<{ items: TokenView[] }>;
  revokeToken(id: string): Promise<TokenView>;
  whoami(options?: CallOptions): Promise<Caller>;
}

export function createClient<Custom = never>(client: ClientOptions): Countersign<Custom> {
  if (!client.url || !client.token) throw new TypeError('createClient needs a url and a token.');
  const get = <Answer>(path: string, query?: Record<string, string | number | undefined>): Promise<Answer> =>
    send(client, { method: 'GET', path, query });
  const post = <Answer>(path: string, body: unknown, options?: CallOptions): Promise<Answer> =>
    send(client, { ...options, method: 'POST', path, body });
  const taskPath = (id: string): string => `/v1/tasks/${encodeURIComponent(id)}`;
  const routinePath = (id: string): string => `/v1/routines/${encodeURIComponent(id)}`;
  const action =
    <Answer>(name: Action) =>
    (id: string, body?: object, options?: CallOptions): Promise<Answer> =>
      post(`${taskPath(id)}/${name}`, body, options);

  return {
    create: (task, options) => post('/v1/tasks', task, options),
    createMany: (tasks, options) => post('/v1/tasks/batch', { tasks }, options),
    criterionTypes: () => get('/v1/criteria'),
    verdict: (id, query, options) =>
      send(client, { ...options, method: 'GET', path: `${taskPath(id)}/verdict`, query }),
    get: (id) => get(taskPath(id)),
    wait: (id, options) => waitForOutcome(client, id, options),
    currentTask: () => get('/v1/whoami/task'),
    list: (filter) => get('/v1/tasks', filter),
    events: (id) => get(`${taskPath(id)}/events`),
    diff: (id, query) => send(client, { method: 'GET', path: `${taskPath(id)}/diff`, query }),
    gate: (query) => send(client, { method: 'GET', path: '/v1/gate', query }),

    probe: (task, options) => post('/v1/probe', task, options),
    // A repeat while the first request is still running would pay for the model twice.
    draft: (body, options) =>
      send(client, { ...options, method: 'POST', path: '/v1/drafts', body, once: !options?.idempotencyKey }),
    draftPrompt: (request) => post('/v1/drafts/prompt', request),
    inspect: (name, input) => post(`/v1/inspect/${name}`, input),

    next: (body, options) => post('/v1/tasks/next', body, options),
    claim: action('claim'),
    heartbeat: action('heartbeat'),
    check: action('check'),
    turnBack: action('turn-back'),
    complete: action('complete'),
    fail: action('fail'),
    block: action('block'),

    approve: action('approve'),
    reject: action('reject'),
    retry: action('retry'),
    reassign: action('reassign'),
    amend: action('amend'),
    cancel: action('cancel'),
    reopen: action('reopen'),
    redact: action('redact'),
    decideMany: (name, filter, decision, options) => post(`/v1/tasks/${name}`, { filter, decision }, options),
    amendMany: (body, options) => post('/v1/tasks/amend', body, options),
    draftMissing: (body, options) => post('/v1/drafts/missing', body, options),

    escalations: (filter) => get('/v1/escalations', filter),
    resolveEscalation: (id, body, options) => post(`/v1/escalations/${encodeURIComponent(id)}/resolve`, body, options),
    acknowledgeEscalations: (filter, options) => post('/v1/escalations/acknowledge', { filter }, options),
    resolveEscalations: (filter, reason, options) => post('/v1/escalations/resolve', { filter, reason }, options),

    createRoutine: (routine, options) => post('/v1/routines', routine, options),
    routines: (filter) => get('/v1/routines', filter),
    routine: (id) => get(routinePath(id)),
    updateRoutine: (id, body) => send(client, { method: 'PATCH', path: routinePath(id), body }),
    pauseRoutine: (id, options) => post(`${routinePath(id)}/pause`, {}, options),
    resumeRoutine: (id, options) => post(`${routinePath(id)}/resume`, {}, options),
    pauseRoutines: (selection, options) => post('/v1/routines/pause', selection, options),
    resumeRoutines: (selection, options) => post('/v1/routines/resume', selection, options),
    triggerRoutine: (id, options) => post(`${routinePath(id)}/trigger`, {}, options),
    deleteRoutine: (id) => send(client, { method: 'DELETE', path: routinePath(id) }),

    apply: (definitions, options) => post('/v1/apply', definitions, options),
    export: (query) => get('/v1/export', query),

    sweep: (options) => post('/v1/surveillance/run', {}, options),
    sweeps: () => get('/v1/surveillance/sweeps'),
    audit: (query?: AuditQuery) => send<PeriodAudit>(client, { method: 'GET', path: '/v1/audit', query }),
    search: (q, filter) => get('/v1/search', { q, ...filter }),
    doctor: () => get('/v1/doctor'),
    importRows: (batch, options) => post('/v1/imports', batch, options),

    createToken: (spec, options) =>
      send(client, { ...options, method: 'POST', path: '/v1/tokens', body: spec, once: true }),
    tokens: () => get('/v1/tokens'),
    revokeToken: (id) => send(client, { method: 'DELETE', path: `/v1/tokens/${encodeURIComponent(id)}` }),
    whoami: (options) => send(client, { ...options, method: 'GET', path: '/v1/whoami' }),
  };
}
