import { prepared, type Queryable } from './database.ts';

export async function queueStart(tx: Queryable, taskId: string): Promise<void> {
  await tx.query(prepared('insert into countersign.inbox (task_id) values ($1)', [taskId]));
}

/** Leaves the newest rows alone: whoever queued them is most likely starting them right now. */
export async function overdueStarts(db: Queryable, limit: number): Promise<string[]> {
  const { rows } = await db.query<{ task_id: string }>(
    prepared(
      `select task_id from countersign.inbox where agent is null and at < now() - interval '1 second' order by id limit $1`,
      [limit],
    ),
  );
  return rows.map((row) => row.task_id);
}

export async function markStarted(db: Queryable, taskId: string): Promise<void> {
  await db.query(prepared('delete from countersign.inbox where task_id = $1 and agent is null', [taskId]));
}

/** A completion that `complete_task()` has acknowledged. */
export interface QueuedCompletion {
  id: string;
  task_id: string;
  agent: string;
  result: string;
}

export function requestKeyOf({ id }: Pick<QueuedCompletion, 'id'>): string {
  return `sql:${id}`;
}

export async function queuedCompletions(db: Queryable, except: string[], limit: number): Promise<QueuedCompletion[]> {
  const { rows } = await db.query<QueuedCompletion>(
    prepared(
      'select id, task_id, agent, result from countersign.inbox where agent is not null and id <> all ($1) order by id limit $2',
      [except, limit],
    ),
  );
  return rows;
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
