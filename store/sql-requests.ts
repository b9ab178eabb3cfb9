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
  /** No worker has taken it before, so it has had no effect. */
  is_new: boolean;
  /** By the ledger's clock. */
  age_ms: number;
}

/** SQL that is true while a write to the task table has yet to reach the task. */
export function hasQueuedWrite(taskId: string): string {
  return `exists (select from countersign.sql_requests r where r.task_id = ${taskId} and r.outcome is null and r.from_table)`;
}

/**
 * Leases due requests for five seconds, and renews the lease of those `inFlight`, since a baseline can take minutes.
 * The requests about one task are taken in order, each after the one before it has been answered.
 */
export async function takeSqlRequests(db: Queryable, limit: number, inFlight: string[]): Promise<SqlRequest[]> {
  const { rows } = await db.query<SqlRequest>(
    prepared(
      `with renewed as (
         update countersign.sql_requests set due_at = now() + interval '5 seconds'
         where id = any ($2) and due_at < now() + interval '3 seconds'),
       due as materialized (
         select id, due_at = '-infinity' as is_new from countersign.sql_requests r
         where outcome is null and due_at <= now() and id <> all ($2) and not exists (
           select from countersign.sql_requests earlier
           where earlier.outcome is null and earlier.task_id = r.task_id and earlier.position < r.position)
         order by position limit $1 for update skip locked),
       taken as (
         update countersign.sql_requests r set due_at = now() + interval '5 seconds' from due where r.id = due.id
         returning r.*, is_new)
       select id, action, actor, task_id, body, from_table, is_new, 1000 * extract(epoch from now() - at)::float8 as age_ms
       from taken order by position`,
      [limit, inFlight],
    ),
  );
  return rows;
}

/**
 * False if another worker has answered first. `taskId` is the task that the answer shows. If a redaction has removed the
 * answer that the operation stored under `key`, the caller's copy of it is dropped too. The lock waits for one under way.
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
