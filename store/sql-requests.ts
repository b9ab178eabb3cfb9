// What agents have asked for in SQL: completions, and requests with their answers.
import { prepared, type Queryable } from './database.ts';
import type { Outcome } from './requests.ts';

/** What `countersign.request_claim()` and its like, or a write to the task table, have queued. */
export interface SqlRequest {
  id: string;
  action: 'next' | 'claim' | 'heartbeat' | 'block' | 'fail' | 'create';
  actor: string;
  task_id: string | null;
  body: Record<string, unknown>;
  from_table: boolean;
  /** By the ledger's clock. */
  age_ms: number;
}

export interface QueuedCompletion {
  /** The id of its job. */
  id: string;
  agent: string;
}

/** A claim made in the task table goes ahead of the completion that followed it. */
export const NO_TABLE_WRITE_AHEAD = `not ${hasQueuedWrite('job.key')}`;

export function queuedCompletionKey({ id }: Pick<QueuedCompletion, 'id'>): string {
  return `sql:${id}`;
}

export async function queuedCompletionOf(tx: Queryable, taskId: string): Promise<QueuedCompletion | undefined> {
  const { rows } = await tx.query<QueuedCompletion>(
    prepared(
      `select id, payload ->> 'agent' as agent from countersign.jobs where kind = 'sql_completion' and key = $1`,
      [taskId],
    ),
  );
  return rows[0];
}

/** SQL that is true while a write to the task table has yet to reach the task. */
export function hasQueuedWrite(taskId: string): string {
  return `exists (select from countersign.sql_requests r where r.task_id = ${taskId} and r.outcome is null and r.from_table)`;
}

export async function findOpenSqlRequest(db: Queryable, id: string): Promise<SqlRequest | undefined> {
  const { rows } = await db.query<SqlRequest>(
    prepared(
      `select id, action, actor, task_id, body, from_table, 1000 * extract(epoch from now() - at)::float8 as age_ms
       from countersign.sql_requests where id = $1 and outcome is null`,
      [id],
    ),
  );
  return rows[0];
}

/**
 * False if another worker has answered first. `taskId` is the task that the answer shows. If a redaction has removed the
 * answer that the operation stored under `key`, the caller's copy of it is dropped too. The lock waits for a running redaction.
 */
export async function saveSqlOutcome(
  db: Queryable,
  { id, key }: { id: string; key: string },
  outcome: Outcome<unknown>,
  taskId: string | undefined,
): Promise<boolean> {
  const { rowCount } = await db.query(
    `update countersign.sql_requests r
     set answered_at = now(), body = '{}', task_id = coalesce($3, task_id), outcome = coalesce(
       (select case when fingerprint = '' then outcome end from countersign.requests where actor = r.actor and key = $4 for share),
       $2)
     where id = $1 and outcome is null`,
    [id, outcome, taskId, key],
  );
  return rowCount === 1;
}

/** A claim that was made in the task table, and has not reached the task yet. */
export type QueuedClaim = Pick<SqlRequest, 'id' | 'actor'>;

export function queuedClaimKey({ id }: QueuedClaim): string {
  return `sql-claim:${id}`;
}

export async function queuedClaimOf(tx: Queryable, taskId: string): Promise<QueuedClaim | undefined> {
  const { rows } = await tx.query<QueuedClaim>(
    prepared(
      `select id, actor from countersign.sql_requests
       where task_id = $1 and outcome is null and from_table and action = 'claim' order by position limit 1`,
      [taskId],
    ),
  );
  return rows[0];
}

export async function deleteAnsweredSqlRequests(db: Queryable): Promise<void> {
  await db.query(`delete from countersign.sql_requests where answered_at < now() - interval '1 hour'`);
}
