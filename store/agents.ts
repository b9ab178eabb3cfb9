import type { Verdict } from '../core/contract/enums.ts';
import type { Feedback, TwoWayPage } from '../core/contract/responses.ts';
import { SWEEP_AGENT } from '../core/names.ts';
import type { Timestamp } from '../core/time.ts';
import { type Queryable, readCursor, toTwoWayPage } from './database.ts';
import { FAILED_CHECKS } from './search.ts';

/** A "done" that was not true. */
export interface FalseClaim {
  task_id: string;
  title: string;
  attempt: number;
  at: Timestamp;
  outcome: Exclude<Verdict, 'PASS'> | 'turned_back';
  feedback: Feedback[];
}

/** SQL for a column's distinct values, with one index lookup for each, since a few agents have very many rows. */
const distinct = (column: string, rows: string): string => `(
  with recursive found (name) as (
    select min(${column}) from ${rows}
    union all
    select (select min(${column}) from ${rows} and ${column} > found.name) from found where name is not null)
  select name from found where name is not null)`;

/** The agents that have a token, or have claimed or submitted a task. An agent in SQL has no token. */
export async function listAgentNames(db: Queryable): Promise<string[]> {
  const { rows } = await db.query<{ name: string }>(
    `select name from countersign.tokens where role = 'agent' and revoked_at is null
     union ${distinct('actor', `countersign.events where type = 'claimed'`)}
     union ${distinct('agent', 'countersign.submissions where true')}
     except select $1 order by name`,
    [SWEEP_AGENT],
  );
  return rows.map(({ name }) => name);
}

/** The rows that the audit counts as the false claims of the agent `$1`. */
const FALSE_CLAIMS = `(
  select v.task_id, v.attempt, v.at, v.verdict as outcome, v.id
  from countersign.submissions s, lateral (
    select * from countersign.verifications v
    where (v.task_id, v.attempt) = (s.task_id, s.attempt) and countersign.is_earned(v) order by id limit 1) v
  where s.agent = $1 and v.verdict <> 'PASS'
  union all
  select task_id, (data ->> 'attempt')::int, at, type, id from countersign.events where type = 'turned_back' and actor = $1
) claims join countersign.tasks t on t.id = claims.task_id and not t.hidden`;

export async function countFalseClaims(db: Queryable, agent: string): Promise<number> {
  return (await db.query(`select count(*)::int from ${FALSE_CLAIMS}`, [agent])).rows[0].count;
}

/** Newest first. Positions count from the oldest, so new failures do not move the pages. */
export async function listFalseClaims(
  db: Queryable,
  agent: string,
  cursor: string | undefined,
  limit: number,
): Promise<TwoWayPage<FalseClaim>> {
  const { from, beyond, direction } = readCursor(cursor);
  const { rows } = await db.query<FalseClaim & { position: string }>(
    `select position, task_id, title, attempt, at, outcome, case outcome
       when 'turned_back' then (select (data -> 'failed')::json from countersign.events where id = page.id)
       else (select ${FAILED_CHECKS} from countersign.verifications v where id = page.id) end as feedback
     from (
       select * from (select claims.*, t.title, row_number() over (order by at, claims.id) as position from ${FALSE_CLAIMS}) numbered
       where $2::bigint is null or position ${beyond} $2 order by position ${direction} limit $3) page
     order by position ${direction}`,
    [agent, from, limit + 1],
  );
  return toTwoWayPage(rows, limit, cursor);
}

/** For each of these tasks that has been submitted, the agent of its latest attempt. */
export async function findSubmitters(db: Queryable, ids: string[]): Promise<Map<string, string>> {
  const { rows } = await db.query<{ id: string; agent: string }>(
    `select t.id, s.agent from countersign.tasks t
     join countersign.submissions s on (s.task_id, s.attempt) = (t.id, t.attempts) where t.id = any ($1)`,
    [ids],
  );
  return new Map(rows.map(({ id, agent }) => [id, agent]));
}

/** A block releases the claim, so only the event has the agent's name. */
export async function findBlocker(db: Queryable, taskId: string): Promise<string | undefined> {
  const { rows } = await db.query<{ actor: string }>(
    `select actor from countersign.events where task_id = $1 and type = 'blocked' order by id desc limit 1`,
    [taskId],
  );
  return rows[0]?.actor;
}
