// Between `delegate` in a user's workflow and Countersign's workers. Users' histories hold these names and shapes.
import type { Timestamp } from '../time.ts';

/** A workflow that waits for an outcome. */
export interface Subscriber {
  workflow_id: string;
  /** The name of the signal that brings the outcome. Each call has its own. */
  signal: string;
  run_started_at: Timestamp;
}

export interface DelegationActivities {
  /** Creates the task unless the same one exists, and subscribes to its outcome. */
  delegateTask(task: unknown, subscriber: Subscriber): Promise<{ task_id: string; warnings: string[] }>;
  subscribeToTask(taskId: string, subscriber: Subscriber): Promise<{ task_id: string }>;
}
