import { prepared, type Queryable } from './database.ts';
import { hasQueuedWrite } from './sql-requests.ts';

/** A completion that `complete_task()` has acknowledged. */
export interface QueuedCompletion {
  id: string;
  task_id: string;
  agent: string;
  result: string;
}

export async function queueStart(tx: Queryable, taskId: string): Promise<void> {
  await tx.query(prepared('insert into countersign.inbox (task_id) values ($1)', [taskId]));
}

/** Skips the newest rows: the process that queued them is probably starting their workflows right now. */
export async function takeQueuedStarts(db: Queryable, limit: number): Promise<string[]> {
  const { rows } = await db.query<{ task_id: string }>(
    prepared(take(`agent is null and at < now() - interval '1 second'`), [limit]),
  );
  return rows.map((row) => row.task_id);
}

export async function markStarted(db: Queryable, taskId: string): Promise<void> {
  await db.query(prepared('delete from countersign.inbox where task_id = $1 and agent is null', [taskId]));
}

export function requestKeyOf({ id }: Pick<QueuedCompletion, 'id'>): string {
  return `sql:${id}`;
}

export async function takeQueuedCompletions(
  db: Queryable,
  limit: number,
  except: string[],
): Promise<QueuedCompletion[]> {
  // A claim made in the task table goes ahead of the completion that followed it.
  const condition = `agent is not null and id <> all ($2) and not ${hasQueuedWrite('inbox.task_id')}`;
  return (await db.query<QueuedCompletion>(prepared(take(condition), [limit, except]))).rows;
}

export async function queuedCompletionOf(
  tx: Queryable,
  taskId: string,
): Promise<Pick<QueuedCompletion, 'id' | 'agent'> | undefined> {
  const { rows } = await tx.query<QueuedCompletion>(
    prepared('select id, agent from countersign.inbox where task_id = $1 and agent is not null', [taskId]),
  );
  return rows[0];
}

export async function markDelivered(tx: Queryable, id: string): Promise<void> {
  await tx.query('delete from countersign.inbox where id = $1', [id]);
}

/**
 * Leases due rows for five seconds, after which any worker may take them again. A row cannot stay locked during
 * delivery, because the transaction that records the outcome deletes it. Delivering a row twice is harmless.
 */
function take(condition: string): string {
  return `
    with due as materialized (
      select id from countersign.inbox where ${condition} and due_at <= now() order by id limit $1 for update skip locked),
    taken as (
      update countersign.inbox set due_at = now() + interval '5 seconds' where id in (table due)
      returning id, task_id, agent, result)
    select * from taken order by id`;
}
