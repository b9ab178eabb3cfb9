import { occurrenceId } from '../names.ts';
import type { Job } from './task.ts';
import { newTask, type Task } from './task.ts';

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

export function occurrenceOf({ id, job, import_id, metadata }: Routine, occurrence: number, now: number): Task {
  return {
    ...newTask(occurrenceId(id, occurrence), job, now),
    routine_id: id,
    occurrence,
    metadata,
    // A task may have no criteria only if it has an `import_id`.
    import_id: job.criteria.length === 0 ? import_id : null,
  };
}
