// Submissions as vectors: embedding them, and finding the nearest.

import type { Audit } from '../core/contract/audit.ts';
import type { EscalationView, Feedback, SearchMatch } from '../core/contract/responses.ts';
import type { Timestamp } from '../core/time.ts';
import { lastFixOf } from './corrections.ts';
import { type Database, FIND_PGVECTOR, prepared, type Queryable, transaction } from './database.ts';
import { idsOf, type Job } from './jobs.ts';

const EXCERPT_LENGTH = 300;
/** A lower similarity is just noise. */
const MIN_SIMILARITY = 0.05;

export type Neighbour = Pick<SearchMatch, 'task_id' | 'attempt' | 'similarity'>;

interface Embedded {
  model: string;
  vector: number[];
}

interface SearchOptions {
  limit: number;
  onlyFailures: boolean;
  /** Match only submissions made before `at`, and outside the correction chain of `root_id`. */
  before?: { at: Timestamp; root_id: string };
}

/** SQL for the last verification of the submission `s` that has a verdict. */
const LAST_VERDICT = `select * from countersign.verifications v
  where (v.task_id, v.attempt) = (s.task_id, s.attempt) and verdict is not null order by id desc limit 1`;

/** SQL for the checks that failed in `v`, as feedback. */
export const FAILED_CHECKS = `(
  select coalesce(json_agg(json_build_object('name', c -> 'name', 'expected', c -> 'expected', 'observed', c -> 'observed')), '[]')
  from jsonb_path_query(v.checks, '$[*] ? (@.status == "fail")') c)`;

export interface UncomparedEscalation {
  id: string;
  root_id: string;
  at: Timestamp;
  reason: EscalationView['reason'];
  title: string;
  feedback: Feedback[];
  text: string;
}

/** SQL that turns a JSON list of `Neighbour`s into `SearchMatch`es, each with the current outcome of its task. */
export function matchesOf(matches: string): string {
  return `(
    select coalesce(json_agg(json_build_object(
      'task_id', s.task_id, 'attempt', s.attempt, 'title', t.title, 'agent', s.agent, 'similarity', n.similarity,
      'at', to_char(s.at at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"'),
      'verdict', v.verdict, 'heuristic', v.heuristic is true, 'result', left(s.result, ${EXCERPT_LENGTH}), 'feedback', ${FAILED_CHECKS},
      'ended', json_build_object(
        'task_id', last.id, 'state', last.state, 'heuristic', last.verification @> '{"heuristic": true}' is true,
        'attempts', last.attempts, 'decided_by', last.verification -> 'decided_by',
        'account', left(coalesce(last.verification ->> 'reason', last.stop_reason, (
          select result from countersign.submissions where (task_id, attempt) = (last.id, last.attempts))), ${EXCERPT_LENGTH}))
    ) order by n.similarity desc), '[]')
    from jsonb_to_recordset(${matches}) n (task_id text, attempt integer, similarity float8)
    join countersign.submissions s using (task_id, attempt)
    join countersign.tasks t on t.id = s.task_id
    left join lateral (${LAST_VERDICT}) v on true
    cross join lateral (${lastFixOf('t.id')}) last)`;
}

export async function describeMatches(db: Queryable, matches: Neighbour[]): Promise<SearchMatch[]> {
  return (await db.query(`select ${matchesOf('$1')} as items`, [JSON.stringify(matches)])).rows[0].items;
}

/** The nearest submissions, searched only among vectors from the same model. */
export function findNearest(db: Database, { model, vector }: Embedded, options: SearchOptions): Promise<Neighbour[]> {
  const { limit, onlyFailures, before } = options;
  return transaction(db, async (tx) => {
    const { rows: models } = await tx.query<{ id: number }>(
      'select id from countersign.embedding_models where (name, dimensions) = ($1, $2)',
      [model, vector.length],
    );
    if (!models[0]) return [];
    // Without an iterative scan the index returns only its first 40 rows, and the filters apply to those alone.
    await tx.query(`set local hnsw.iterative_scan = strict_order; ${FIND_PGVECTOR}`);
    const { rows } = await tx.query<Neighbour>(nearestQuery(models[0].id, vector.length), [
      JSON.stringify(vector),
      limit,
      onlyFailures,
      before?.at,
      before?.root_id,
    ]);
    return rows.filter(({ similarity }) => similarity >= MIN_SIMILARITY);
  });
}

/** The model id and dimensions are inlined, because Postgres uses the partial index only if they are literals. */
export function nearestQuery(modelId: number, dimensions: number): string {
  const distance = `embedding::halfvec(${dimensions}) <=> $1`;
  return `select task_id, attempt, round((1 - (${distance}))::numeric, 3)::float8 as similarity
    from countersign.embeddings s
    where model_id = ${modelId}
      and (not $3 or (select verdict from (${LAST_VERDICT}) last) in ('PARTIAL', 'FAIL'))
      and ($4::timestamptz is null or (
        select given.at < $4 and t.root_id <> $5 from countersign.submissions given join countersign.tasks t on t.id = task_id
        where (task_id, attempt) = (s.task_id, s.attempt)))
    order by ${distance} limit $2`;
}

export async function uncomparedEscalations(db: Queryable, limit: number): Promise<UncomparedEscalation[]> {
  const { rows } = await db.query<UncomparedEscalation>(
    `select e.id, root_id, opened_at as at, reason, title, feedback,
       concat_ws(E'\\n', left(title, 300), left(description, 500), detail) as text
     from countersign.escalations e join countersign.tasks t on t.id = e.task_id
     where resembles is null and closed_at is null and task_id is not null order by e.id limit $1`,
    [limit],
  );
  return rows;
}

export async function saveSimilarFailures(db: Queryable, escalationId: string, matches: Neighbour[]): Promise<void> {
  await db.query('update countersign.escalations set resembles = $2 where id = $1', [
    escalationId,
    JSON.stringify(matches),
  ]);
}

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
