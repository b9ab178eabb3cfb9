// The baselines that a check may still read.
import type { Queryable } from './database.ts';

export interface OpenSnapshot {
  source: string | null;
  digest: string;
}

/** Includes a final task that has an open escalation, since an operator's `retry` goes on from its baseline. */
export async function listOpenSnapshots(db: Queryable, type: string): Promise<OpenSnapshot[]> {
  const { rows } = await db.query<OpenSnapshot>(
    `select distinct criterion ->> 'source' as source, digest
     from (
       select id from countersign.tasks where state in ('pending', 'correcting', 'in_progress', 'pending_review')
       union select task_id from countersign.escalations where closed_at is null) open
     join countersign.tasks using (id),
       jsonb_array_elements(criteria) with ordinality listed (criterion, number),
       lateral (select baseline -> 'snapshots' ->> (number::int - 1) as digest) stored
     where criterion ->> 'type' = $1 and digest is not null`,
    [type],
  );
  return rows;
}

/** Tells apart two ledgers that read one source. A restore keeps it. */
export async function findLedgerId(db: Queryable): Promise<string> {
  const { rows } = await db.query('select extract(epoch from min(run_on))::text as id from countersign.migrations');
  return rows[0].id;
}
