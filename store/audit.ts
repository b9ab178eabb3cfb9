// The audit's facts, for the whole ledger, a period or a label.
import type { Audit, Period } from '../core/contract/audit.ts';
import { refuse } from '../core/errors.ts';
import { type AuditFacts, type FindingKind, MAX_NAMED_IN_A_FINDING } from '../core/rules/audit.ts';
import type { PeriodFacts, Periods } from '../core/rules/audit-periods.ts';
import type { Timestamp } from '../core/time.ts';
import { UNFINISHED } from './counters.ts';
import { type Database, type Queryable, sqlState, transaction } from './database.ts';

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
  checked_by_author: `'checked_by_author' = any (marks)`,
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
interface AuditScope {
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
const factsQuery = (scope: AuditScope): string => `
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
    (select coalesce(sum(value), 0) from totals where name = 'answered') as needed_a_person,
    (select coalesce(json_agg(tries order by agent), '[]') from (
       select labels[1] as agent, sum(value) as first_tries, coalesce(sum(value) filter (where labels[2] = 'PASS'), 0) as passed
       from totals where name = 'first_tries' group by 1) tries) as agents,
    (select coalesce(json_agg(said order by agent), '[]') from (
       select labels[1] as agent, sum(value) as claims,
         coalesce(sum(value) filter (where labels[2] <> 'PASS'), 0) as false_claims,
         coalesce(sum(value) filter (where labels[2] = 'turned_back'), 0) as turned_back
       from totals where name = 'claims' group by 1) said) as false_claims`;

type LedgerFacts = Omit<AuditFacts, 'routines' | 'surveillance' | 'memory'>;

export async function ledgerFacts(db: Queryable, stuckBefore: Timestamp): Promise<LedgerFacts> {
  return (await db.query<LedgerFacts>(factsQuery(WHOLE_LEDGER), [stuckBefore])).rows[0] as LedgerFacts;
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

/** A part of the ledger, as conditions on its rows. `factsQuery` uses `$1`, so its parameters start at `$2`. */
interface Part {
  /** On the column that holds a row's time. */
  within(column: string): string;
  /** On the column that holds the id of a row's task. */
  about(column: string): string;
}

const ANY = (): string => 'true';
const inPeriod = (column: string): string => `${column} >= $2 and ${column} < $3`;
const hasLabel = (parameter: string) => (column: string) =>
  `${column} in (select id from countersign.task_labels join countersign.tasks using (position) where label = ${parameter})`;

/**
 * The audit's facts about a part of the ledger. It counts with the function and views that the counters' triggers use.
 * Each `offset 0` forces a lookup by key: for a busy period, Postgres would otherwise scan whole tables.
 */
function factsAbout({ within, about }: Part, unfinished: string): string {
  const countsOf = (view: string, table: string, condition: string): string => `
    select name, labels, 1::float8 from countersign.${table} source,
      lateral (select name, labels from countersign.${view} where id = source.id offset 0) counts
    where ${condition} and ${within('source.at')} and ${about('source.task_id')}`;
  return factsQuery({
    tables: `
      finished as materialized (
        select id, position, state, countersign.marks_of(t) as marks from countersign.tasks t
        where state in ('verified', 'rejected', 'failed', 'cancelled') and not hidden
          and ${within('updated_at')} and ${about('t.id')}),
      marked as materialized (select unnest(marks) as mark, position, id from finished),
      rechecked as materialized (
        select r.* from finished, lateral (select * from countersign.rechecks where task_id = finished.id offset 0) r),
      counted (name, labels, value) as (
        select 'finished', array[state], 1::float8 from finished
        union all select 'marked', array[mark], 1 from marked
        union all ${countsOf('verdict_counts', 'verifications', 'verdict is not null')}
        union all ${countsOf('turn_back_counts', 'events', `type = 'turned_back'`)})`,
    unfinished: `${unfinished} and ${about('t.id')}`,
  });
}

// A sweep or another round of checks changes `updated_at`, but not `idle_since`.
const SUBMITTED_IN_PERIOD = `t.state in ('done', 'pending_review') and ${inPeriod('t.idle_since')}`;

/** From `$2` until `$3`. */
export const PERIOD_FACTS = factsAbout({ within: inPeriod, about: ANY }, SUBMITTED_IN_PERIOD);
const PERIOD_FACTS_OF_LABEL = factsAbout({ within: inPeriod, about: hasLabel('$4') }, SUBMITTED_IN_PERIOD);
const LABEL_FACTS = factsAbout({ within: ANY, about: hasLabel('$2') }, 'true');
/** The audit of a period needs only the label's unfinished tasks, besides the period's own facts. */
const OPEN_FACTS_OF_LABEL = factsAbout({ within: () => 'false', about: hasLabel('$2') }, 'true');

/** Below the pool's timeout, which would leave the query running and report a lost connection. */
const TIMEOUT = '15s';
const QUERY_CANCELED = '57014';

/** One snapshot, so that no task is in both periods. Compiling the query would take longer than running it. */
const SET_UP = `set transaction isolation level repeatable read, read only;
  set local jit = off; set local statement_timeout = '${TIMEOUT}'`;

export function periodFacts(
  db: Database,
  { current, previous }: Periods,
  stuckBefore: Timestamp,
  label: string | undefined,
): Promise<PeriodFacts> {
  const tooLarge = `The period could not be counted in ${TIMEOUT}. Choose a shorter one, or audit without "since".`;
  return inSnapshot(db, tooLarge, async (tx) => {
    const factsIn = ({ from, to }: Period): Promise<LedgerFacts> =>
      label
        ? read(tx, PERIOD_FACTS_OF_LABEL, [stuckBefore, from, to, label])
        : read(tx, PERIOD_FACTS, [stuckBefore, from, to]);
    return {
      all: await (label ? read(tx, OPEN_FACTS_OF_LABEL, [stuckBefore, label]) : ledgerFacts(tx, stuckBefore)),
      current: await factsIn(current),
      previous: await factsIn(previous),
    };
  });
}

export function labelFacts(db: Database, label: string, stuckBefore: Timestamp): Promise<LedgerFacts> {
  const tooLarge = `The tasks with that label could not be counted in ${TIMEOUT}. Choose a period, with "since".`;
  return inSnapshot(db, tooLarge, (tx) => read(tx, LABEL_FACTS, [stuckBefore, label]));
}

async function read(tx: Queryable, query: string, values: string[]): Promise<LedgerFacts> {
  return (await tx.query<LedgerFacts>(query, values)).rows[0] as LedgerFacts;
}

function inSnapshot<Facts>(db: Database, tooLarge: string, count: (tx: Queryable) => Promise<Facts>): Promise<Facts> {
  return transaction(db, count, SET_UP).catch((error) => {
    if (sqlState(error) !== QUERY_CANCELED) throw error;
    return refuse('too_large', tooLarge);
  });
}
