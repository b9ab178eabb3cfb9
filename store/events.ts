import type { TaskEvent } from '../core/contract/responses.ts';
import type { NewEvent } from '../core/task/events.ts';
import { prepared, type Queryable } from './database.ts';

const FIELDS = 'type, actor, from_state, to_state, summary, data';

export async function appendEvents(tx: Queryable, taskId: string, events: NewEvent[]): Promise<void> {
  if (events.length === 0) return;
  await tx.query(
    prepared(
      `insert into countersign.events (task_id, at, ${FIELDS})
     select $1, clock_timestamp(), ${FIELDS} from jsonb_populate_recordset(null::countersign.events, $2)`,
      [taskId, JSON.stringify(events)],
    ),
  );
}

export async function listEvents(db: Queryable, taskId: string): Promise<TaskEvent[]> {
  const { rows } = await db.query<TaskEvent>(
    `select id, at, ${FIELDS} from countersign.events where task_id = $1 order by id`,
    [taskId],
  );
  return rows;
}

/** Compares with the task as it was created, whatever has been amended since. */
export async function wasCreatedAs(db: Queryable, taskId: string, created: NewEvent): Promise<boolean> {
  const { rowCount } = await db.query(
    `select from countersign.events where task_id = $1 and type = 'created' and data = $2`,
    [taskId, created.data],
  );
  return rowCount === 1;
}

/** The events that make an operator's earlier decision stale. */
const CHANGES: TaskEvent['type'][] = [
  'claimed',
  'submitted',
  'verdict',
  'approval_requested',
  'failed',
  'blocked',
  'approved',
  'rejected',
  'retried',
  'reassigned',
  'amended',
  'cancelled',
  'superseded',
  'reopened',
];

export async function latestEventId(db: Queryable): Promise<string> {
  return (await db.query('select coalesce(max(id), 0) as id from countersign.events')).rows[0].id;
}

type Change = Pick<TaskEvent, 'type' | 'actor'>;

/** The task's latest change, if that came after the event `eventId`. */
export async function findChangeAfter(db: Queryable, taskId: string, eventId: string): Promise<Change | undefined> {
  const { rows } = await db.query<Change>(
    'select type, actor from countersign.events where task_id = $1 and id > $2 and type = any ($3) order by id desc limit 1',
    [taskId, eventId, CHANGES],
  );
  return rows[0];
}
