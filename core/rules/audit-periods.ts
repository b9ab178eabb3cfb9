import type { Audit, Period, PeriodAudit } from '../contract/audit.ts';
import { type AuditFacts, overallScore, scoreAudit } from './audit.ts';

export interface Periods {
  current: Period;
  previous: Period;
}

/** The facts about all tasks as they are now, and about the tasks of each period. */
export type PeriodFacts = Record<'all' | keyof Periods, Omit<AuditFacts, 'routines' | 'surveillance' | 'memory'>>;

/**
 * Whether an agent still has to do the task. Such a task belongs to no period: the current period would hold all the
 * fresh ones and the earlier period only the stuck ones, so the two could not be compared.
 */
export function isOpen({ status, verification_status }: Omit<Audit['table'][number], 'count'>): boolean {
  return status === 'done' ? verification_status === 'correcting' : status !== 'failed' && status !== 'cancelled';
}

/** docs/watching.md says what belongs to a period. */
export function scorePeriods(periods: Periods, { all, current, previous }: PeriodFacts): PeriodAudit {
  const { at, routines, surveillance, memory, rechecks, history, ...before } = scorePeriod(previous, periods.previous);
  return {
    ...scorePeriod(current, periods.current),
    previous: before,
    open: {
      tasks: all.table.filter(isOpen).reduce((total, { count }) => total + count, 0),
      stuck: all.suspects.stuck_loops.count,
    },
  };
}

/** Leaves out what is known only for the present: correcting loops, routines and surveillance. */
function scorePeriod(facts: PeriodFacts['current'], period: Period): Audit & { period: Period } {
  const suspects = { ...facts.suspects, stuck_loops: { count: 0, ids: [] } };
  const audit = scoreAudit(
    { ...facts, suspects, routines: [], surveillance: null, memory: null },
    Date.parse(period.to),
  );
  const { correction, routines, surveillance, ...dimensions } = audit.dimensions;
  return { ...audit, dimensions, score: overallScore(dimensions), period };
}
