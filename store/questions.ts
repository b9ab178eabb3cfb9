import type { Queryable } from './database.ts';

export interface NextQuestion {
  task_id: string;
  /** How many tasks wait, this one included. */
  waiting: number;
}

/** Leaves out the tasks that `operator` worked on, and old work that failed a check, since a yes cannot verify them. */
export async function findNextQuestion(
  db: Queryable,
  after: string,
  operator: string,
): Promise<NextQuestion | undefined> {
  const { rows } = await db.query<NextQuestion>(
    `select task_id, count(*) over ()::int as waiting
     from countersign.escalations e join countersign.tasks t on t.id = e.task_id
     where closed_at is null and reason = 'needs_review' and e.id <> $1 and $2 <> all (t.contributors)
       and not t.verification -> 'checks' @> '[{"status": "fail"}]'
     order by e.id < $1, e.id limit 1`,
    [after, operator],
  );
  return rows[0];
}
