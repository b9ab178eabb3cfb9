// What each kind of queued job is given. Alerts and embeddings have their own, since their kinds depend on settings.
import type { Subscriber } from '../core/task/delegation.ts';
import type { Timestamp } from '../core/time.ts';

/** Ids, and none of a task's texts: a redaction does not look here. The compiler asks operations/jobs.ts to run each kind. */
export interface JobPayloads {
  start_workflow: { task_id: string };
  sql_completion: SqlCompletion;
  sql_request: { request_id: string };
  signal_outcome: EndedDelegation;
  update_table_row: RowUpdate;
  delete_histories: HistoryDeletion;
}

/** The payload of a `sql_completion` job, which `complete_task()` has acknowledged. The job's key is the task's id. */
export interface SqlCompletion {
  task_id: string;
  agent: string;
  result: string;
}

/** The payload of a `signal_outcome` job. The event ended the task or its last correction task. */
export interface EndedDelegation extends Pick<Subscriber, 'workflow_id' | 'signal'> {
  event_id: number;
}

/** The payload of an `update_table_row` job. A row may have several. */
export interface RowUpdate {
  row_id: string;
  /** A task whose texts the row may hold has been redacted. */
  redacts?: boolean;
}

export interface HistoryDeletion {
  task_id: string;
  /** With `holds_for`: the time in which runs of the shared rechecks workflow may have looked at the task. */
  rechecked_from?: Timestamp | null | undefined;
  rechecked_until?: Timestamp | null | undefined;
  /** Temporal has accepted every deletion once. */
  is_asked?: boolean;
}
