import { DateTime } from 'luxon';
import { occurrenceId } from '../names.ts';
import { timestamp } from '../time.ts';
import type { Job } from './job.ts';
import { newTask } from './job.ts';
import type { Task } from './task.ts';

/** After this many occurrences in a row without a verified one, a routine escalates. */
export const MAX_MISSED_OCCURRENCES = 3;

export interface Routine {
  id: string;
  /** What each occurrence is created from. */
  job: Job;
  cron: string | null;
  every: string | null;
  time_zone: string;
  paused: boolean;
  import_id: string | null;
  metadata: Record<string, unknown>;
}

/** The day on which `time` falls in a routine's time zone, or in UTC if nobody knows that zone. */
export function dayIn(zone: string, time: number): string {
  return DateTime.fromMillis(time, { zone }).toISODate() ?? timestamp(time).slice(0, 10);
}

export function occurrenceOf(routine: Routine, occurrence: number, now: number): Task {
  const { id, job, time_zone, import_id, metadata } = routine;
  return {
    ...newTask(occurrenceId(id, occurrence), job, now),
    date: dayIn(time_zone, now),
    routine_id: id,
    occurrence,
    metadata,
    // A task may have no criteria only if it has an `import_id`.
    import_id: job.criteria.length === 0 ? import_id : null,
  };
}
