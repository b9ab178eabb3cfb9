import type { Queryable } from './database.ts';

export async function queueStart(tx: Queryable, taskId: string): Promise<void> {
  await tx.query('insert into countersign.inbox (task_id) values ($1)', [taskId]);
}

/** Leaves the newest rows alone: whoever queued them is most likely starting them right now. */
export async function overdueStarts(db: Queryable, limit: number): Promise<string[]> {
  const { rows } = await db.query<{ task_id: string }>(
    `select task_id from countersign.inbox where at < now() - interval '1 second' order by id limit $1`,
    [limit],
  );
  return rows.map((row) => row.task_id);
}

export async function markStarted(db: Queryable, taskId: string): Promise<void> {
  await db.query('delete from countersign.inbox where task_id = $1', [taskId]);
}
