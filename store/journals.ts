// What the ledger has to tell about the sources' journals: who held a claim when, and which baselines are still needed.
import type { ClaimPeriod } from '../core/task/changes.ts';
import type { Queryable } from './database.ts';

const ENDS_A_CLAIM = `
  e.type in ('lease_ended', 'blocked', 'reassigned')
  or e.to_state in ('verified', 'rejected', 'failed', 'cancelled')
  or e.type = 'escalated' and e.data ->> 'reason' in ('attempts_exhausted', 'redo_manual')`;

/**
 * When the tasks that these labels name were claimed, other than `rootId` and its correction tasks. `now` is the
 * ledger's clock. The id of `rootId`'s own routine names another task only once a later run has been claimed.
 */
export async function readClaimPeriods(
  db: Queryable,
  rootId: string,
  labels: string[],
): Promise<{ periods: ClaimPeriod[]; now: number }> {
  const { rows } = await db.query(
    `with own as (select routine_id, occurrence, created_at from countersign.tasks where id = $1),
       named as (
         select label, id, root_id, state, updated_at from unnest($2::text[]) label join countersign.tasks on id = label
         union select label, id, root_id, state, updated_at from unnest($2::text[]) label join countersign.tasks on root_id = label
         union select label, id, root_id, state, updated_at
           from unnest($2::text[]) label join countersign.tasks t on t.routine_id = label, own
           where own.routine_id is distinct from label or t.occurrence > own.occurrence)
     select 1000 * extract(epoch from clock_timestamp())::float8 as now,
       coalesce(json_agg(json_build_object('label', label,
         'from', 1000 * extract(epoch from claimed.at), 'until', 1000 * extract(epoch from ended.at))), '[]') as periods
     from own, named join countersign.events claimed on claimed.task_id = named.id and claimed.type = 'claimed',
       lateral (select min(e.at) as at from countersign.events e
                where e.task_id = named.id and e.id > claimed.id and (${ENDS_A_CLAIM})) ended
     where named.root_id <> $1
       -- A routine has runs from years ago. The day is for transactions that were open when this task began.
       and (named.state not in ('verified', 'rejected', 'failed', 'cancelled') or named.updated_at > own.created_at - interval '1 day')`,
    [rootId, labels],
  );
  return rows[0];
}

interface OpenSnapshot {
  source: string | null;
  digest: string;
}

/** The snapshots that a check may still read. Includes those of a final task that has an open escalation, since an operator's `retry` goes on from its baseline. */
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

/** An id for this ledger, since two ledgers may read one source. A restore keeps the id. */
export async function findLedgerId(db: Queryable): Promise<string> {
  const { rows } = await db.query('select extract(epoch from min(run_on))::text as id from countersign.migrations');
  return rows[0].id;
}
