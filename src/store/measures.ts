import type { Count } from '../core/measures.ts';
import type { Verdict } from '../core/verdict.ts';
import type { Queryable } from './database.ts';

const SHARDS = 8;

/** In one order, and as a transaction's last write, so that two can never wait for each other. */
export async function addCounts(tx: Queryable, counts: Count[]): Promise<void> {
  await tx.query(
    `insert into countersign.counters as counter
     select name, labels, $2, sum(value) from jsonb_to_recordset($1) given (name text, labels text[], value float8)
     group by 1, 2 order by 1, 2
     on conflict (name, labels, shard) do update set value = counter.value + excluded.value`,
    [JSON.stringify(counts), Math.floor(Math.random() * SHARDS)],
  );
}

export interface Measure {
  name: Count['name'] | 'tasks' | 'escalations' | 'sweep_age' | 'healthy';
  labels: string[];
  value: number;
}

export async function readMeasures(db: Queryable): Promise<Measure[]> {
  const { rows } = await db.query<Measure>(
    `select name, labels, sum(value) as value from countersign.counters group by 1, 2
     union all select 'tasks', array[state], count(*) from countersign.tasks where not hidden group by state
     union all select 'escalations', array[reason], count(*) from countersign.escalations where closed_at is null group by reason
     union all select 'healthy', array[name], ok::integer from countersign.health
     union all (select 'sweep_age', '{}', extract(epoch from now() - finished_at)::float8 from countersign.sweeps
                where finished_at is not null order by finished_at desc limit 1)`,
  );
  return rows;
}

export type DailyVerdicts = Record<Verdict, number> & { day: string };

/** By UTC day, oldest first, with the days on which there was none. */
export async function verdictsByDay(db: Queryable, days: number): Promise<DailyVerdicts[]> {
  const { rows } = await db.query<DailyVerdicts>(
    `with recent as (
       select (created_at at time zone 'UTC')::date as day, verdict, count(*)::integer from countersign.agent_task_verifications
       where created_at > now() - make_interval(days => $1) and verdict is not null and not imported group by 1, 2)
     select day::text,
       coalesce(sum(count) filter (where verdict = 'PASS'), 0)::integer as "PASS",
       coalesce(sum(count) filter (where verdict = 'PARTIAL'), 0)::integer as "PARTIAL",
       coalesce(sum(count) filter (where verdict = 'FAIL'), 0)::integer as "FAIL"
     from (select (now() at time zone 'UTC')::date - ago as day from generate_series(0, $1 - 1) ago) calendar
     left join recent using (day) group by day order by day`,
    [days],
  );
  return rows;
}
