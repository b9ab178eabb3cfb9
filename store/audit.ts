import type { Audit } from '../core/contract/audit.ts';
import { type AuditFacts, type FindingKind, MAX_NAMED_IN_A_FINDING } from '../core/rules/audit.ts';
import type { Timestamp } from '../core/time.ts';
import { UNFINISHED } from './counters.ts';
import type { Queryable } from './database.ts';

const HISTORY_SHOWN = 30;

/** Conditions on a row of rechecks. After `holds_for` has ended, a regression counts for as long as it is escalated. */
const RECHECK_CONDITIONS = {
  regressed: `status = 'regressed' and (holds_until > now() or exists (
    select from countersign.escalations e where e.task_id = r.task_id and reason = 'regressed' and closed_at is null))`,
  recheck_errors: `status = 'error' and holds_until > now()`,
};

/** Conditions on an unfinished task. A correcting loop counts as stuck if it has been idle since `$1`. */
const CONDITIONS: Record<Exclude<FindingKind, keyof typeof RECHECK_CONDITIONS>, string> = {
  never_reviewed: `state = 'done'`,
  awaiting_verdict: `state = 'pending_review'`,
  stuck_loops: `verification_status = 'correcting' and idle_since <= $1`,
  no_agent: `'no_agent' = any (marks)`,
  no_criteria: `'no_criteria' = any (marks)`,
  only_own_words: `'only_own_words' = any (marks)`,
  looks_at_nothing: `'looks_at_nothing' = any (marks)`,
  heuristic_passes: 'false',
  passed_before_work: `'passed_before_work' = any (marks)`,
  folder_chosen_by_agent: `'folder_chosen_by_agent' = any (marks)`,
};

// Unfinished tasks first, since they can still be fixed.
const SUSPECTS = Object.entries(CONDITIONS).map(
  ([name, condition]) => `'${name}', json_build_object(
    'count', (select count(*) from unfinished where ${condition})
      + (select coalesce(sum(value), 0) from totals where (name, labels) = ('marked', '{${name}}')),
    'ids', array(select id from unfinished where ${condition} order by position limit ${MAX_NAMED_IN_A_FINDING})
      || array(select id from marked where mark = '${name}' order by position limit ${MAX_NAMED_IN_A_FINDING}))`,
);

const RECHECKED = Object.entries(RECHECK_CONDITIONS).map(
  ([name, condition]) => `'${name}', json_build_object(
    'count', (select count(*) from rechecked r where ${condition}),
    'ids', array(select task_id from rechecked r where ${condition} order by task_id limit ${MAX_NAMED_IN_A_FINDING}))`,
);

const verdicts = (verdict: string): string =>
  `'${verdict}', coalesce(sum(value) filter (where labels[1] = '${verdict}'), 0)`;

/** The part of the ledger that an audit reads, as SQL. */
export interface AuditScope {
  /** Defines `counted`, `marked` and `rechecked`, with the columns of counters, marked_tasks and rechecks. */
  tables: string;
  /** A condition on an unfinished task `t`. */
  unfinished: string;
}

const WHOLE_LEDGER: AuditScope = {
  tables: `counted as (select * from countersign.counters),
    marked as not materialized (select * from countersign.marked_tasks),
    rechecked as not materialized (select * from countersign.rechecks)`,
  unfinished: 'true',
};

// One statement, so that all figures come from the same snapshot.
export const factsQuery = (scope: AuditScope): string => `
  with ${scope.tables},
    totals as (select name, labels, sum(value) as value from counted group by 1, 2),
    unfinished as materialized (
      select id, position, t.state, idle_since, countersign.marks_of(t) as marks, status, verification_status
      from countersign.tasks t,
        lateral (select status, verification_status from countersign.agent_tasks where id = t.id offset 0) shown
      where ${UNFINISHED} and ${scope.unfinished})
  select
    (select coalesce(json_agg(cell order by status, verification_status), '[]') from (
       select status, verification_status, count(*) from unfinished group by 1, 2
       union all
       select case when was_judged then 'done' else state end, case when was_judged then state else 'none' end, value
       from totals, lateral (select labels[1] as state, labels[1] in ('verified', 'rejected') as was_judged) ended
       where name = 'finished') cell) as "table",
    json_build_object(${[...SUSPECTS, ...RECHECKED].join(', ')}) as suspects,
    (select json_build_object(${['PASS', 'PARTIAL', 'FAIL'].map(verdicts)}) from totals where name = 'earned') as verdicts,
    (select coalesce(json_agg(tries order by agent), '[]') from (
       select labels[1] as agent, sum(value) as first_tries, coalesce(sum(value) filter (where labels[2] = 'PASS'), 0) as passed
       from totals where name = 'first_tries' group by 1) tries) as agents,
    (select coalesce(json_agg(said order by agent), '[]') from (
       select labels[1] as agent, sum(value) as claims,
         coalesce(sum(value) filter (where labels[2] <> 'PASS'), 0) as false_claims,
         coalesce(sum(value) filter (where labels[2] = 'turned_back'), 0) as turned_back
       from totals where name = 'claims' group by 1) said) as false_claims`;

export type TaskFacts = Omit<AuditFacts, 'routines' | 'surveillance' | 'memory'>;

export async function taskFacts(db: Queryable, stuckBefore: Timestamp): Promise<TaskFacts> {
  return (await db.query<TaskFacts>(factsQuery(WHOLE_LEDGER), [stuckBefore])).rows[0] as TaskFacts;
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
