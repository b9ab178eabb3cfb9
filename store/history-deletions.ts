// The queue of redacted tasks whose histories Temporal may still have.
import type { Timestamp } from '../core/time.ts';
import type { Queryable } from './database.ts';

export interface NewHistoryDeletion {
  task_id: string;
  rechecked_from?: Timestamp | null | undefined;
  rechecked_until?: Timestamp | null | undefined;
}

export interface HistoryDeletion extends NewHistoryDeletion {
  id: string;
  /** When the task was redacted. */
  at: Timestamp;
  asked_at: Timestamp | null;
  /** Temporal has had time to list even a run that started just before the redaction. */
  is_settled: boolean;
}

export async function queueHistoryDeletions(tx: Queryable, deletions: NewHistoryDeletion[]): Promise<void> {
  const columns = 'task_id, rechecked_from, rechecked_until';
  await tx.query(
    `insert into countersign.history_deletions (${columns})
     select ${columns} from jsonb_populate_recordset(null::countersign.history_deletions, $1)`,
    [JSON.stringify(deletions)],
  );
}

/**
 * Takes due rows, the newest first, so that an operator's redaction does not wait for a backlog of retention. A row is
 * due again after a pause that grows with its age, up to a minute.
 */
export async function takeHistoryDeletions(db: Queryable, limit: number): Promise<HistoryDeletion[]> {
  const { rows } = await db.query<HistoryDeletion>(
    `with due as materialized (
       select id from countersign.history_deletions where due_at <= now() order by id desc limit $1 for update skip locked)
     update countersign.history_deletions set due_at = now() + least(interval '3 seconds' + (now() - at) / 4, '1 minute')
     where id in (table due)
     returning id, task_id, at, rechecked_from, rechecked_until, asked_at,
       (asked_at < now() - interval '3 seconds') is true as is_settled`,
    [limit],
  );
  return rows;
}

export async function markAsked(db: Queryable, id: string): Promise<void> {
  await db.query('update countersign.history_deletions set asked_at = now() where id = $1 and asked_at is null', [id]);
}

/** False if another worker has finished it. */
export async function finishHistoryDeletion(tx: Queryable, id: string): Promise<boolean> {
  return (await tx.query('delete from countersign.history_deletions where id = $1', [id])).rowCount === 1;
}
