import type { Period } from '../core/contract/audit.ts';
import { refuse } from '../core/errors.ts';
import type { PeriodFacts, Periods } from '../core/rules/audit-periods.ts';
import type { Timestamp } from '../core/time.ts';
import { factsQuery, type TaskFacts, taskFacts } from './audit.ts';
import { type Database, type Queryable, sqlState, transaction } from './database.ts';

/** A part of the ledger, as conditions on its rows. `$1` is taken: see `factsQuery`. */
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
/** Beside a period, only the label's unfinished tasks are needed. */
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
    const factsIn = ({ from, to }: Period): Promise<TaskFacts> =>
      label
        ? read(tx, PERIOD_FACTS_OF_LABEL, [stuckBefore, from, to, label])
        : read(tx, PERIOD_FACTS, [stuckBefore, from, to]);
    return {
      all: await (label ? read(tx, OPEN_FACTS_OF_LABEL, [stuckBefore, label]) : taskFacts(tx, stuckBefore)),
      current: await factsIn(current),
      previous: await factsIn(previous),
    };
  });
}

export function labelFacts(db: Database, label: string, stuckBefore: Timestamp): Promise<TaskFacts> {
  const tooLarge = `The tasks with that label could not be counted in ${TIMEOUT}. Choose a period, with "since".`;
  return inSnapshot(db, tooLarge, (tx) => read(tx, LABEL_FACTS, [stuckBefore, label]));
}

async function read(tx: Queryable, query: string, values: string[]): Promise<TaskFacts> {
  return (await tx.query<TaskFacts>(query, values)).rows[0] as TaskFacts;
}

function inSnapshot<Facts>(db: Database, tooLarge: string, count: (tx: Queryable) => Promise<Facts>): Promise<Facts> {
  return transaction(db, count, SET_UP).catch((error) => {
    if (sqlState(error) !== QUERY_CANCELED) throw error;
    return refuse('too_large', tooLarge);
  });
}
