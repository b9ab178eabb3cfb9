import type { EscalationFilter, EscalationSelection } from '../core/contract/requests.ts';
import type { EscalationView, Page } from '../core/contract/responses.ts';
import type { Escalation } from '../core/task/escalations.ts';
import { openingEvent } from '../core/task/events.ts';
import type { Task } from '../core/task/task.ts';
import type { Timestamp } from '../core/time.ts';
import { type Queryable, type Slice, toPage } from './database.ts';
import { appendEvents } from './events.ts';
import { matchesOf } from './search.ts';

const ESCALATION = `id, task_id, subject, reason, detail, opened_at, acknowledged_at, acknowledged_by, closed_at, closed_by,
  resolution, ${matchesOf('resembles')} as similar_failures`;

const SELECTED = `closed_at is null and ($1::bigint[] is null or id = any ($1))
  and ($2::text is null or task_id = $2) and ($3::text is null or reason = $3)`;

/** Returns the escalations that were not already open. */
export async function openEscalations(tx: Queryable, taskId: string, escalations: Escalation[]): Promise<Escalation[]> {
  const opened: Escalation[] = [];
  for (const escalation of escalations) {
    const { rowCount } = await tx.query(
      'insert into countersign.escalations (task_id, reason, detail) values ($1, $2, $3) on conflict do nothing',
      [taskId, escalation.reason, escalation.detail],
    );
    if (rowCount) opened.push(escalation);
  }
  return opened;
}

/** Opens escalations, and appends their events, for causes found outside the task's own steps. */
export async function escalate(tx: Queryable, task: Pick<Task, 'id' | 'state'>, causes: Escalation[]): Promise<void> {
  const opened = await openEscalations(tx, task.id, causes);
  await appendEvents(
    tx,
    task.id,
    opened.map((cause) => openingEvent(task.state, cause)),
  );
}

export async function closeEscalations(tx: Queryable, taskId: string, reasons: Escalation['reason'][]): Promise<void> {
  if (reasons.length === 0) return;
  await tx.query(
    'update countersign.escalations set closed_at = now() where task_id = $1 and reason = any ($2) and closed_at is null',
    [taskId, reasons],
  );
}

/** Opens or updates the escalation for a subject that is not a task, or closes it if `cause` is null. */
export async function setEscalation(
  tx: Queryable,
  subject: string,
  reason: Escalation['reason'],
  cause: string | null,
): Promise<void> {
  const { rowCount } = await tx.query(
    `update countersign.escalations set detail = coalesce($3, detail), closed_at = case when $3 is null then now() end
     where subject = $1 and reason = $2 and closed_at is null`,
    [subject, reason, cause],
  );
  if (rowCount || cause === null) return;
  await tx.query(
    'insert into countersign.escalations (subject, reason, detail) values ($1, $2, $3) on conflict do nothing',
    [subject, reason, cause],
  );
}

/** Whether the task has had an open escalation at any time since `since`. */
export async function wasEscalatedSince(db: Queryable, taskId: string, since: Timestamp): Promise<boolean> {
  const { rowCount } = await db.query(
    `select from countersign.escalations where task_id = $1 and coalesce(closed_at, 'infinity') > $2 limit 1`,
    [taskId, since],
  );
  return rowCount === 1;
}

export async function acknowledgeSelected(
  tx: Queryable,
  selection: EscalationSelection,
  actor: string,
): Promise<EscalationView[]> {
  const { rows } = await tx.query<EscalationView>(
    `update countersign.escalations
     set acknowledged_at = coalesce(acknowledged_at, now()), acknowledged_by = coalesce(acknowledged_by, $4)
     where ${SELECTED} returning ${ESCALATION}`,
    [selection.ids, selection.task_id, selection.reason, actor],
  );
  return rows;
}

export async function closeSelected(
  tx: Queryable,
  selection: EscalationSelection,
  by: { actor: string; resolution: string },
): Promise<EscalationView[]> {
  const { rows } = await tx.query<EscalationView>(
    `update countersign.escalations set closed_at = now(), closed_by = $4, resolution = $5 where ${SELECTED} returning ${ESCALATION}`,
    [selection.ids, selection.task_id, selection.reason, by.actor, by.resolution],
  );
  return rows;
}

/** Oldest first. */
export async function listEscalations(db: Queryable, filter: EscalationFilter): Promise<Page<EscalationView>> {
  const { rows } = await db.query<EscalationView>(
    `select ${ESCALATION} from countersign.escalations
     where ($1 = 'all' or ($1 = 'open' and closed_at is null) or ($1 = 'closed' and closed_at is not null))
       and ($2::text is null or task_id = $2) and ($3::text is null or reason = $3) and ($4::bigint is null or id > $4)
     order by id limit $5`,
    [filter.state, filter.task_id, filter.reason, filter.cursor, filter.limit + 1],
  );
  return toPage(rows, filter.limit, (row) => row.id);
}

/** Selects the open escalations that match every given field. */
export interface OpenEscalations {
  reason?: EscalationView['reason'] | undefined;
  label?: string | undefined;
  /** Part of the detail, the subject, or the task's id or title. */
  q?: string | undefined;
  /** The id of an escalation, open or not, whose detail has the same first line. */
  like?: string | undefined;
  ids?: string[] | undefined;
  /** Leaves out the escalations that opened after the one with this id. */
  up_to?: string | undefined;
}

export interface EscalationGroup {
  reason: EscalationView['reason'];
  total: number;
  newest_id: string;
  /** The first lines that several details of the group share, the most frequent first, each with an id for `like`. */
  shared: { detail: string; total: number; id: string }[];
}

const SHARED_DETAILS = 3;
const FIRST_LINE = String.raw`split_part(detail, E'\n', 1)`;

const MATCHING = `(
  select e.* from countersign.escalations e left join countersign.tasks t on t.id = e.task_id
  where closed_at is null and ($1::text is null or reason = $1) and ($2::text is null or $2 = any (t.labels))
    and ($3::text is null or strpos(lower(concat_ws(E'\\n', task_id, subject, title, detail)), lower($3)) > 0)
    and ($4::bigint[] is null or e.id = any ($4)) and ($5::bigint is null or e.id <= $5)
    and ($6::bigint is null or ${FIRST_LINE} = (select ${FIRST_LINE} from countersign.escalations where id = $6))) escalations`;

const valuesOf = ({ reason, label, q, ids, up_to, like }: OpenEscalations): unknown[] => [
  reason,
  label,
  q,
  ids,
  up_to,
  like,
];

/** The group with the oldest escalation comes first. */
export async function groupEscalations(db: Queryable, filter: OpenEscalations): Promise<EscalationGroup[]> {
  const { rows } = await db.query<EscalationGroup>(
    `select reason, sum(total)::int as total, max(newest_id) as newest_id,
       coalesce(json_agg(json_build_object('detail', detail, 'total', total, 'id', oldest_id::text) order by rank)
         filter (where total > 1 and rank <= ${SHARED_DETAILS}), '[]') as shared
     from (
       select reason, ${FIRST_LINE} as detail, count(*) as total, min(id) as oldest_id, max(id) as newest_id,
         row_number() over (partition by reason order by count(*) desc, min(id)) as rank
       from ${MATCHING} group by 1, 2) details
     group by reason order by min(oldest_id)`,
    valuesOf(filter),
  );
  return rows;
}

/** Oldest first. */
export async function sliceEscalations(
  db: Queryable,
  filter: OpenEscalations,
  { offset, limit }: Slice,
): Promise<EscalationView[]> {
  const { rows } = await db.query<EscalationView>(
    `select ${ESCALATION} from (select * from ${MATCHING} order by id offset $7 limit $8) page order by id`,
    [...valuesOf(filter), offset, limit],
  );
  return rows;
}

export async function countOpenEscalations(db: Queryable): Promise<number> {
  return (await db.query('select count(*)::int from countersign.escalations where closed_at is null')).rows[0].count;
}

export interface Backlog {
  /** The number of open escalations. */
  waiting: number;
  /** Changes when an escalation opens, closes or changes, or its task does. */
  fingerprint: string;
}

export async function readBacklog(db: Queryable): Promise<Backlog> {
  const { rows } = await db.query<Backlog>(
    `select count(*)::int as waiting, concat_ws('.', count(*), max(id), count(acknowledged_at), count(resembles),
       sum((select revision from countersign.tasks where id = task_id))) as fingerprint
     from countersign.escalations where closed_at is null`,
  );
  return rows[0] as Backlog;
}

/** For each of these tasks, its escalation that opened nearest to `time`, whether or not it is still open. */
export async function escalationsNear(
  db: Queryable,
  taskIds: string[],
  time: Timestamp,
  reason: Escalation['reason'] | undefined,
): Promise<EscalationView[]> {
  const { rows } = await db.query<EscalationView>(
    `select distinct on (task_id) ${ESCALATION} from countersign.escalations
     where task_id = any ($1) and ($3::text is null or reason = $3)
     order by task_id, abs(extract(epoch from opened_at - $2::timestamptz))`,
    [taskIds, time, reason],
  );
  return rows;
}

/**
 * One escalation covers all of an import's tasks that are still in `done`. Once an operator has resolved it, only a
 * sweep reopens it, and only if the resolution is older than the sweep's `resolvedSince`.
 */
export async function reconcileImportEscalation(
  tx: Queryable,
  importId: string,
  resolvedSince: Timestamp = '-infinity',
): Promise<void> {
  // Lock the escalation, or concurrent decisions on the last two tasks could each see the other task still in `done`.
  const earlier = await tx.query<{ resolved: boolean }>(
    'select closed_by is not null and closed_at > $2 as resolved from countersign.escalations where subject = $1 order by id for no key update',
    [`import:${importId}`, resolvedSince],
  );
  if (earlier.rows.at(-1)?.resolved) return;
  const unreviewed = await tx.query(`select from countersign.tasks where import_id = $1 and state = 'done' limit 1`, [
    importId,
  ]);
  // The message has no count, because the alert is sent while the import is still running.
  const cause = 'Tasks were imported as done that nobody has reviewed. See: countersign task list --state done';
  await setEscalation(tx, `import:${importId}`, 'imported_unverified', unreviewed.rowCount ? cause : null);
}

export async function importsWithUnreviewedTasks(db: Queryable): Promise<string[]> {
  const { rows } = await db.query<{ id: string }>(
    `select distinct import_id as id from countersign.tasks where state = 'done'`,
  );
  return rows.map(({ id }) => id);
}
