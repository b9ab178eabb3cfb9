// Who changed a task's terms after the work on it began. Read from the events, so it holds for every stored verdict.
import type { Task } from '../core/task/task.ts';
import { prepared, type Queryable } from './database.ts';

/**
 * `criteria_revision` rises with the criteria, the baseline, the params, and where and how the checks run. `allow_no_work`
 * removes a verdict's mark. A redacted event no longer says what changed, and counts, so that a redaction hides no amendment.
 */
const CHANGES_TERMS = `not amended.data ? 'after'
  or amended.data #> '{before,criteria_revision}' <> amended.data #> '{after,criteria_revision}'
  or amended.data @> '{"before": {"allow_no_work": false}, "after": {"allow_no_work": true}}'`;

/** The first claim ends `pending`. So does the import of work that is under way or done, which has no claim. */
const WORK_HAD_BEGUN = `link.fix_number > 0 or exists (
  select from countersign.events earlier
  where earlier.task_id = link.id and earlier.id < amended.id and earlier.to_state <> 'pending')`;

/**
 * SQL for the names of those who amended the task `t`, or one that it corrects, between the start of the work and the
 * event whose id is `until`. With a null id, up to now.
 */
export function amendersOf(until: string): string {
  return `array(
    select amended.actor from countersign.tasks link join countersign.events amended on amended.task_id = link.id
    where link.root_id = t.root_id and link.fix_number <= t.fix_number and amended.type = 'amended'
      and (${CHANGES_TERMS}) and (${WORK_HAD_BEGUN}) and coalesce(amended.id < ${until}, true)
    group by amended.actor order by min(amended.id))`;
}

/** The given verification need not be the latest: a repeated request is answered with the task as it was. */
const VERDICT_EVENT = `(
  select min(id) from countersign.events
  where task_id = t.id and data -> 'attempt' = to_jsonb(t.attempt)
    and (case when t.is_decision then type in ('approved', 'rejected') else type = 'verdict' end))`;

/** By task id: who had amended the terms of the task's verification after the work began. */
export async function findAmenders(db: Queryable, tasks: Task[]): Promise<Map<string, string[]>> {
  const checked = tasks
    .filter(mayBeAmended)
    .flatMap(({ id, root_id, fix_number, verification: found }) =>
      found ? { id, root_id, fix_number, attempt: found.attempt, is_decision: found.decided_by !== null } : [],
    );
  if (checked.length === 0) return new Map();
  // An array, since Postgres expects 100 rows of jsonb_to_recordset, and might then stop to compile the query.
  const { rows } = await db.query<{ id: string; names: string[] }>(
    prepared(
      `select id, ${amendersOf(VERDICT_EVENT)} as names
       from unnest($1::jsonb[]) given,
         jsonb_to_record(given) t (id text, root_id text, fix_number int, attempt int, is_decision boolean)`,
      [checked],
    ),
  );
  return new Map(rows.map(({ id, names }) => [id, names]));
}

/** Most verdicts need no query. A correction task counts its revisions from 1 again, so its row cannot tell. */
function mayBeAmended({ criteria_revision, allow_no_work, fix_number }: Task): boolean {
  return criteria_revision > 1 || allow_no_work || fix_number > 0;
}
