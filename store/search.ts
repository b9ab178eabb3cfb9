import type { EscalationView, Feedback, SearchMatch } from '../core/contract/responses.ts';
import type { Timestamp } from '../core/time.ts';
import { lastFixOf } from './corrections.ts';
import { type Database, FIND_PGVECTOR, type Queryable, transaction } from './database.ts';

const EXCERPT_LENGTH = 300;
/** A lower similarity is just noise. */
const MIN_SIMILARITY = 0.05;

export type Neighbour = Pick<SearchMatch, 'task_id' | 'attempt' | 'similarity'>;

export interface Embedded {
  model: string;
  vector: number[];
}

export interface SearchOptions {
  limit: number;
  onlyFailures: boolean;
  /** Match only submissions made before `at`, and outside the correction chain of `root_id`. */
  before?: { at: Timestamp; root_id: string };
}

/** SQL for the last verification of the submission `s` that has a verdict. */
export const LAST_VERDICT = `select * from countersign.verifications v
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
