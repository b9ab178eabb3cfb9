import type { Audit } from '../core/contract/audit.ts';
import type { Feedback } from '../core/contract/responses.ts';
import { type Database, FIND_PGVECTOR, prepared, type Queryable, transaction } from './database.ts';
import { idsOf, type Job } from './jobs.ts';
import { FAILED_CHECKS, LAST_VERDICT } from './search.ts';

/** The payload of an `embed` job. */
export interface EmbeddingJob {
  task_id: string;
  attempt: number;
}

export interface QueuedSubmission extends EmbeddingJob {
  job_id: string;
  title: string;
  description: string | null;
  result: string;
  feedback: Feedback[];
}

/** `$1` is the model's name. If its number of dimensions has changed, the newest row is the current model. */
const CURRENT_MODEL = '(select max(id) from countersign.embedding_models where name = $1)';

/** A job waits for its submission's checks, so that the failed checks are embedded too. */
export const CHECKS_HAVE_ENDED = `
  select attempts > (job.payload ->> 'attempt')::integer or review ->> 'due_at' is null
  from countersign.tasks where id = job.payload ->> 'task_id'`;

export async function readSubmissions(db: Queryable, jobs: Job<EmbeddingJob>[]): Promise<QueuedSubmission[]> {
  const { rows } = await db.query<QueuedSubmission>(
    prepared(
      `select job.id as job_id, s.task_id, s.attempt, left(title, 300) as title, left(description, 500) as description,
         left(result, 2000) as result, ${FAILED_CHECKS} as feedback
       from countersign.jobs job
       join countersign.submissions s on s.task_id = payload ->> 'task_id' and s.attempt = (payload ->> 'attempt')::integer
       join countersign.tasks t on t.id = s.task_id
       left join lateral (${LAST_VERDICT}) v on true
       where job.id = any ($1)`,
      [idsOf(jobs)],
    ),
  );
  return rows;
}

export async function saveEmbeddings(
  db: Database,
  model: string,
  submissions: QueuedSubmission[],
  vectors: number[][],
): Promise<void> {
  // One transaction per statement, so that the lock taken to create a new model's index is released at once.
  const query = (text: string, values: unknown[]) => transaction(db, (tx) => tx.query(text, values), FIND_PGVECTOR);
  const [{ id }] = (await query('select countersign.embedding_model_id($1, $2) as id', [model, vectors[0]?.length]))
    .rows as [{ id: number }];
  await query(
    `with given as (select * from unnest($2::text[], $3::integer[], $4::halfvec[]) given (task_id, attempt, embedding)),
       finished as (delete from countersign.jobs where id = any ($5)),
       missed as (update countersign.embedding_models set accounted_for = false where id <> $1 and accounted_for)
     insert into countersign.embeddings select $1, given.* from given join countersign.submissions s using (task_id, attempt)
     where not s.redacted for share of s on conflict do nothing`,
    [
      id,
      submissions.map(({ task_id }) => task_id),
      submissions.map(({ attempt }) => attempt),
      vectors.map((vector) => JSON.stringify(vector)),
      submissions.map(({ job_id }) => job_id),
    ],
  );
}

/** Queues, as due now, every submission that this model has not embedded: after an upgrade, model change or outage. */
export async function queueMissing(db: Queryable, model: string): Promise<void> {
  await db.query(
    `with marked as (update countersign.embedding_models set accounted_for = true where id = ${CURRENT_MODEL})
     insert into countersign.jobs (kind, key, payload)
     select 'embed', task_id || ' ' || attempt, jsonb_build_object('task_id', task_id, 'attempt', attempt)
     from countersign.submissions s join countersign.tasks t on t.id = s.task_id
     where (select accounted_for from countersign.embedding_models where id = ${CURRENT_MODEL}) is not true
       and not hidden and not s.redacted
       and not exists (
         select from countersign.embeddings e
         where (e.model_id, e.task_id, e.attempt) = (${CURRENT_MODEL}, s.task_id, s.attempt))
     on conflict do nothing`,
    [model],
  );
  await db.query(
    `update countersign.jobs set run_at = now(), leased_until = null where kind = 'embed' and (run_at > now() or leased_until is not null)`,
  );
}

export async function countEmbeddings(db: Queryable, model: string): Promise<Audit['memory']> {
  const { rows } = await db.query(
    `select $1 as model, submissions,
       case when (select accounted_for from countersign.embedding_models where id = ${CURRENT_MODEL})
         then (select count(*) from countersign.jobs where kind = 'embed')
         else submissions - (select count(*) from countersign.embeddings where model_id = ${CURRENT_MODEL})
           - (select count(*) from countersign.submissions where redacted)
       end::integer as missing
     from (select coalesce(sum(value), 0) as submissions from countersign.counters where name = 'submissions') made`,
    [model],
  );
  return rows[0];
}
