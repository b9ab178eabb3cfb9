import type { Queryable } from './database.ts';

/** Renews the run's row if it `isAwaited`. Returns for how many milliseconds no server has renewed it. */
export async function reportOnRun(db: Queryable, workflowId: string, isAwaited: boolean): Promise<number> {
  const { rows } = await db.query<{ ms: number }>(
    `insert into countersign.awaited_runs as run (workflow_id) values ($1)
     on conflict (workflow_id) do update set awaited_at = case when $2 then now() else run.awaited_at end
     returning extract(epoch from now() - awaited_at)::float8 * 1000 as ms`,
    [workflowId, isAwaited],
  );
  return rows[0]?.ms ?? 0;
}

export async function forgetRun(db: Queryable, workflowId: string): Promise<void> {
  await db.query('delete from countersign.awaited_runs where workflow_id = $1', [workflowId]);
}

export async function runsNotAwaitedFor(db: Queryable, ms: number): Promise<string[]> {
  const { rows } = await db.query<{ workflow_id: string }>(
    `select workflow_id from countersign.awaited_runs where awaited_at < now() - $1 * interval '1 ms'`,
    [ms],
  );
  return rows.map((row) => row.workflow_id);
}
