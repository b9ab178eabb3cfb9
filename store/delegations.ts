import type { Subscriber } from '../core/task/delegation.ts';
import { type TaskFacts, taskFacts } from './alerts.ts';
import { lastFixOf } from './corrections.ts';
import { type Database, prepared, type Queryable, transaction } from './database.ts';
import type { EndedDelegation } from './job-payloads.ts';
import { LOCK_TIMEOUT } from './tasks.ts';

export interface DelegatedWork {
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
        `select countersign.queue_outcomes(
           root_id, (select min(id) from countersign.events where task_id = last.id and to_state = last.state))
         from (${lastFixOf('$1')}) last where state in ('verified', 'rejected', 'failed', 'cancelled')`,
        [rootId],
      );
    },
    LOCK_TIMEOUT,
  );
}

export async function findDelegatedWork(
  db: Queryable,
  { event_id }: EndedDelegation,
): Promise<DelegatedWork | undefined> {
  const { rows } = await db.query<DelegatedWork>(
    prepared(
      `select ${taskFacts('countersign.last_agent(t.id)', 'null')} as task, s.result
       from countersign.events event
       join countersign.tasks t on t.id = event.task_id
       left join countersign.submissions s on (s.task_id, s.attempt) = (t.id, t.attempts)
       where event.id = $1`,
      [event_id],
    ),
  );
  return rows[0];
}
