import type { RoutineView } from '../../core/contract/routines.ts';
import { type Timestamp, timestamp } from '../../core/time.ts';
import type { Services } from '../../runtime/services.ts';
import { lastRuns, type Run } from '../../store/routines.ts';
import { firingAfter } from './schedules.ts';

export type { Run };

const RUNS_SHOWN = 5;

export interface RoutineOverview extends RoutineView {
  /** Null while it is paused. */
  next_firing: Timestamp | null;
  /** Newest first. */
  runs: Run[];
}

export async function withRuns({ db }: Services, routine: RoutineView): Promise<RoutineOverview> {
  const next = routine.paused ? Number.NaN : firingAfter(routine, Date.now());
  return {
    ...routine,
    next_firing: Number.isNaN(next) ? null : timestamp(next),
    runs: await lastRuns(db, routine.id, RUNS_SHOWN),
  };
}
