// What is going on now. Each query reads only unfinished tasks or the end of an index, however large the ledger is.
import type { Verdict } from '../core/contract/enums.ts';
import type { Timestamp } from '../core/time.ts';
import type { Queryable } from './database.ts';

/** An attempt that an agent is working on, or that is being checked. */
export interface Attempt {
  task_id: string;
  title: string;
  agent: string;
  attempt: number;
  max_attempts: number;
  since: Timestamp;
  /** Why it is taking long, if that is known. */
  delay: 'stalled' | 'within' | 'error' | null;
  /** How many there are, including those beyond the limit. */
  total: number;
}

export interface RecentVerdict {
  id: string;
  task_id: string;
  agent: string;
  attempt: number;
  verdict: Verdict;
  decided_by: string | null;
  /** The names of the checks that failed. */
  failed: string[];
  at: Timestamp;
}

const IS_HELD = `claim ->> 'expires_at' is not null`;

/** The longest held first. */
export async function listHeld(db: Queryable, limit: number): Promise<Attempt[]> {
  const { rows } = await db.query<Attempt>(
    `select id as task_id, title, agent, attempts + 1 as attempt, max_attempts, (claim ->> 'held_since')::timestamptz as since,
       case when (claim ->> 'overdue')::boolean then 'stalled' end as delay, count(*) over ()::int as total
     from countersign.tasks where state in ('in_progress', 'correcting') and not hidden and ${IS_HELD}
     order by since, id limit $1`,
    [limit],
  );
  return rows;
}

/** The earliest submission first. Leaves out what waits for a person. */
export async function listBeingChecked(db: Queryable, limit: number): Promise<Attempt[]> {
  const { rows } = await db.query<Attempt>(
    `select id as task_id, title, s.agent, attempts as attempt, max_attempts, s.at as since, count(*) over ()::int as total,
       case when (review ->> 'errors')::int > 0 then 'error' when review ? 'waiting' then 'within' end as delay
     from countersign.tasks t,
       lateral (select agent, at from countersign.submissions where (task_id, attempt) = (t.id, t.attempts) offset 0) s
     where state = 'pending_review' and not hidden and review ->> 'due_at' is not null
     order by since, id limit $1`,
    [limit],
  );
  return rows;
}

/** The tasks that nobody holds and that need no operator. Some may wait for a dependency. */
export async function countQueued(db: Queryable): Promise<number> {
  const { rows } = await db.query(
    `select count(*)::int from countersign.tasks
     where state in ('pending', 'correcting') and not hidden and not (${IS_HELD})
       and stop_reason is null and redo_cause is null and attempts < max_attempts`,
  );
  return rows[0].count;
}

/** Newest first. */
export async function listRecentVerdicts(db: Queryable, limit: number): Promise<RecentVerdict[]> {
  const { rows } = await db.query<RecentVerdict>(
    `select v.id, task_id, s.agent, attempt, verdict, decided_by, v.at,
       jsonb_path_query_array(checks, '$[*] ? (@.status == "fail").name') as failed
     from (
       select * from countersign.verifications v
       where verdict is not null and not (select hidden from countersign.tasks where id = v.task_id)
       order by at desc limit $1) v
     join countersign.submissions s using (task_id, attempt) order by v.at desc, v.id desc`,
    [limit],
  );
  return rows;
}
