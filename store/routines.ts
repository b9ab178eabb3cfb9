import type { State } from '../core/contract/enums.ts';
import { MAX_MISSED_OCCURRENCES, type Routine } from '../core/task/routine.ts';
import type { Task } from '../core/task/task.ts';
import type { Timestamp } from '../core/time.ts';
import { lastFixOf } from './corrections.ts';
import { prepared, type Queryable } from './database.ts';
import { setEscalation } from './escalations.ts';
import { TASK } from './tasks.ts';

export interface StoredRoutine extends Routine {
  occurrences: number;
  revision: number;
  /** The revision that the routine's Schedule was last made from. */
  scheduled_revision: number;
  schedule_error: string | null;
  created_at: Timestamp;
  deleted_at: Timestamp | null;
  /** The time of the routine's last firing or change. The next firing is expected relative to this. */
  quiet_since: Timestamp;
  missed: number;
  /** `apply` prunes only the routines that it made. */
  made_by_apply: boolean;
  /** The file that was last applied had `paused: true`. */
  paused_in_file: boolean;
  current_task_id: string | null;
  current_state: State | null;
}

/** An occurrence, as the last task in its chain of corrections. */
export interface Run {
  occurrence: number;
  fired_at: Timestamp;
  task_id: string;
  state: State;
}

// The newest occurrence does not count as missed while it can still be verified.
const ROUTINES = `
  select r.*, current.id as current_task_id, current.state as current_state,
    greatest(r.changed_at, (select created_at from countersign.tasks
      where routine_id = r.id and occurrence = r.occurrences and fix_number = 0)) as quiet_since,
    (select count(*)::int from countersign.tasks run
     where run.routine_id = r.id and run.fix_number = 0
       and run.occurrence > coalesce((select max(occurrence) from countersign.tasks where routine_id = r.id and state = 'verified'), 0)
       and (run.occurrence < r.occurrences or run.state in ('rejected', 'failed', 'cancelled')
            or run.redo_cause is not null or (run.state = 'correcting' and run.attempts = run.max_attempts))) as missed
  from countersign.routines r
  left join lateral (
    select id, state from countersign.tasks where routine_id = r.id order by occurrence desc, fix_number desc limit 1
  ) current on true`;

const FIELDS = 'job, cron, every, time_zone, paused, import_id, metadata';
const GIVEN = `select ${FIELDS} from jsonb_populate_record(null::countersign.routines, $2)`;

/** Also finds a deleted routine, whose row is kept for its occurrences. */
export async function findRoutine(db: Queryable, id: string): Promise<StoredRoutine | undefined> {
  return (await db.query<StoredRoutine>(prepared(`${ROUTINES} where r.id = $1`, [id]))).rows[0];
}

export async function lockRoutine(tx: Queryable, id: string): Promise<StoredRoutine | undefined> {
  await tx.query('select from countersign.routines where id = $1 for no key update', [id]);
  return findRoutine(tx, id);
}

export async function listRoutines(db: Queryable, label?: string): Promise<StoredRoutine[]> {
  const { rows } = await db.query<StoredRoutine>(
    `${ROUTINES} where r.deleted_at is null and ($1::text is null or r.job -> 'labels' ? $1) order by r.id`,
    [label],
  );
  return rows;
}

/** Newest first. */
export async function lastRuns(db: Queryable, id: string, limit: number): Promise<Run[]> {
  const { rows } = await db.query<Run>(
    `select run.occurrence, run.created_at as fired_at, last.id as task_id, last.state
     from countersign.tasks run, lateral (${lastFixOf('run.id')}) last
     where run.routine_id = $1 and run.fix_number = 0 order by run.occurrence desc limit $2`,
    [id, limit],
  );
  return rows;
}

export async function routinesToSchedule(db: Queryable): Promise<string[]> {
  const { rows } = await db.query<Pick<Routine, 'id'>>(
    'select id from countersign.routines where scheduled_revision <> revision or schedule_error is not null',
  );
  return rows.map(({ id }) => id);
}

export async function markScheduled(db: Queryable, { id, revision }: StoredRoutine): Promise<void> {
  await db.query('update countersign.routines set scheduled_revision = $2, schedule_error = null where id = $1', [
    id,
    revision,
  ]);
}

export async function markUnscheduled(db: Queryable, id: string, cause: string): Promise<void> {
  await db.query(
    'update countersign.routines set schedule_error = $2 where id = $1 and schedule_error is distinct from $2',
    [id, cause],
  );
}

/** False when the id is taken. A deleted routine's id can be reused, and its occurrence numbers then continue. */
export async function insertRoutine(tx: Queryable, routine: Routine): Promise<boolean> {
  const { rowCount } = await tx.query(
    `insert into countersign.routines as r (id, ${FIELDS})
     select $1, given.* from (${GIVEN}) given where not exists (select from countersign.tasks where id = $1)
     on conflict (id) do update set (${FIELDS}) = (${GIVEN}), deleted_at = null, changed_at = now(), revision = r.revision + 1
     where r.deleted_at is not null`,
    [routine.id, routine],
  );
  return rowCount === 1;
}

export async function saveRoutine(tx: Queryable, routine: Routine): Promise<void> {
  await tx.query(
    `update countersign.routines set (${FIELDS}) = (${GIVEN}), changed_at = now(), revision = revision + 1 where id = $1`,
    [routine.id, routine],
  );
}

export async function markApplied(
  tx: Queryable,
  id: string,
  { made, paused }: { made: boolean; paused: boolean },
): Promise<void> {
  await tx.query(
    'update countersign.routines set made_by_apply = made_by_apply or $2, paused_in_file = $3 where id = $1',
    [id, made, paused],
  );
}

/** For another name of the same zone, so the Schedule stays as it is. */
export async function renameTimeZone(db: Queryable, id: string, name: string): Promise<void> {
  await db.query('update countersign.routines set time_zone = $2 where id = $1', [id, name]);
}

export async function markDeleted(tx: Queryable, id: string): Promise<void> {
  await tx.query(
    `update countersign.routines set deleted_at = now(), made_by_apply = false, paused_in_file = false, revision = revision + 1
     where id = $1`,
    [id],
  );
  await reconcileRoutineEscalation(tx, id);
}

export async function countOccurrence(tx: Queryable, id: string, occurrence: number): Promise<void> {
  await tx.query('update countersign.routines set occurrences = $2 where id = $1', [id, occurrence]);
  await reconcileRoutineEscalation(tx, id);
}

/** The routine's unclaimed tasks that are waiting for an agent, from occurrences before `before`, newest first. */
export async function unclaimedOccurrences(db: Queryable, id: string, before: number): Promise<Task[]> {
  const { rows } = await db.query<Task>(
    `select ${TASK} from countersign.tasks t
     where routine_id = $1 and occurrence < $2 and state in ('pending', 'correcting', 'in_progress')
       and coalesce((claim ->> 'expires_at')::timestamptz <= now(), true)
       and redo_cause is null and (redo = 'auto' or claim ->> 'expires_at' is null)
     order by occurrence desc`,
    [id, before],
  );
  return rows;
}

/** The unfinished runs that wait for this run because their routine depends on its routine. */
export async function runsWaitingFor(db: Queryable, { root_id, routine_id }: Task): Promise<Task[]> {
  const { rows } = await db.query<Task>(
    `select ${TASK} from countersign.tasks t
     where depends_on <> '{}' and depends_on && array[$1] and state in ('pending', 'correcting')
       and countersign.verified_at($1) is null
       and routine_id in (select id from countersign.routines where job -> 'depends_on' ? $2)`,
    [root_id, routine_id],
  );
  return rows;
}

export async function reconcileRoutineEscalation(tx: Queryable, id: string): Promise<void> {
  const routine = await findRoutine(tx, id);
  const failing = routine && routine.deleted_at === null && routine.missed >= MAX_MISSED_OCCURRENCES;
  const cause = failing
    ? `The routine ${id} has had ${routine.missed} occurrences in a row without a verified one.`
    : null;
  await setEscalation(tx, `routine:${id}`, 'routine_failing', cause);
}
