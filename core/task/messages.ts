import { defineSearchAttributeKey, type SearchAttributePair, type UpdateDefinition } from '@temporalio/common';
import type { Refusal } from '../errors.ts';
import { refuse } from '../errors.ts';
import { LIMITS } from '../limits.ts';
import { ACTOR_NAME, ACTOR_NAME_RULE } from '../names.ts';
import { excerpt, storable } from '../text.ts';
import type { Timestamp } from '../time.ts';
import type { NewBaseline, SentCommand } from './commands.ts';
import { checkoutBudgetMs } from './commit.ts';
import { checksBudgetMs } from './criteria.ts';
import { TRIES_PER_ROUND } from './policy.ts';
import type { CommitResult, RequestIdentity } from './step.ts';
import { agentOf, type Task } from './task.ts';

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

/** The argument of every update. Updates are named after their commands, to keep the history readable. */
export interface CommandMessage {
  command: SentCommand;
  request: RequestIdentity;
  tentative?: boolean | undefined;
  /** Temporal queues an update until a worker is up. It must expire: its caller may have got `unavailable`. */
  expires_at: Timestamp;
}

/** The failure type of an update that ran but could not be recorded. After any other failure, resend the update. */
export const COMMAND_FAILED = 'CommandFailed';

export interface Attempt {
  task_id: string;
  attempt: number;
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
