import type { Task } from '../core/task/task.ts';
import { UNFINISHED } from './counters.ts';
import type { Queryable } from './database.ts';
import { TASK } from './tasks.ts';

const WITHOUT_CRITERIA = `criteria = '[]' and ($1::text is null or agent = $1)`;

/** The unfinished tasks without criteria, oldest first. */
export async function tasksWithoutCriteria(db: Queryable, agent: string | undefined, limit: number): Promise<Task[]> {
  const { rows } = await db.query<Task>(
    `select ${TASK} from countersign.tasks t where ${WITHOUT_CRITERIA} and ${UNFINISHED} order by position limit $2`,
    [agent, limit],
  );
  return rows;
}

/** Cancelled tasks are left out, as in the audit. */
export async function countWithoutCriteria(
  db: Queryable,
  agent: string | undefined,
): Promise<{ unfinished: number; final: number }> {
  const { rows } = await db.query(
    `select count(*) filter (where ${UNFINISHED})::int as unfinished, count(*) filter (where not (${UNFINISHED}))::int as final
     from countersign.tasks t where ${WITHOUT_CRITERIA} and state <> 'cancelled'`,
    [agent],
  );
  return rows[0];
}

/** Verified tasks that still have their criteria, newest first. With `agent` null, those of every agent. */
export async function verifiedWithCriteria(db: Queryable, agent: string | null, limit: number): Promise<Task[]> {
  const { rows } = await db.query<Task>(
    `select ${TASK} from countersign.tasks t
     where state = 'verified' and criteria <> '[]' and redacted_at is null and not hidden and ($1::text is null or agent = $1)
     order by position desc limit $2`,
    [agent, limit],
  );
  return rows;
}
