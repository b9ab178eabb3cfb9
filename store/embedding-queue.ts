import type { Audit } from '../core/contract/audit.ts';
import type { Feedback } from '../core/contract/responses.ts';
import { type Database, FIND_PGVECTOR, prepared, type Queryable, transaction } from './database.ts';
import { FAILED_CHECKS, LAST_VERDICT } from './search.ts';

export interface QueuedSubmission {
  task_id: string;
  attempt: number;
  title: string;
  description: string | null;
  result: string;
  feedback: Feedback[];
}

/** `$1` is the model's name. If its number of dimensions has changed, the newest row is the current model. */
const CURRENT_MODEL = '(select max(id) from countersign.embedding_models where name = $1)';

/**
 * Takes submissions whose checks have ended, so that the failed checks are embedded too. The rows stay queued but are
 * hidden from other workers for a minute, which is also the retry delay after a failure.
 */
export async function takeQueued(db: Queryable, limit: number): Promise<QueuedSubmission[]> {
  const { rows } = await db.query<QueuedSubmission>(
    prepared(
      `with taken as (
       update countersign.embedding_queue set due_at = now() + interval '1 minute'
       where (task_id, attempt) in (
         select task_id, attempt from countersign.embedding_queue q
         where due_at <= now()
           and (select attempts > attempt or review ->> 'due_at' is null from countersign.tasks where id = q.task_id)
         order by due_at limit $1 for update skip locked)
       returning task_id, attempt)
     select s.task_id, s.attempt, left(title, 300) as title, left(description, 500) as description,
       left(result, 2000) as result, ${FAILED_CHECKS} as feedback
     from taken join countersign.submissions s using (task_id, attempt) join countersign.tasks t on t.id = s.task_id
     left join lateral (${LAST_VERDICT}) v on true`,
      [limit],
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
       dequeued as (delete from countersign.embedding_queue where (task_id, attempt) in (select task_id, attempt from given)),
       missed as (update countersign.embedding_models set accounted_for = false where id <> $1 and accounted_for)
     insert into countersign.embeddings select $1, given.* from given join countersign.submissions s using (task_id, attempt)
     where not s.redacted for share of s on conflict do nothing`,
    [
      id,
      submissions.map(({ task_id }) => task_id),
      submissions.map(({ attempt }) => attempt),
      vectors.map((vector) => JSON.stringify(vector)),
    ],
  );
}

/** Queues, as due now, every submission that this model has not embedded: after an upgrade, model change or outage. */
export async function queueMissing(db: Queryable, model: string): Promise<void> {
  await db.query(
    `with marked as (update countersign.embedding_models set accounted_for = true where id = ${CURRENT_MODEL})
     insert into countersign.embedding_queue (task_id, attempt)
     select task_id, attempt from countersign.submissions s join countersign.tasks t on t.id = s.task_id
     where (select accounted_for from countersign.embedding_models where id = ${CURRENT_MODEL}) is not true
       and not hidden and not s.redacted
       and not exists (
         select from countersign.embeddings e
         where (e.model_id, e.task_id, e.attempt) = (${CURRENT_MODEL}, s.task_id, s.attempt))
     on conflict do nothing`,
    [model],
  );
  await db.query('update countersign.embedding_queue set due_at = now() where due_at > now()');
}

export async function countEmbeddings(db: Queryable, model: string): Promise<Audit['memory']> {
  const { rows } = await db.query(
    `select $1 as model, submissions,
       case when (select accounted_for from countersign.embedding_models where id = ${CURRENT_MODEL})
         then (select count(*) from countersign.embedding_queue)
         else submissions - (select count(*) from countersign.embeddings where model_id = ${CURRENT_MODEL})
           - (select count(*) from countersign.submissions where redacted)
       end::integer as missing
     from (select coalesce(sum(value), 0) as submissions from countersign.counters where name = 'submissions') made`,
    [model],
  );
  return rows[0];
}
