import { type AuditFacts, MAX_NAMED_IN_A_FINDING, type Suspicion } from '../core/audit.ts';
import type { Audit } from '../core/contract/audit.ts';
import type { Timestamp } from '../core/time.ts';
import type { Queryable } from './database.ts';

const HISTORY_SHOWN = 30;

/** The opposite of `readsOwnWords`. */
const READS_MORE = '@.type != "result_contains" && @.type != "no_error" && (@.type != "json_schema" || exists(@.path))';

/** Conditions on the view `agent_tasks`, joined to its tasks as `t`. `$1` is the time before which a loop is stuck. */
const SUSPICIONS: Record<Suspicion, string> = {
  never_reviewed: `t.state = 'done'`,
  awaiting_verdict: `t.state = 'pending_review'`,
  stuck_loops: `verification_status = 'correcting' and idle_since <= $1`,
  no_agent: `status <> 'cancelled' and agent_name is null`,
  no_criteria: `status <> 'cancelled' and criteria = '[]'`,
  only_own_words: `status <> 'cancelled' and criteria <> '[]' and not criteria @? '$[*] ? (${READS_MORE})'`,
  heuristic_passes: `t.state = 'verified' and verification @> '{"heuristic": true}'`,
  passed_before_work: `status <> 'cancelled' and baseline @> '{"passed_before_work": true}'`,
};

const SUSPECTS = Object.entries(SUSPICIONS).map(
  ([name, condition]) => `'${name}', json_build_object(
    'count', count(*) filter (where ${condition}),
    'ids', coalesce((array_agg(id order by t.state in ('verified', 'rejected', 'failed'), position) filter (where ${condition}))[:${MAX_NAMED_IN_A_FINDING}], '{}'))`,
);

// One statement, so that every figure is of the same moment.
const FACTS = `
  with verdicts as (
    select task_id, attempt, agent_name, verdict, row_number() over (partition by task_id order by id) = 1 as is_first
    from countersign.agent_task_verifications where verdict is not null and not imported
      -- An approval that overrides the checks, or has none, says nothing for the agent.
      and not (verdict = 'PASS' and (checks = '[]' or checks @? '$[*] ? (@.status != "pass")'))
  )
  select
    (select coalesce(json_agg(cell order by status, verification_status), '[]') from (
       select status, verification_status, count(*) from countersign.agent_tasks group by 1, 2) cell) as "table",
    (select json_build_object(${SUSPECTS.join(', ')})
     from countersign.agent_tasks join countersign.tasks t using (id)) as suspects,
    (select json_build_object(
       'PASS', count(*) filter (where verdict = 'PASS'),
       'PARTIAL', count(*) filter (where verdict = 'PARTIAL'),
       'FAIL', count(*) filter (where verdict = 'FAIL')) from verdicts) as verdicts,
    (select coalesce(json_agg(tries order by agent), '[]') from (
       select agent_name as agent, count(*) as first_tries, count(*) filter (where verdict = 'PASS') as passed
       from verdicts v join countersign.tasks t on t.id = v.task_id
       where is_first and v.attempt = 1 and t.fix_number = 0 group by 1) tries) as agents`;

type TaskFacts = Omit<AuditFacts, 'routines' | 'surveillance' | 'memory'>;

export async function taskFacts(db: Queryable, stuckBefore: Timestamp): Promise<TaskFacts> {
  return (await db.query<TaskFacts>(FACTS, [stuckBefore])).rows[0] as TaskFacts;
}

export async function saveScores(db: Queryable, { score, dimensions }: Audit): Promise<void> {
  await db.query(
    `insert into countersign.audits (score, dimensions) select $1, $2
     where $2::jsonb is distinct from (select dimensions from countersign.audits order by id desc limit 1)`,
    [score, dimensions],
  );
}

export async function auditHistory(db: Queryable): Promise<Audit['history']> {
  return (
    await db.query(`select at, score, dimensions from countersign.audits order by id desc limit ${HISTORY_SHOWN}`)
  ).rows;
}
