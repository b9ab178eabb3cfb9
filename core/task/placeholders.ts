import type { Timestamp } from '../time.ts';
import type { CheckRequest } from './messages.ts';

/** The values of a task's placeholders. */
export interface Placeholders {
  task_id: string;
  started_at: Timestamp;
}

/** `result` is what the agent submitted, or null if there is none yet. */
export function placeholdersOf({ root_id, started_at }: CheckRequest, _result: string | null): Placeholders {
  return { task_id: root_id, started_at };
}
