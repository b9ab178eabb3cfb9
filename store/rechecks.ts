import type { RecheckCounts } from '../core/contract/audit.ts';
import type { RecheckStatus } from '../core/contract/enums.ts';
import { closingEvent } from '../core/task/events.ts';
import { holdsUntil, type RecheckState } from '../core/task/holds-for.ts';
import type { Task } from '../core/task/task.ts';
import type { Timestamp } from '../core/time.ts';
import type { Queryable } from './database.ts';
import { appendEvents } from './events.ts';

export interface StoredRechecks extends RecheckState {
  holds_until: Timestamp;
  checked_at: Timestamp | null;
  count: number;
}

export interface DueRecheck {
  task_id: string;
  /** The start of the sweep that asks for it. */
  sweep_at: Timestamp;
}

const LATEST_SWEEP = '(select max(started_at) from countersign.sweeps)';

/** Belongs in the transaction that verifies a task. */
export async function startRechecks(tx: Queryable, task: Task): Promise<void> {
  const until = holdsUntil(task);
  if (until)
    await tx.query('insert into countersign.rechecks (task_id, holds_until) values ($1, $2)', [task.id, until]);
}

/** Belongs in the transaction that reopens a task: its correction task takes over. The events keep what was found. */
export async function endRechecks(tx: Queryable, task: Task): Promise<void> {
  await tx.query('delete from countersign.rechecks where task_id = $1', [task.id]);
  await closeRecheckEscalation(tx, task, 'regressed');
  await closeRecheckEscalation(tx, task, 'check_error');
}

export async function closeRecheckEscalation(
  tx: Queryable,
  { id, state }: Task,
  reason: 'regressed' | 'check_error',
): Promise<void> {
  const { rowCount } = await tx.query(
    `update countersign.escalations set closed_at = now() where task_id = $1 and reason = $2 and closed_at is null`,
    [id, reason],
  );
  if (rowCount) await appendEvents(tx, id, [closingEvent(state, reason)]);
}

export async function findRechecks(db: Queryable, taskId: string): Promise<StoredRechecks | undefined> {
  const { rows } = await db.query<StoredRechecks>(
    'select holds_until, checked_at, count, status, checks, failures from countersign.rechecks where task_id = $1',
    [taskId],
  );
  return rows[0];
}

/** The tasks that have waited longest come first, so that none is left out if one sweep's rechecks last until the next. */
export async function dueRechecks(db: Queryable, limit: number): Promise<DueRecheck[]> {
  const { rows } = await db.query<DueRecheck>(
    `select task_id, latest as sweep_at from countersign.rechecks r, ${LATEST_SWEEP} sweep (latest)
     where r.sweep_at < latest and holds_until > latest order by r.sweep_at, task_id limit $1`,
    [limit],
  );
  return rows;
}

/** False if this recheck has been saved before. */
export async function saveRecheck(tx: Queryable, due: DueRecheck, state: RecheckState): Promise<boolean> {
  const { rowCount } = await tx.query(
    `update countersign.rechecks set sweep_at = $2, checked_at = now(), count = count + 1, status = $3, checks = $4, failures = $5
     where task_id = $1 and sweep_at < $2`,
    [due.task_id, due.sweep_at, state.status, state.checks, state.failures],
  );
  return rowCount === 1;
}

export async function countRechecks(db: Queryable): Promise<RecheckCounts> {
  const { rows } = await db.query<RecheckCounts>(
    `select count(*) filter (where status = 'holds')::int as holds,
       count(*) filter (where status = 'regressed')::int as regressed,
       count(*) filter (where status = 'error')::int as error,
       count(*) filter (where status is null or sweep_at < ${LATEST_SWEEP})::int as waiting
     from countersign.rechecks where holds_until > now()`,
  );
  return rows[0] as RecheckCounts;
}

/** The tasks that `countRechecks` counts under this status. */
export async function listRechecked(db: Queryable, status: RecheckStatus): Promise<string[]> {
  const { rows } = await db.query<{ task_id: string }>(
    'select task_id from countersign.rechecks where holds_until > now() and status = $1 order by task_id',
    [status],
  );
  return rows.map(({ task_id }) => task_id);
}

/** The ids of those tasks whose last recheck found them broken. Only a verified task with `holds_for` costs a query. */
export async function findRegressed(db: Queryable, tasks: Task[]): Promise<Set<string>> {
  const ids = tasks.filter(holdsUntil).map(({ id }) => id);
  if (ids.length === 0) return new Set();
  const { rows } = await db.query<{ task_id: string }>(
    `select task_id from countersign.rechecks where task_id = any ($1) and status = 'regressed'`,
    [ids],
  );
  return new Set(rows.map(({ task_id }) => task_id));
}
