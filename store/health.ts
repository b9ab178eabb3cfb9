// What /healthz, `doctor` and the watchdog read: the workers, the deadline of the sweep, and whether work is moving.
import { hostname } from 'node:os';
import type { HealthCheck } from '../core/contract/responses.ts';
import type { Task } from '../core/task/task.ts';
import { minClockOffset, type Timestamp } from '../core/time.ts';
import { UNFINISHED } from './counters.ts';
import type { Queryable } from './database.ts';

/** Workers report every five seconds, and a busy one is late. After this long, a worker counts as gone. */
export const WORKER_SILENCE_MS = 12_000;

export type HealthName = 'workers' | 'surveillance' | 'canaries';

export async function readHealth(db: Queryable): Promise<(Omit<HealthCheck, 'mend'> & { name: HealthName })[]> {
  return (await db.query('select name, ok, cause from countersign.health')).rows;
}

/** Keeps the deadline unless the cron string changed, so that a restart does not hide a late sweep. */
export async function registerSurveillance(db: Queryable, cron: string, lateAt: Timestamp): Promise<{ late: boolean }> {
  const { rows } = await db.query<{ late: boolean }>(
    `insert into countersign.surveillance as s (cron, late_at) values ($1, $2)
     on conflict (only_row) do update set cron = $1, late_at = case when s.cron = $1 then s.late_at else $2 end
     returning late_at < now() as late`,
    [cron, lateAt],
  );
  return rows[0] ?? { late: false };
}

export async function setSweepDeadline(db: Queryable, lateAt: Timestamp): Promise<void> {
  await db.query('update countersign.surveillance set late_at = $1', [lateAt]);
}

/** Whether a worker runs commands with no sandbox, or cannot run them for lack of one. */
interface SandboxState {
  is_off: boolean;
  fault: string | null;
}

export async function saveWorkerHeartbeat(
  db: Queryable,
  id: string,
  criterionTypes: string[],
  sandbox: SandboxState,
): Promise<void> {
  await db.query(
    `insert into countersign.workers (id, seen_at, host, clock_ahead_ms, criterion_types, sandbox_is_off, sandbox_fault)
     values ($1, now(), $2, $3, $4, $5, $6)
     on conflict (id) do update set seen_at = now(), clock_ahead_ms = $3, sandbox_fault = $6`,
    [id, hostname(), -(await postgresAheadMs(db)), criterionTypes, sandbox.is_off, sandbox.fault],
  );
}

/** Notes that a worker is at work, and records the outage if none has been for a while. */
export async function saveWatch(db: Queryable): Promise<void> {
  await db.query(
    `with last as (select watched_at from countersign.surveillance for update),
     renewed as (update countersign.surveillance set watched_at = greatest(last.watched_at, now()) from last)
     insert into countersign.outages (began_at, ended_at)
     select watched_at, now() from last where watched_at < now() - $1 * interval '1 ms'`,
    [WORKER_SILENCE_MS],
  );
}

/** For how long no worker was at work since then. On waking, a timer can fire before the outage is recorded. */
export async function unwatchedMsSince(db: Queryable, since: Timestamp): Promise<number> {
  const { rows } = await db.query<{ ms: number }>(
    `select round(coalesce(extract(epoch from sum(ended_at - greatest(began_at, $1))), 0) * 1000)::float8 as ms
     from (
       select began_at, ended_at from countersign.outages
       union all select watched_at, now() from countersign.surveillance where watched_at < now() - $2 * interval '1 ms'
     ) outages where ended_at > $1`,
    [since, WORKER_SILENCE_MS],
  );
  return rows[0]?.ms ?? 0;
}

/** How far Postgres's clock is ahead of this process's. */
export async function postgresAheadMs(db: Queryable): Promise<number> {
  const sentAt = Date.now();
  const { rows } = await db.query('select extract(epoch from clock_timestamp())::float8 * 1000 as now');
  return minClockOffset(rows[0].now, sentAt, Date.now());
}

/** The clock offsets from Postgres of the workers that the `health` view counts as running. */
export async function workerClocks(db: Queryable): Promise<{ host: string; clock_ahead_ms: number }[]> {
  const { rows } = await db.query(
    `select host, clock_ahead_ms from countersign.workers
     where clock_ahead_ms is not null and seen_at between now() - interval '20 seconds' and clock_timestamp() order by host`,
  );
  return rows;
}

/** The criterion types that each running worker knows. */
export async function workerTypes(db: Queryable): Promise<{ host: string; types: string[] }[]> {
  const { rows } = await db.query(
    `select host, criterion_types as types from countersign.workers where seen_at > now() - interval '20 seconds' order by host`,
  );
  return rows;
}

export async function workerSandboxes(db: Queryable): Promise<({ host: string } & SandboxState)[]> {
  const { rows } = await db.query(
    `select distinct host, sandbox_is_off as is_off, sandbox_fault as fault from countersign.workers
     where seen_at > now() - interval '20 seconds' order by host`,
  );
  return rows;
}

/** The types of criterion that unfinished tasks and routines have. */
export async function typesInUse(db: Queryable): Promise<string[]> {
  const { rows } = await db.query<{ type: string }>(
    `select distinct criterion ->> 'type' as type from (
       select criteria from countersign.tasks t where ${UNFINISHED}
       union all select job -> 'criteria' from countersign.routines where deleted_at is null
     ) lists, jsonb_array_elements(criteria) criterion`,
  );
  return rows.map(({ type }) => type);
}

export async function hasSeenWorker(db: Queryable): Promise<boolean> {
  const { rows } = await db.query(
    `select from countersign.workers where seen_at > now() - $1 * interval '1 millisecond'`,
    [WORKER_SILENCE_MS],
  );
  return rows.length > 0;
}

/** Also deletes the stale rows of workers that were killed. */
export async function deleteWorker(db: Queryable, id: string): Promise<void> {
  await db.query(`delete from countersign.workers where id = $1 or seen_at < now() - interval '1 hour'`, [id]);
}

export type LateReview = Pick<Task, 'criteria' | 'commit' | 'review'> & { late_ms: number };

/** Returns process ids. Postgres shows the age of a transaction only to its own role, which all of Countersign shares. */
export async function sessionsHoldingDependencies(db: Queryable, forMs: number): Promise<string[]> {
  const { rows } = await db.query<{ pid: string }>(
    `select pid::text from pg_locks join pg_stat_activity using (pid)
     where database = datid and datname = current_database() and relation = 'countersign.dependency_lock'::regclass
       and mode = 'ExclusiveLock' and granted and xact_start < now() - $1 * interval '1 ms'`,
    [forMs],
  );
  return rows.map(({ pid }) => pid);
}

/** The reviews whose checks have been due for over `ms`, oldest first. */
export async function lateReviews(db: Queryable, ms: number, limit: number): Promise<LateReview[]> {
  const { rows } = await db.query<LateReview>(
    `select criteria, commit, review, late_ms
     from countersign.tasks, lateral (select extract(epoch from now() - (review ->> 'due_at')::timestamptz)::float8 * 1000) late (late_ms)
     where state = 'pending_review' and late_ms > $1 order by late_ms desc limit $2`,
    [ms, limit],
  );
  return rows;
}
