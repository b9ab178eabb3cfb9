import type { Verdict } from '../core/contract/enums.ts';
import type { Verification } from '../core/contract/responses.ts';
import { decidingQuestions } from '../core/task/questions.ts';
import { prepared, type Queryable } from './database.ts';

/** SQL condition for unfinished tasks, which the counters do not include yet. */
export const UNFINISHED = `t.state in ('pending', 'in_progress', 'done', 'pending_review', 'correcting') and not t.hidden`;

export interface Metric {
  name: Count['name'] | 'tasks' | 'escalations' | 'sweep_age' | 'healthy';
  labels: string[];
  value: number;
}

export type DailyVerdicts = Record<Verdict, number> & { day: string };

/** Upper bounds, in seconds. */
export const CHECK_TIME_BUCKETS = [0.01, 0.1, 1, 10, 60, 600, Number.POSITIVE_INFINITY];

interface Count {
  name: 'verdicts' | 'checks' | 'questions' | 'checks_within' | 'check_seconds' | 'judge_tokens';
  labels: string[];
  value: number;
}

export async function addCounts(tx: Queryable, counts: Count[]): Promise<void> {
  await tx.query(
    prepared(
      `insert into countersign.counters
     select name, labels, sum(value) from jsonb_populate_recordset(null::countersign.counters, $1) group by 1, 2`,
      [JSON.stringify(counts)],
    ),
  );
}

export async function compactCounters(db: Queryable): Promise<void> {
  await db.query(
    `with parts as (
       delete from countersign.counters
       where (name, labels) in (select name, labels from countersign.counters group by 1, 2 having count(*) > 1) returning *)
     insert into countersign.counters select name, labels, sum(value) from parts group by 1, 2`,
  );
}

export async function readMetrics(db: Queryable): Promise<Metric[]> {
  const { rows } = await db.query<Metric>(
    `select replace(name, 'finished', 'tasks') as name, labels, sum(value) as value from countersign.counters
       where name not in ('earned', 'answered', 'claims', 'first_tries') group by 1, 2
     union all select 'tasks', array[state], count(*) from countersign.tasks t where ${UNFINISHED} group by state
     union all select 'escalations', array[reason], count(*) from countersign.escalations where closed_at is null group by reason
     union all select 'healthy', array[name], ok::integer from countersign.health
     union all (select 'sweep_age', '{}', extract(epoch from now() - finished_at)::float8 from countersign.sweeps
                where finished_at is not null order by finished_at desc limit 1)`,
  );
  return rows;
}

/** Verdict counts per UTC day, oldest first, including days with no verdicts. */
export async function verdictsByDay(db: Queryable, days: number): Promise<DailyVerdicts[]> {
  const { rows } = await db.query<DailyVerdicts>(
    `select day,
       coalesce(sum(value) filter (where labels[1] = 'PASS'), 0) as "PASS",
       coalesce(sum(value) filter (where labels[1] = 'PARTIAL'), 0) as "PARTIAL",
       coalesce(sum(value) filter (where labels[1] = 'FAIL'), 0) as "FAIL"
     from (select to_char((now() at time zone 'UTC')::date - ago, 'YYYY-MM-DD') as day from generate_series(0, $1 - 1) ago) calendar
     left join countersign.counters on name = 'earned' and labels[2] = day
     group by day order by day`,
    [days],
  );
  return rows;
}

/** What one verification adds to the counters. The checks in an operator's decision were already counted. */
export function countsOf({ verdict, checks, decided_by, heuristic }: Verification): Count[] {
  const by = decided_by !== null ? 'operator' : heuristic ? 'heuristic' : 'checks';
  const counts: Count[] = verdict ? [{ name: 'verdicts', labels: [verdict, by], value: 1 }] : [];
  for (const { type } of decidingQuestions(checks)) counts.push({ name: 'questions', labels: [type], value: 1 });
  for (const { type, status, duration_ms, judge } of decided_by === null ? checks : []) {
    counts.push({ name: 'checks', labels: [type, status], value: 1 });
    if (judge) counts.push({ name: 'judge_tokens', labels: [], value: judge.input_tokens + judge.output_tokens });
    if (duration_ms === undefined) continue;
    const bucket = CHECK_TIME_BUCKETS.find((bound) => duration_ms / 1000 <= bound);
    counts.push({ name: 'checks_within', labels: [type, String(bucket)], value: 1 });
    counts.push({ name: 'check_seconds', labels: [type], value: duration_ms / 1000 });
  }
  return counts;
}
