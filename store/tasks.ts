import type { State } from '../core/contract/enums.ts';
import { FIELD_NAMES, type FieldName } from '../core/contract/task-fields.ts';
import type { Task } from '../core/task/task.ts';
import { lastFixOf } from './corrections.ts';
import { prepared, type Queryable } from './database.ts';
import { unmetOf } from './dependencies.ts';

/** The columns besides the author's fields, and whether a step may change each. `waiting_for` is computed. */
const OWN_COLUMNS: Record<Exclude<keyof Task, FieldName | 'waiting_for'>, 'fixed' | 'changing'> = {
  id: 'fixed',
  title: 'changing',
  date: 'fixed',
  root_id: 'fixed',
  fix_number: 'fixed',
  routine_id: 'fixed',
  occurrence: 'fixed',
  import_id: 'fixed',
  metadata: 'fixed',
  hidden: 'fixed',
  redacted_at: 'fixed',
  created_at: 'fixed',
  revision: 'changing',
  state: 'changing',
  assignee: 'changing',
  due_at: 'changing',
  overdue: 'changing',
  workspace_from_claim: 'changing',
  worktree: 'changing',
  baseline: 'changing',
  tester: 'changing',
  criteria: 'changing',
  criteria_revision: 'changing',
  attempts: 'changing',
  claim: 'changing',
  ended_leases: 'changing',
  contributors: 'changing',
  stop_reason: 'changing',
  redo_cause: 'changing',
  review: 'changing',
  verification: 'changing',
  feedback: 'changing',
  correction_task_id: 'changing',
  idle_since: 'changing',
  neglected: 'changing',
  updated_at: 'changing',
  started_at: 'changing',
};

/** The author's `agent` is stored as `assignee`. */
const FIELD_COLUMNS = FIELD_NAMES.filter((name) => name !== 'agent');
const CHANGING = [
  ...FIELD_COLUMNS,
  ...Object.entries(OWN_COLUMNS).flatMap(([column, kind]) => (kind === 'changing' ? column : [])),
];
const COLUMNS = [...FIELD_COLUMNS, ...Object.keys(OWN_COLUMNS)].join(', ');
/** The select list for a `Task`, from the tasks table as `t`. */
export const TASK = `${COLUMNS}, ${unmetOf('t.depends_on')} as waiting_for`;
const GIVEN_TASK = 'jsonb_populate_record(null::countersign.tasks, $1)';

/** The calling agent and its claim, used to pick the right occurrence of a routine. */
export interface Claimant {
  actor: string;
  claim_id?: string | undefined;
}

/** An agent's transaction may lock a task's row through complete_task(). Unlimited waits would exhaust the pool. */
export const LOCK_TIMEOUT = `set local lock_timeout = '2s'`;

export async function findTask(db: Queryable, id: string): Promise<Task | undefined> {
  const { rows } = await db.query<Task>(prepared(`select ${TASK} from countersign.tasks t where id = $1`, [id]));
  return rows[0];
}

export async function stateOf(db: Queryable, id: string): Promise<State | undefined> {
  const { rows } = await db.query<Pick<Task, 'state'>>('select state from countersign.tasks where id = $1', [id]);
  return rows[0]?.state;
}

/** A task's id resolves to itself, and a routine's id to the id of the matching occurrence. */
export async function resolveTaskId(db: Queryable, id: string, claimant: Claimant | undefined): Promise<string | null> {
  const { rows } = await db.query<{ id: string | null }>('select countersign.resolve_task_id($1, $2, $3) as id', [
    id,
    claimant?.actor,
    claimant?.claim_id,
  ]);
  return rows[0]?.id ?? null;
}

/** The task that `agent` holds or, failing that, held last, followed to its latest correction task. */
export async function currentTaskId(db: Queryable, agent: string): Promise<string | undefined> {
  const { rows } = await db.query<{ id: string }>(
    `select last.id from coalesce(
       (select id from countersign.tasks
        where state in ('in_progress', 'correcting') and agent = $1 and not (claim ->> 'ended')::boolean
        order by claim ->> 'held_since' desc limit 1),
       (select task_id from countersign.events where type = 'claimed' and actor = $1 order by id desc limit 1)
     ) held, lateral (${lastFixOf('held')}) last where not last.hidden`,
    [agent],
  );
  return rows[0]?.id;
}

export async function unfinishedTaskIds(db: Queryable): Promise<string[]> {
  const { rows } = await db.query<Pick<Task, 'id'>>(
    `select id from countersign.tasks where state in ('pending', 'in_progress', 'pending_review', 'correcting')`,
  );
  return rows.map(({ id }) => id);
}

export async function overdueReviews(db: Queryable, seconds: number): Promise<Pick<Task, 'id' | 'revision'>[]> {
  const { rows } = await db.query(
    `select id, revision from countersign.tasks
     where state = 'pending_review' and (review ->> 'due_at')::timestamptz < now() - make_interval(secs => $1)`,
    [seconds],
  );
  return rows;
}

/** False when the id is taken. */
export async function insertTask(tx: Queryable, task: Task): Promise<boolean> {
  const { rowCount } = await tx.query(
    prepared(`insert into countersign.tasks (${COLUMNS}) select ${COLUMNS} from ${GIVEN_TASK} on conflict do nothing`, [
      task,
    ]),
  );
  return rowCount === 1;
}

/** Locks the row until the transaction ends, and returns its revision. */
export async function lockTask(tx: Queryable, id: string): Promise<number | undefined> {
  const { rows } = await tx.query<Pick<Task, 'revision'>>(
    prepared('select revision from countersign.tasks where id = $1 for no key update', [id]),
  );
  return rows[0]?.revision;
}

/** Writes each state of `path` in turn, so that Postgres validates every transition. */
export async function updateTask(tx: Queryable, task: Task, path: State[]): Promise<void> {
  const [state = task.state, ...rest] = path;
  const update = `update countersign.tasks t set (${CHANGING}) = (select ${CHANGING} from ${GIVEN_TASK}) where id = $2`;
  await Promise.all([
    tx.query(prepared(update, [{ ...task, state }, task.id])),
    ...rest.map((next) => tx.query(prepared('update countersign.tasks set state = $1 where id = $2', [next, task.id]))),
  ]);
}
