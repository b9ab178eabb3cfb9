// What `apply` and `export` read.
import type { ExportQuery } from '../core/contract/definitions.ts';
import type { Page } from '../core/contract/responses.ts';
import type { Task } from '../core/task/task.ts';
import { lastFixOf } from './corrections.ts';
import { UNFINISHED } from './counters.ts';
import { type Queryable, toPage } from './database.ts';
import { TASK } from './tasks.ts';

/** The task with this id or, if it has correction tasks, the last of them. */
export async function findLastFix(db: Queryable, id: string): Promise<Task | undefined> {
  const { rows } = await db.query<Task>(`select ${TASK} from (${lastFixOf('$1')}) t`, [id]);
  return rows[0];
}

/** The unfinished tasks that are not runs of a routine, oldest first. */
export async function listUnfinished(db: Queryable, { label, cursor, limit }: ExportQuery): Promise<Page<Task>> {
  const { rows } = await db.query<Task & { position: string }>(
    `select position, ${TASK} from countersign.tasks t
     where ${UNFINISHED} and routine_id is null and ($1::text is null or $1 = any (labels)) and position > $2
     order by position limit $3`,
    [label, cursor ?? 0, limit + 1],
  );
  return toPage(rows, limit, (row) => row.position);
}
