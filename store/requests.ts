// The stored outcomes of requests, by idempotency key.
import { createHash } from 'node:crypto';
import { type Refusal, refuse } from '../core/errors.ts';
import type { RequestIdentity } from '../core/task/step.ts';
import type { Task } from '../core/task/task.ts';
import { prepared, type Queryable } from './database.ts';
import { REVIEW_CHANNEL } from './verdict-listener.ts';

const DELETED_AT_ONCE = 5000;

export type Outcome<Answer> = { answer: Answer } | { refusal: Refusal; task_id?: string };

export function sha256(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}

/** Refuses a key that was used for another request. A redaction leaves an empty fingerprint. */
export async function findOutcome<Answer>(
  db: Queryable,
  request: RequestIdentity,
): Promise<Outcome<Answer> | undefined> {
  const { rows } = await db.query<{ outcome: Outcome<Answer>; same: boolean }>(
    prepared(
      `select ${WHOLE_OUTCOME} as outcome, fingerprint in ($3, '') as same from countersign.requests where actor = $1 and key = $2`,
      [request.actor, request.key, sha256(request.fingerprint)],
    ),
  );
  if (rows[0]?.same === false) refuse('invalid', 'That key was already used for a different request. Send a new one.');
  return rows[0]?.outcome;
}

/** How many requests with this actor and content, and a key that starts with this one, were recorded from `since` on. */
export async function countRequests(db: Queryable, like: RequestIdentity, since: Date): Promise<number> {
  const { rows } = await db.query(
    `select count(*)::int from countersign.requests
     where actor = $1 and starts_with(key, $2) and fingerprint = $3 and at >= $4`,
    [like.actor, like.key, sha256(like.fingerprint), since],
  );
  return rows[0].count;
}

/** False if the key already has an outcome. Waits for a concurrent transaction that is inserting the same key. */
export async function saveOutcome(
  tx: Queryable,
  request: RequestIdentity,
  outcome: Outcome<unknown>,
  awaitsVerdictOf?: string,
): Promise<boolean> {
  const { rowCount } = await tx.query(
    prepared(
      `insert into countersign.requests (actor, key, fingerprint, outcome, awaits_verdict_of, fleeting)
     values ($1, $2, $3, $4, $5, $6) on conflict do nothing`,
      [request.actor, request.key, sha256(request.fingerprint), outcome, awaitsVerdictOf, request.fleeting ?? false],
    ),
  );
  return rowCount === 1;
}

/** Updates the stored outcome, so that a retried completion gets its own attempt's verdict, whatever happened since. */
export async function updateCompletionOutcome(tx: Queryable, task: Task): Promise<void> {
  await tx.query(
    prepared(
      `with followed as (update countersign.requests set outcome = $2, awaits_verdict_of = $3 where awaits_verdict_of = $1)
     select pg_notify('${REVIEW_CHANNEL}', $1)`,
      [task.id, slimStep(task), task.state === 'pending_review' ? task.id : null],
    ),
  );
}

/** In batches, so that a large backlog cannot outlast the statement's timeout. */
export async function deleteTemporaryRequests(db: Queryable): Promise<void> {
  const batch = `delete from countersign.requests where (actor, key) in (
    select actor, key from countersign.requests where fleeting and at < now() - interval '1 day' limit ${DELETED_AT_ONCE})`;
  while ((await db.query(batch)).rowCount === DELETED_AT_ONCE);
}

/** A short hash of `parts`, used as an id so that a retry finds the same update or workflow. */
export function stableId(...parts: unknown[]): string {
  return sha256(JSON.stringify(parts)).toString('hex').slice(0, 32);
}

/** A stored outcome leaves out these large fields of its task for as long as the task's row has the same values. */
const SHARED_FIELDS = ['description', 'criteria', 'params', 'metadata'] as const;
const FIELDS_FROM_ROW = `jsonb_build_object(${SHARED_FIELDS.map((field) => `'${field}', t.${field}`).join(', ')})`;

/** SQL for the outcome of a row of `requests`, whole. `slim` is the path of the task in it, and absent if nothing is left out. */
const WHOLE_OUTCOME = `coalesce(
  (select jsonb_set(outcome - 'slim', path, (outcome #> path) || ${FIELDS_FROM_ROW})
   from (select array(select jsonb_array_elements_text(outcome -> 'slim'))) slim (path)
   join countersign.tasks t on t.id = outcome #> path ->> 'id'),
  outcome)`;

/** The outcome of a step. Its transaction must hold the task's lock, and write this very task. */
export function slimStep(task: Task): { answer: object; slim: string[] } {
  return { answer: withoutSharedFields(task), slim: ['answer'] };
}

/** The outcome of a creation, in the transaction that inserts the task. */
export function slimCreation(creation: { task: Task }): { answer: object; slim: string[] } {
  return { answer: { ...creation, task: withoutSharedFields(creation.task) }, slim: ['answer', 'task'] };
}

/** Call before the row changes from `before` to `after`, so that a repeated request still gets its first answer. */
export async function preserveOutcomes(tx: Queryable, before: Task, after: Task): Promise<void> {
  if (SHARED_FIELDS.every((field) => JSON.stringify(before[field]) === JSON.stringify(after[field]))) return;
  await tx.query(
    `update countersign.requests set outcome = ${WHOLE_OUTCOME}
     where countersign.tasks_named_in(outcome) ? $1 and outcome ? 'slim'`,
    [before.id],
  );
}

function withoutSharedFields(task: Task): object {
  return { ...task, ...Object.fromEntries(SHARED_FIELDS.map((field) => [field, undefined])) };
}
