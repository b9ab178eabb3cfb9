// The table of jobs. runtime/jobs.ts runs them, and operations/jobs.ts lists the kinds.
import type { Timestamp } from '../core/time.ts';
import { prepared, type Queryable } from './database.ts';
import type { JobPayloads } from './job-payloads.ts';

export interface Job<Payload = unknown> {
  id: string;
  payload: Payload;
  created_at: Timestamp;
  /** Counts the present attempt. */
  attempts: number;
}

interface NewJob<Kind extends keyof JobPayloads> {
  kind: Kind;
  payload: JobPayloads[Kind];
  /** Nothing is queued while a job of this kind has the same key. */
  key?: string;
  /** The jobs of one queue run one after another. */
  queue?: string;
  delayMs?: number;
}

/** Which jobs to take. */
export interface JobSelection {
  kind: string;
  /** A SQL condition on the row `job`. A job waits until it holds. */
  readyWhen?: string;
  /** For a kind whose new jobs must not wait behind a backlog. Jobs that have failed then go last. */
  newestFirst?: boolean;
}

export const LEASE_MS = 5000;

const LEASE_END = `now() + interval '${LEASE_MS} ms'`;
const IS_DUE = 'run_at <= now() and (leased_until is null or leased_until <= now())';

/** Call it in the transaction of the job's cause, so that both commit or neither does. */
export async function queueJob<Kind extends keyof JobPayloads>(
  tx: Queryable,
  { kind, payload, key, queue, delayMs = 0 }: NewJob<Kind>,
): Promise<void> {
  await tx.query(
    prepared(
      `insert into countersign.jobs (kind, payload, key, queue, run_at)
       values ($1, $2, $3, $4, now() + $5 * interval '1 ms') on conflict (kind, key) do nothing`,
      [kind, payload, key, queue, delayMs],
    ),
  );
}

/** Those of `kinds` that have a due job. It is the only query of an idle loop. */
export async function dueKinds(db: Queryable, kinds: string[]): Promise<string[]> {
  const { rows } = await db.query<{ kind: string }>(
    prepared(
      `select given.kind from unnest($1::text[]) given (kind),
         lateral (select from countersign.jobs where kind = given.kind and ${IS_DUE} order by run_at limit 1) due`,
      [kinds],
    ),
  );
  return rows.map(({ kind }) => kind);
}

/**
 * Leases due jobs. A job waits for the earlier jobs of its queue, but only for those of `kindsRunHere`: a webhook event
 * that is no longer subscribed to must not block its task's other events.
 */
export async function takeJobs<Payload>(
  db: Queryable,
  { kind, readyWhen = 'true', newestFirst }: JobSelection,
  limit: number,
  kindsRunHere = [kind],
): Promise<Job<Payload>[]> {
  const { rows } = await db.query<Job<Payload>>(
    prepared(
      `with due as materialized (
         select id from countersign.jobs job
         where kind = $1 and ${IS_DUE} and (${readyWhen}) and (queue is null or not exists (
           select from countersign.jobs earlier where earlier.queue = job.queue and earlier.id < job.id and earlier.kind = any ($3)))
         order by ${newestFirst ? 'last_error is not null, id desc' : 'run_at, id'} limit $2 for update skip locked),
       taken as (
         update countersign.jobs set attempts = attempts + 1, leased_until = ${LEASE_END} where id = any (array(table due))
         returning id, payload, created_at, attempts)
       select * from taken order by id`,
      [kind, limit, kindsRunHere],
    ),
  );
  return rows;
}

/** Skips a locked job, which is about to be finished. */
export async function renewLeases(db: Queryable, jobs: Job[]): Promise<void> {
  await db.query(
    `update countersign.jobs set leased_until = ${LEASE_END} where id in (
       select id from countersign.jobs where id = any ($1) and leased_until is not null for update skip locked)`,
    [idsOf(jobs)],
  );
}

/** Ends the leases, and has each job run again after its delay. Without an error, a job's last error stays. */
export async function postponeJobs(db: Queryable, jobs: Job[], delaysMs: number[], error?: string): Promise<void> {
  // The rest of a queue is postponed too, so that each poll of a long outage does not have to skip over it.
  await db.query(
    `with postponed as (
       update countersign.jobs job
       set leased_until = null, run_at = now() + delay_ms * interval '1 ms', last_error = coalesce($3, last_error)
       from unnest($1::bigint[], $2::float8[]) given (id, delay_ms) where job.id = given.id returning job.id, queue, run_at)
     update countersign.jobs later set run_at = postponed.run_at from postponed
     where later.queue = postponed.queue and later.id > postponed.id`,
    [idsOf(jobs), delaysMs, error],
  );
}

/** Deletes the jobs, and returns how many were still there. */
export async function finishJobs(db: Queryable, jobs: Pick<Job, 'id'>[]): Promise<number> {
  return (await db.query('delete from countersign.jobs where id = any ($1)', [idsOf(jobs)])).rowCount ?? 0;
}

export async function finishJobByKey(db: Queryable, kind: keyof JobPayloads, key: string): Promise<void> {
  await db.query(prepared('delete from countersign.jobs where kind = $1 and key = $2', [kind, key]));
}

/** Adds to a job's payload, so that its next attempt knows how far this one got. */
export async function saveProgress<Payload>(
  db: Queryable,
  { id }: Job<Payload>,
  progress: Partial<Payload>,
): Promise<void> {
  await db.query('update countersign.jobs set payload = payload || $2 where id = $1', [id, progress]);
}

/** How many jobs of these kinds have failed, with the error of the job that runs again last. */
export async function findFailedJobs(
  db: Queryable,
  kinds: string[],
): Promise<{ count: number; cause: string } | undefined> {
  const { rows } = await db.query<{ count: number; cause: string }>(
    `select count(*) over ()::int, last_error as cause from countersign.jobs
     where kind = any ($1) and last_error is not null order by run_at desc limit 1`,
    [kinds],
  );
  return rows[0];
}

export function idsOf(jobs: Pick<Job, 'id'>[]): string[] {
  return jobs.map(({ id }) => id);
}
