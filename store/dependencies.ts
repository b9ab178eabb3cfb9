import { refuse } from '../core/errors.ts';
import { closingEvent } from '../core/task/events.ts';
import type { Task } from '../core/task/task.ts';
import { lastFixOf } from './corrections.ts';
import type { Queryable } from './database.ts';
import { closeEscalations, escalate } from './escalations.ts';
import { appendEvents } from './events.ts';

/** SQL for the ids in the array `ids` that are not verified, either directly or through a correction task. */
export function unmetOf(ids: string): string {
  return `array(select needed from unnest(${ids}) needed where countersign.verified_at(needed) is null)`;
}

export async function inspectDependencies(
  db: Queryable,
  ids: string[],
): Promise<{ unknown: string[]; unmet: string[] }> {
  const { rows } = await db.query<{ unknown: string[]; unmet: string[] }>(
    `select array(select needed from unnest($1::text[]) needed
                  where not exists (select from countersign.tasks where id = needed)) as unknown,
            ${unmetOf('$1::text[]')} as unmet`,
    [ids],
  );
  return rows[0] ?? { unknown: [], unmet: [] };
}

/** Whether a task depends on `id` before a task has that id. Only a routine's run can, for another routine's next run. */
export async function isAwaitedRun(db: Queryable, id: string): Promise<boolean> {
  const { rowCount } = await db.query(
    `select from countersign.tasks where depends_on <> '{}' and depends_on && array[$1]
       and not exists (select from countersign.tasks where id = $1) limit 1`,
    [id],
  );
  return rowCount === 1;
}

/** Serialises changes to the dependency graph. Two concurrent changes could each miss the other's cycle or failure. */
export async function lockDependencies(tx: Queryable): Promise<void> {
  await tx.query('lock table countersign.dependency_lock in exclusive mode');
}

export async function refuseCycle(tx: Queryable, rootId: string, dependsOn: string[]): Promise<void> {
  const { rowCount } = await tx.query(
    `with recursive upstream (id) as (
       select unnest($2::text[])
       union
       select unnest(last.depends_on) from upstream, lateral (${lastFixOf('upstream.id')}) last
     )
     select from upstream join countersign.tasks using (id) where root_id = $1 limit 1`,
    [rootId, dependsOn],
  );
  if (rowCount) refuse('invalid', `depends_on: ${rootId} would wait for itself.`);
}

/** Opens or closes `dependency_failed` for this chain of tasks, and for every task that depends on it. */
export async function reconcileDependencyEscalations(tx: Queryable, rootId: string): Promise<void> {
  const { rows } = await tx.query<Pick<Task, 'id' | 'state'> & { failed: string[]; escalated: boolean }>(
    `select id, state,
       array(select last.id || ' is ' || last.state from unnest(t.depends_on) needed, lateral (${lastFixOf('needed')}) last
             where last.state in ('rejected', 'failed', 'cancelled') and countersign.verified_at(needed) is null
               and t.state not in ('verified', 'rejected', 'failed', 'cancelled')) as failed,
       exists (select from countersign.escalations
               where task_id = t.id and reason = 'dependency_failed' and closed_at is null) as escalated
     from countersign.tasks t
     where root_id = $1
        or (depends_on <> '{}' and depends_on && array(select id from countersign.tasks where root_id = $1))`,
    [rootId],
  );
  const reason = 'dependency_failed';
  for (const { id, state, failed, escalated } of rows) {
    if (failed.length > 0 && !escalated) {
      const detail = `It waits for work that has ended unverified: ${failed.join(', ')}.`;
      await escalate(tx, { id, state }, [{ reason, detail }]);
    } else if (failed.length === 0 && escalated) {
      await closeEscalations(tx, id, [reason]);
      await appendEvents(tx, id, [closingEvent(state, reason)]);
    }
  }
}
