import type { Criterion } from '../core/contract/criteria.ts';
import type { SweepReport, UnverifiedReport } from '../core/contract/surveillance.ts';
import type { Task } from '../core/task/task.ts';
import type { Timestamp } from '../core/time.ts';
import { lastFixOf } from './corrections.ts';
import type { Queryable } from './database.ts';
import { TASK } from './tasks.ts';

export interface Sweep {
  id: string;
  started_at: Timestamp;
  /** A task that has been idle since before this time is stuck. */
  idle_before: Timestamp;
}

export interface OpenTask extends Task {
  position: string;
  /** When the task's dependencies last changed. Time spent waiting for them does not count as neglect. */
  ready_since: Timestamp | null;
}

export async function insertSweep(db: Queryable, { id, started_at, idle_before }: Sweep): Promise<Sweep> {
  const { rows } = await db.query<Sweep>(
    `insert into countersign.sweeps (id, started_at, idle_before, last_position)
     values ($1, $2, $3, (select coalesce(max(position), 0) from countersign.tasks))
     on conflict (id) do update set id = $1 returning id, started_at, idle_before`,
    [id, started_at, idle_before],
  );
  return rows[0] as Sweep;
}

/** The next tasks that should have a workflow, among those that existed when the sweep began. */
export async function openTasksAfter(
  db: Queryable,
  sweep: Sweep,
  position: string,
  limit: number,
): Promise<OpenTask[]> {
  const { rows } = await db.query<OpenTask>(
    `select position, ${TASK},
       (select max(coalesce(countersign.verified_at(needed), last.updated_at))
        from unnest(t.depends_on) needed, lateral (${lastFixOf('needed')}) last) as ready_since
     from countersign.tasks t
     where state in ('pending', 'correcting', 'in_progress', 'pending_review')
       and position > $2 and position <= (select last_position from countersign.sweeps where id = $1)
     order by position limit $3`,
    [sweep.id, position, limit],
  );
  return rows;
}

export async function countBeingChecked(db: Queryable, ids: string[]): Promise<number> {
  const { rowCount } = await db.query(
    `select from countersign.tasks where id = any ($1) and (review ->> 'due_at')::timestamptz <= now()`,
    [ids],
  );
  return rowCount ?? 0;
}

export async function saveReport(db: Queryable, report: UnverifiedReport): Promise<void> {
  await db.query('update countersign.sweeps set report = $2 where id = $1', [report.id, report]);
}

export async function markFinished(db: Queryable, id: string): Promise<void> {
  await db.query('update countersign.sweeps set finished_at = now() where id = $1', [id]);
}

/** A later sweep normally closes `sweep_error`, but sweeps skip finished tasks. */
export async function closeSweepErrorsOfFinishedTasks(db: Queryable): Promise<void> {
  await db.query(
    `update countersign.escalations e set closed_at = now() from countersign.tasks t
     where t.id = e.task_id and e.reason = 'sweep_error' and e.closed_at is null
       and t.state in ('verified', 'rejected', 'failed', 'cancelled')`,
  );
}

/** Newest first, each with the verdict of the sweep's own task. */
export async function listReports(db: Queryable, limit: number, id?: string): Promise<SweepReport[]> {
  const { rows } = await db.query<{ report: UnverifiedReport } & Partial<Pick<Task, 'state' | 'verification'>>>(
    `select s.report, t.state, t.verification from countersign.sweeps s left join countersign.tasks t using (id)
     where s.finished_at is not null and ($2::text is null or id = $2) order by s.finished_at desc limit $1`,
    [limit, id],
  );
  return rows.map(({ report, state, verification }) => ({
    ...report,
    verified: state === 'verified',
    verification: verification ? { verdict: verification.verdict, checks: verification.checks } : null,
  }));
}

/** Deliberately not a valid source name, so that no user's task can use it. */
export const LEDGER_SOURCE = '@ledger';

function ledgerCount(name: string, expected: number, query: string): Criterion {
  return { type: 'sql_count', name, source: LEDGER_SOURCE, query, min: expected, max: expected, critical: true };
}

/**
 * The criteria that a sweep must meet. The workflow of the sweep's task checks them against the ledger, as for any
 * agent. They share no code with the sweep and use nothing from its report.
 */
export const SWEEP_CRITERIA = [
  ledgerCount(
    'its report is stored',
    1,
    'select count(*) from countersign.sweeps where id = {{task_id}} and report is not null',
  ),
  ledgerCount(
    'both canaries got their verdicts',
    2,
    `select count(*) from countersign.tasks
     where (id, state) in (({{task_id}} || '.pass', 'verified'), ({{task_id}} || '.fail', 'rejected'))`,
  ),
  ledgerCount(
    'no idle task is left unescalated',
    0,
    `select count(*) from countersign.sweeps s, countersign.tasks t
     where s.id = {{task_id}} and t.position <= s.last_position and t.updated_at < s.started_at and not t.hidden
       and t.state in ('pending', 'correcting', 'pending_review') and t.idle_since < s.idle_before
       and (t.review -> 'waiting' is null or (t.review ->> 'due_at')::timestamptz < s.started_at)
       and not exists (
         select from countersign.escalations e
         where e.task_id = t.id and coalesce(e.closed_at, 'infinity') > s.idle_before)
       and not exists (
         select from unnest(t.depends_on) needed where coalesce(countersign.verified_at(needed), 'infinity') >= s.idle_before)`,
  ),
];
