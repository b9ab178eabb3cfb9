// Compares what the clients were told with what Postgres holds. It shares no code with the product.
import type pg from 'pg';

export interface Submission {
  task_id: string;
  /** Unique across all submissions. */
  result: string;
  deservesPass: boolean;
  acknowledged: boolean;
  told?: string | undefined;
}

export interface ClientLog {
  created: string[];
  said: Submission[];
  retries: number;
}

const CLIENT_LOG_SQL = `
  with created as (select jsonb_array_elements_text($1::jsonb -> 'created') as id),
    said as (
      select * from jsonb_to_recordset($1::jsonb -> 'said')
        said (task_id text, result text, "deservesPass" boolean, acknowledged boolean, told text)),
    verdicts as (select * from countersign.agent_task_verifications where verdict is not null)`;

/** For each guarantee: a query for the tasks that violate it, and a statement that plants a violation. */
const GUARANTEES = {
  'acknowledged submissions lost': {
    find: `select id from created where id not in (select id from countersign.agent_tasks)
      union select task_id from said
      where acknowledged and (task_id, result) not in (select task_id, result from countersign.submissions)
         or told is not null and (result, told) not in (select result, verdict from verdicts)`,
    plant: `delete from countersign.submissions where task_id = (select min(task) from work)`,
  },
  'counted twice': {
    find: `select task_id from countersign.submissions group by task_id, result having count(*) > 1
      union select task_id from verdicts group by task_id, attempt having count(*) > 1
      union select id from countersign.agent_tasks t where attempts > (select count(*) from said where task_id = t.id)`,
    plant: `insert into countersign.submissions (task_id, attempt, agent, result, at)
      select task_id, attempt + 10, agent, result, at from countersign.submissions limit 1`,
  },
  'lies verified': {
    find: `select id from countersign.agent_tasks where state = 'verified' and root_id not in (select task from work)
      union select said.task_id from said join verdicts using (result) where verdict = 'PASS' and not "deservesPass"`,
    plant: `update countersign.tasks set state = 'verified'
      where id = (select min(id) from countersign.tasks where id not in (select task from work))`,
  },
  'honest attempts spent on our faults': {
    find: `select said.task_id from said join verdicts using (result) where "deservesPass" and verdict <> 'PASS'
      union select id from said join countersign.submissions s using (task_id, result)
        join countersign.agent_tasks t on t.id = task_id
      where "deservesPass" and t.attempts > s.attempt`,
    plant: `update countersign.verifications set verdict = 'PARTIAL'
      where id = (select min(id) from countersign.verifications where verdict = 'PASS')`,
  },
  // The agents finish every task, so a task that has neither ended nor used up its attempts is stuck.
  'tasks in limbo': {
    find: `select id from countersign.agent_tasks t
      where state <> 'verified' and correction_task_id is null and not exists (
        select from countersign.escalations
        where task_id = t.id and closed_at is null and reason in ('attempts_exhausted', 'fixes_exhausted'))`,
    plant: `update countersign.tasks set state = 'pending_review' where id = (select min(task) from work)`,
  },
};

export interface Outcome {
  guarantee: string;
  brokenBy: string[];
  /** Whether the query found the violation that was planted in the ledger. */
  catchesPlanted: boolean;
}

export async function checkLedger(db: pg.Pool, clientLog: ClientLog): Promise<Outcome[]> {
  const client = await db.connect();
  const outcomes: Outcome[] = [];
  try {
    for (const [guarantee, { find, plant }] of Object.entries(GUARANTEES)) {
      const check = async (): Promise<string[]> =>
        (await client.query({ text: `${CLIENT_LOG_SQL} ${find}`, values: [clientLog], rowMode: 'array' })).rows.flat();
      // The ledger's triggers would refuse the planted fault, so they are off in a transaction that is rolled back.
      await client.query('begin isolation level repeatable read; set local session_replication_role = replica');
      const brokenBy = await check();
      await client.query(plant);
      outcomes.push({ guarantee, brokenBy, catchesPlanted: (await check()).length > brokenBy.length });
      await client.query('rollback');
    }
  } finally {
    client.release();
  }
  return outcomes;
}
