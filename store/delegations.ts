import type { Subscriber } from '../core/task/delegation.ts';
import { type TaskFacts, taskFacts } from './alerts.ts';
import { lastFixOf } from './corrections.ts';
import { type Database, prepared, type Queryable, transaction } from './database.ts';
import { LOCK_TIMEOUT } from './tasks.ts';

export interface EndedDelegation extends Pick<Subscriber, 'workflow_id' | 'signal'> {
  task: TaskFacts;
  result: string | null;
}

/** Records that a workflow waits for the end of a chain of tasks, which may have ended already. Safe to repeat. */
export async function saveDelegation(db: Database, rootId: string, subscriber: Subscriber): Promise<void> {
  const { workflow_id, signal, run_started_at } = subscriber;
  // The rows of earlier runs go, or a workflow would get one signal for each time that it has continued as new.
  await db.query(
    `with replaced as (
       delete from countersign.delegations where workflow_id = $1 and run_started_at < $3 and root_id = $4)
     insert into countersign.delegations (workflow_id, signal, run_started_at, root_id) values ($1, $2, $3, $4)
     on conflict do nothing`,
    [workflow_id, signal, run_started_at, rootId],
  );
  // The trigger of any later step sees that row. A step that began earlier holds its task's lock, so wait for it.
  await transaction(
    db,
    async (tx) => {
      await tx.query(`${lastFixOf('$1')} for share of fix`, [rootId]);
      await tx.query(
        `update countersign.delegations
         set event_id = (select min(id) from countersign.events where task_id = last.id and to_state = last.state)
         from (${lastFixOf('$3')}) last
         where workflow_id = $1 and signal = $2 and event_id is null
           and last.state in ('verified', 'rejected', 'failed', 'cancelled')`,
        [workflow_id, signal, rootId],
      );
    },
    LOCK_TIMEOUT,
  );
}

/** Leases the rows, after which any worker may take them again. A workflow ignores a second signal. */
export async function takeEndedDelegations(db: Queryable, limit: number, leaseMs: number): Promise<EndedDelegation[]> {
  const { rows } = await db.query<EndedDelegation>(
    prepared(
      `with due as materialized (
         select workflow_id, signal from countersign.delegations
         where event_id is not null and due_at <= now() order by due_at limit $1 for update skip locked),
       taken as (
         update countersign.delegations set due_at = now() + $2 * interval '1 ms'
         where (workflow_id, signal) in (table due) returning workflow_id, signal, event_id)
       select workflow_id, signal, ${taskFacts('countersign.last_agent(t.id)', 'null')} as task, s.result
       from taken
       join countersign.events event on event.id = taken.event_id
       join countersign.tasks t on t.id = event.task_id
       left join countersign.submissions s on (s.task_id, s.attempt) = (t.id, t.attempts)`,
      [limit, leaseMs],
    ),
  );
  return rows;
}

export async function deleteDelegation(db: Queryable, { workflow_id, signal }: EndedDelegation): Promise<void> {
  await db.query('delete from countersign.delegations where workflow_id = $1 and signal = $2', [workflow_id, signal]);
}
