import type { Period } from '../core/contract/audit.ts';
import { refuse } from '../core/errors.ts';
import type { PeriodFacts, Periods } from '../core/rules/audit-periods.ts';
import type { Timestamp } from '../core/time.ts';
import { factsQuery, type TaskFacts, taskFacts } from './audit.ts';
import { type Database, sqlState, transaction } from './database.ts';

const within = (column: string): string => `${column} >= $2 and ${column} < $3`;

/** What a view of counts says about the rows of `table` that lie in the period. */
const countsOf = (view: string, table: string, condition: string): string => `
  select name, labels, 1::float8 from countersign.${table} source,
    lateral (select name, labels from countersign.${view} where id = source.id offset 0) counts
  where ${condition} and ${within('source.at')}`;

/**
 * The audit's facts from `$2` until `$3`. It counts with the function and views that the counters' triggers use.
 * Each `offset 0` forces a lookup by key: for a busy period, Postgres would otherwise scan whole tables.
 */
export const PERIOD_FACTS = factsQuery({
  tables: `
    finished as materialized (
      select id, position, state, countersign.marks_of(t) as marks from countersign.tasks t
      where state in ('verified', 'rejected', 'failed', 'cancelled') and not hidden and ${within('updated_at')}),
    marked as materialized (select unnest(marks) as mark, position, id from finished),
    rechecked as materialized (
      select r.* from finished, lateral (select * from countersign.rechecks where task_id = finished.id offset 0) r),
    counted (name, labels, value) as (
      select 'finished', array[state], 1::float8 from finished
      union all select 'marked', array[mark], 1 from marked
      union all ${countsOf('verdict_counts', 'verifications', 'verdict is not null')}
      union all ${countsOf('turn_back_counts', 'events', `type = 'turned_back'`)})`,
  // A sweep or another round of checks changes `updated_at`, but not `idle_since`.
  unfinished: `t.state in ('done', 'pending_review') and ${within('t.idle_since')}`,
});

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
): Promise<PeriodFacts> {
  return transaction(
    db,
    async (tx) => {
      const factsIn = async ({ from, to }: Period): Promise<TaskFacts> =>
        (await tx.query<TaskFacts>(PERIOD_FACTS, [stuckBefore, from, to])).rows[0] as TaskFacts;
      return {
        all: await taskFacts(tx, stuckBefore),
        current: await factsIn(current),
        previous: await factsIn(previous),
      };
    },
    SET_UP,
  ).catch((error) => {
    if (sqlState(error) !== QUERY_CANCELED) throw error;
    return refuse(
      'too_large',
      `The period could not be counted in ${TIMEOUT}. Choose a shorter one, or audit without "since".`,
    );
  });
}
