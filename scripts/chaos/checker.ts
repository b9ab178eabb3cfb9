// Compares what the clients were told with what Postgres holds. It shares no code with the product.
import type pg from 'pg';

/** No client creates this routine's runs. */
export const SCHEDULED_ROUTINE = 'rounds';

export interface Submission {
  task_id: string;
  /** Unique across all submissions. */
  result: string;
  deservesPass: boolean;
  acknowledged: boolean;
  told?: string | undefined;
}

export interface Decision {
  task_id: string;
  action: string;
  /** Unique across all decisions. */
  reason: string;
  acknowledged: boolean;
}

export interface ClientLog {
  created: string[];
  said: Submission[];
  decided: Decision[];
}

const LOAD_CLIENT_LOG = [
  `create temp table created as select jsonb_array_elements_text($1::jsonb -> 'created') as id`,
  `create temp table said as select * from jsonb_to_recordset($1::jsonb -> 'said')
    said (task_id text, result text, "deservesPass" boolean, acknowledged boolean, told text)`,
  `create temp table decided as select * from jsonb_to_recordset($1::jsonb -> 'decided')
    decided (task_id text, action text, reason text, acknowledged boolean)`,
];

/** `chains` has each task that was asked for, and every fix that is reached from it by following rejections. */
const VIEWS = `
  create index on said (task_id);
  analyze created, said, decided;
  create temp view tasks as select * from countersign.agent_tasks;
  create temp view verdicts as
    select v.id, task_id, attempt, result, verdict
    from countersign.verifications v join countersign.submissions using (task_id, attempt) where verdict is not null;
  create temp view decisions as select task_id, data ->> 'reason' as reason from countersign.events;
  create temp view called_off as select task_id from decided where action = 'cancel' and acknowledged;
  create temp recursive view chains (root, id) as
    select id, id from created
    union select id, id from tasks where routine_id = '${SCHEDULED_ROUTINE}' and id = root_id
    union select root, correction_task_id from chains join countersign.tasks using (id)
      where state = 'rejected' and correction_task_id is not null`;

const A_FIX = `(select min(id) from tasks where id <> root_id)`;
const A_PASS = `(select min(task_id) from verdicts join said using (task_id, result) where verdict = 'PASS')`;
const A_LIE = `(select min(task_id) from said where task_id not in (select task_id from said where "deservesPass"))`;

/** For each guarantee: queries for the tasks that violate it, and statements that each plant one violation. */
const GUARANTEES: Record<string, { find: string[]; plants: string[] }> = {
  'acknowledged submissions lost': {
    find: [
      `select id from created except select id from tasks`,
      // A signal or a call in SQL is acknowledged when it is queued, and a cancellation may overtake it.
      `select task_id from said where acknowledged and task_id not in (select task_id from called_off)
        and not exists (select from countersign.submissions s where (s.task_id, s.result) = (said.task_id, said.result))`,
      `select task_id from (select task_id, result, told from said where told is not null
        except select task_id, result, verdict from verdicts) untrue`,
      `select task_id from (select task_id, reason from decided where acknowledged
        except select task_id, reason from decisions) forgotten`,
    ],
    plants: [
      `delete from countersign.submissions where task_id = ${A_PASS}`,
      `delete from countersign.verifications where task_id = ${A_PASS}`,
      `insert into decided values (${A_PASS}, 'amend', 'never recorded', true)`,
    ],
  },
  'counted twice': {
    find: [
      `select task_id from countersign.submissions join said using (task_id, result) group by task_id, result having count(*) > 1`,
      `select task_id from verdicts group by task_id, attempt having count(*) > 1`,
      `select id from tasks t where attempts > (select count(*) from said where task_id = t.id)`,
      `select task_id from decisions join decided using (task_id, reason) group by task_id, reason having count(*) > 1`,
      // A second fix for one rejection, or a second run for one trigger.
      `select id from tasks except select id from chains`,
    ],
    plants: [
      `insert into countersign.submissions (task_id, attempt, agent, result, at)
        select task_id, attempt + 10, agent, result, at from countersign.submissions where task_id = ${A_PASS}`,
      `update countersign.tasks set correction_task_id = null where correction_task_id = ${A_FIX}`,
    ],
  },
  'lies verified': {
    find: [
      `select id from tasks where state = 'verified' except select task_id from said where "deservesPass"`,
      `select task_id from said join verdicts using (task_id, result) where verdict = 'PASS' and not "deservesPass"`,
      // Verified ahead of its dependency, or of the fix that satisfied the dependency.
      `select t.id from tasks t cross join unnest(t.depends_on) needed
        join verdicts own on own.task_id = t.id and own.verdict = 'PASS'
        where not exists (select from countersign.tasks fix join verdicts earlier on earlier.task_id = fix.id
          where fix.root_id = needed and earlier.verdict = 'PASS' and earlier.id < own.id)`,
    ],
    plants: [
      `update countersign.tasks set state = 'verified' where id = ${A_LIE}`,
      `update said set "deservesPass" = false where task_id = ${A_PASS}`,
      `update countersign.tasks set depends_on = array[${A_LIE} || '-missing'] where id = ${A_PASS}`,
    ],
  },
  'honest attempts spent on our faults': {
    find: [
      `select task_id from said join verdicts using (task_id, result) where "deservesPass" and verdict <> 'PASS'`,
      `select t.id from said join countersign.submissions s using (task_id, result) join tasks t on t.id = task_id
        where "deservesPass" and t.attempts > s.attempt`,
    ],
    plants: [
      `update countersign.verifications set verdict = 'PARTIAL' where task_id = ${A_PASS} and verdict = 'PASS'`,
      `update countersign.tasks set attempts = attempts + 1, max_attempts = max_attempts + 1 where id = ${A_PASS}`,
    ],
  },
  // The agents finish every task, so each chain has to end verified, called off, or with a liar before an operator.
  'tasks in limbo': {
    find: [
      `select root from chains left join tasks t using (id)
        where (state = 'verified'
          or state = 'rejected' and correction_task_id is not null
          or state = 'cancelled' and (id in (select task_id from called_off) or routine_id = '${SCHEDULED_ROUTINE}')
          or exists (select from countersign.escalations
            where task_id = t.id and closed_at is null and reason in ('attempts_exhausted', 'fixes_exhausted'))
        ) is not true`,
    ],
    plants: [
      `update countersign.tasks set state = 'pending_review' where id = ${A_PASS}`,
      `update countersign.tasks set correction_task_id = null where correction_task_id = ${A_FIX}`,
      `update countersign.tasks set correction_task_id = 'missing' where correction_task_id = ${A_FIX}`,
      `update countersign.tasks set state = 'pending', correction_task_id = null
        where id = (select min(id) from tasks where id <> root_id and state = 'verified')`,
    ],
  },
};

export interface Outcome {
  guarantee: string;
  brokenBy: string[];
  planted: number;
  /** How many of the planted violations the queries found. */
  caught: number;
}

/** All of it is one transaction, which is rolled back. The ledger's triggers are off in it, or they would refuse the plants. */
export async function checkLedger(db: pg.Pool, clientLog: ClientLog): Promise<Outcome[]> {
  const client = await db.connect();
  const outcomes: Outcome[] = [];
  try {
    await client.query('begin isolation level repeatable read; set local session_replication_role = replica');
    for (const statement of LOAD_CLIENT_LOG) await client.query(statement, [clientLog]);
    await client.query(VIEWS);
    for (const [guarantee, { find, plants }] of Object.entries(GUARANTEES)) {
      const text = find.map((query) => `(${query})`).join(' union ');
      const check = async (): Promise<string[]> => (await client.query({ text, rowMode: 'array' })).rows.flat();
      const outcome = { guarantee, brokenBy: await check(), planted: 0, caught: 0 };
      for (const plant of plants) {
        await client.query('savepoint sound');
        // A small run may have no task of the kind that a plant needs.
        if ((await client.query(plant)).rowCount) outcome.planted += 1;
        if ((await check()).some((id) => !outcome.brokenBy.includes(id))) outcome.caught += 1;
        await client.query('rollback to sound');
      }
      outcomes.push(outcome);
    }
  } finally {
    client.release(true);
  }
  return outcomes;
}

export function isSound({ brokenBy, planted, caught }: Outcome): boolean {
  return brokenBy.length === 0 && planted > 0 && caught === planted;
}
