import type { Task } from '../core/task/task.ts';
import type { Queryable } from './database.ts';

export type LateReview = Pick<Task, 'criteria' | 'commit' | 'review'> & { late_ms: number };

/** The process ids. Postgres shows the age of a transaction only to its own role, which all of Countersign shares. */
export async function sessionsHoldingDependencies(db: Queryable, forMs: number): Promise<string[]> {
  const { rows } = await db.query<{ pid: string }>(
    `select pid::text from pg_locks join pg_stat_activity using (pid)
     where database = datid and datname = current_database() and relation = 'countersign.dependency_lock'::regclass
       and mode = 'ExclusiveLock' and granted and xact_start < now() - $1 * interval '1 ms'`,
    [forMs],
  );
  return rows.map(({ pid }) => pid);
}

/** The reviews whose checks have been due for over `ms`, oldest first. */
export async function lateReviews(db: Queryable, ms: number, limit: number): Promise<LateReview[]> {
  const { rows } = await db.query<LateReview>(
    `select criteria, commit, review, late_ms
     from countersign.tasks, lateral (select extract(epoch from now() - (review ->> 'due_at')::timestamptz)::float8 * 1000) late (late_ms)
     where state = 'pending_review' and late_ms > $1 order by late_ms desc limit $2`,
    [ms, limit],
  );
  return rows;
}
