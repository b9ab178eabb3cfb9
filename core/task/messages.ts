import { defineSearchAttributeKey, type SearchAttributePair, type UpdateDefinition } from '@temporalio/common';
import type { VerifiedCommit } from '../contract/git.ts';
import type { Refusal } from '../errors.ts';
import { refuse } from '../errors.ts';
import { LIMITS } from '../limits.ts';
import { ACTOR_NAME, ACTOR_NAME_RULE } from '../names.ts';
import { excerpt, storable } from '../text.ts';
import type { Timestamp } from '../time.ts';
import type { NewBaseline, SentCommand } from './commands.ts';
import { type Base, type CommitTerms, checkoutBudgetMs } from './commit.ts';
import { checksBudgetMs, traitsOf } from './criteria.ts';
import { fill } from './fill.ts';
import { type Placeholders, placeholdersOf } from './placeholders.ts';
import { TRIES_PER_ROUND } from './policy.ts';
import type { ResultFields } from './result-fields.ts';
import type { CommitResult, RequestIdentity } from './step.ts';
import { agentOf, awaitsFirstClaim, dateOf, startOfWork, type Task } from './task.ts';
import type { StoredCriterion } from './traits.ts';
import type { WorkspaceRef } from './workspace.ts';
import { workspaceRefOf } from './workspace.ts';

/** A task workflow's input. The title is only for display in the Web UI. */
export type TaskName = Pick<Task, 'id' | 'title'>;

export type BaselineOutcome = Omit<NewBaseline, 'criteria_revision'> | { refusal: Refusal };

export const TASK_WORKFLOW = 'task';
export const DRY_RUN_WORKFLOW = 'dryRun';
export const BASELINE_WORKFLOW = 'baseline';
export const ROUTINE_WORKFLOW = 'routine';
export const SWEEP_WORKFLOW = 'sweep';
export const RECHECKS_WORKFLOW = 'rechecks';

/** The signal by which any Temporal client can complete a task. */
export const COMPLETE_SIGNAL = 'complete';
/** Makes the workflow read its task from the ledger again. */
export const RELOAD_SIGNAL = 'reload';

/** Sent with a first claim: the fast checks that the workflow runs first, for the claim's baseline. */
export interface Measure {
  checks: CheckRequest;
  criteria_revision: number;
}

/** The argument of every update. Updates are named after their commands, to keep the history readable. */
export interface CommandMessage {
  command: SentCommand;
  request: RequestIdentity;
  tentative?: boolean | undefined;
  measure?: Measure | undefined;
  /** Temporal queues an update until a worker is up. It must expire: its caller may have got `unavailable`. */
  expires_at: Timestamp;
}

/** The failure type of an update that ran but could not be recorded. After any other failure, resend the update. */
export const COMMAND_FAILED = 'CommandFailed';

export interface Attempt {
  task_id: string;
  attempt: number;
}

export type StoredSnapshot = { digest: string } | { packed: string };

export interface CheckRequest
  extends WorkspaceRef,
    Pick<Task, 'criteria' | 'root_id'>,
    Pick<Placeholders, 'date' | 'params'> {
  started_at: Timestamp;
  /** A submission is read from the ledger, to keep large results out of the history. A dry run passes its text. */
  result: Attempt | { text: string | null };
  /** For a runner, which is not sent the result. */
  result_fields?: ResultFields | undefined;
  /** Globs of the files that the task's own checks write. */
  reports: string[];
  /** One entry for each criterion, unless this run takes the baseline or comes before it. */
  baseline: (StoredSnapshot | null)[] | 'take' | 'not yet';
  /** When the workspace was inspected, by the clock of its machine. */
  began_at?: number | undefined;
  /** For each criterion, the `stamp` of its earlier check in this round. */
  stamps?: (string | null)[];
  commit?: CommitTerms | undefined;
  base?: Base | undefined;
  /** For the baseline: where the task's dependencies were verified. */
  starts_from?: VerifiedCommit[] | undefined;
  /** Tells a dry run from one of another task, or under other terms. */
  terms_id?: string | undefined;
}

const STATE = defineSearchAttributeKey('CountersignState', 'KEYWORD');
const AGENT = defineSearchAttributeKey('CountersignAgent', 'KEYWORD');
const VERDICT = defineSearchAttributeKey('CountersignVerdict', 'KEYWORD');

export const SEARCH_ATTRIBUTE_NAMES = [STATE.name, AGENT.name, VERDICT.name];

export interface CompletionSignal {
  agent: string;
  result: string;
  request_id?: string | undefined;
  claim_id?: string | undefined;
}

const SHAPE = '{agent, result, request_id?, claim_id?}';

/** Sent by `updateWorkflow` in operations/commands/send.ts, and handled in workflows/handlers.ts. */
export function commandUpdate(type: SentCommand['type']): UpdateDefinition<CommitResult, [CommandMessage]> {
  return { type: 'update', name: type } as UpdateDefinition<CommitResult, [CommandMessage]>;
}

/** The request for some of its criteria, each with its own baseline. */
export function withOnly<Request extends CheckRequest>(
  request: Request,
  which: (criterion: StoredCriterion) => boolean,
): Request {
  const { criteria, baseline } = request;
  const kept = <Item>(items: Item[]): Item[] => items.filter((_, index) => which(criteria[index] as StoredCriterion));
  return { ...request, criteria: kept(criteria), baseline: Array.isArray(baseline) ? kept(baseline) : baseline };
}

export function checkRequest(task: Task, result: CheckRequest['result']): CheckRequest {
  const { criteria, root_id } = task;
  const stored = (task.baseline?.snapshots ?? []).map((digest) => (digest === null ? null : { digest }));
  const baseline = awaitsFirstClaim(task) ? 'not yet' : stored;
  const known = { root_id, started_at: startOfWork(task), date: dateOf(task), params: task.params };
  const reports = criteria
    .map(traitsOf)
    .flatMap(({ writes = [], placeholders }) =>
      placeholders ? writes.map((glob) => fill('glob', glob, placeholdersOf(known, null)).text) : writes,
    );
  const commit = task.commit && {
    commit: { setup: task.setup, hidden_files: task.hidden_files },
    terms_id: `${task.id}:${task.criteria_revision}`,
  };
  return {
    criteria,
    ...known,
    ...workspaceRefOf(task),
    ...commit,
    base: task.baseline?.base,
    reports,
    result,
    baseline,
  };
}

/** The timeout of a workflow that runs a single round of checks. */
export function roundTimeoutMs({ criteria, commit }: Pick<Task, 'criteria' | 'commit'>): number {
  return TRIES_PER_ROUND * (commit ? checkoutBudgetMs(criteria) : checksBudgetMs(criteria));
}

export function searchAttributesOf(task: Task): { key: typeof STATE; value: string | null }[] {
  return [
    { key: STATE, value: task.state },
    { key: AGENT, value: agentOf(task) },
    { key: VERDICT, value: task.verification?.verdict ?? null },
  ];
}

export function initialSearchAttributes(task: Task): SearchAttributePair[] {
  return searchAttributesOf(task).flatMap(({ key, value }) => (value === null ? [] : [{ key, value }]));
}

/** A signal's request in the ledger. `migrate` looks for those of earlier versions, so the key must not change. */
export function signalRequest(taskId: string, { agent, result }: CompletionSignal, requestId: string): RequestIdentity {
  return { actor: agent, key: `signal:${taskId}:${requestId}`, fingerprint: result };
}

/** Validates without zod: this runs inside the workflow, where zod would be loaded once for each cached task. */
export function parseCompletionSignal(payload: unknown): CompletionSignal {
  if (typeof payload !== 'object' || payload === null || Array.isArray(payload)) {
    refuse('invalid', `The complete signal takes one JSON object, ${SHAPE}.`);
  }
  const { agent, result, request_id, claim_id, ...others } = payload as Record<string, unknown>;
  const [unknown] = Object.keys(others);
  if (unknown !== undefined) refuse('invalid', `Unknown key "${excerpt(unknown, 60)}". The signal takes ${SHAPE}.`);
  if (typeof agent !== 'string' || !ACTOR_NAME.test(agent)) refuse('invalid', `agent: needs ${ACTOR_NAME_RULE}.`);
  if (typeof result !== 'string') refuse('invalid', 'result: must be a string.');
  return {
    agent,
    result,
    request_id: optionalId('request_id', request_id),
    claim_id: optionalId('claim_id', claim_id),
  };
}

// Other SDKs send an unset field as null or as an empty string.
function optionalId(field: string, value: unknown): string | undefined {
  if (value === undefined || value === null || value === '') return undefined;
  if (typeof value !== 'string' || value.length > LIMITS.requestKeyLength) {
    refuse('invalid', `${field}: must be a string of at most ${LIMITS.requestKeyLength} characters.`);
  }
  return storable(value);
}
