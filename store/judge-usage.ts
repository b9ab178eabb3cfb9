import type { Queryable } from './database.ts';

/**
 * Reserves tokens before use, so that concurrent workers cannot all pass the cap check. Returns the day, or undefined
 * if the cap is reached.
 */
export async function reserveTokens(db: Queryable, tokens: number, cap: number): Promise<string | undefined> {
  const { rows } = await db.query<{ day: string }>(
    `insert into countersign.judge_usage as usage (day, tokens)
     select (now() at time zone 'UTC')::date, $1 where $2::bigint > 0
     on conflict (day) do update set tokens = usage.tokens + $1 where usage.tokens < $2
     returning day::text`,
    [tokens, cap],
  );
  return rows[0]?.day;
}

export async function settleTokens(db: Queryable, day: string, correction: number): Promise<void> {
  await db.query('update countersign.judge_usage set tokens = tokens + $2 where day = $1', [day, correction]);
}
