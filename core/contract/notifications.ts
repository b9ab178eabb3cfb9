// What Countersign sends without being asked: a webhook's body, and the outcome that `delegate` returns.
import type { Timestamp } from '../time.ts';
import type { State, Verdict } from './enums.ts';
import type { EscalationView, Feedback } from './responses.ts';

export const ESCALATION_ALERT_TYPES = ['escalation.opened', 'escalation.recovered'] as const;
export const TASK_ALERT_TYPES = [
  'task.verdict',
  'task.verified',
  'task.rejected',
  'task.failed',
  'task.cancelled',
] as const;
export const ALERT_TYPES = [...ESCALATION_ALERT_TYPES, ...TASK_ALERT_TYPES];

export type AlertType = (typeof ALERT_TYPES)[number];

export interface EscalationReport extends Pick<EscalationView, 'id' | 'task_id' | 'subject' | 'reason' | 'detail'> {
  /** Of the task or the routine. Null for any other subject. */
  title: string | null;
  agent: string | null;
  /** A page of the dashboard. */
  url: string;
}

/** A task as it was at a verdict, or at its end. */
export interface TaskReport {
  task_id: string;
  /** The first task in the chain of corrections. */
  root_id: string;
  routine_id: string | null;
  title: string;
  agent: string | null;
  /** The task's page in the dashboard. */
  url: string;
  state: State;
  /** Null for a task that failed or was cancelled, like `attempt`. */
  verdict: Verdict | null;
  attempt: number | null;
  /** The operator who approved, rejected or cancelled it. */
  decided_by: string | null;
  /** What happened, in one line. It has any reason that was given, and any reason to trust a PASS less. */
  summary: string;
  feedback: Feedback[];
  /** Where the work continues. Null after a final state means that nothing more happens without an operator. */
  correction_task_id: string | null;
}

export type WebhookEvent = { timestamp: Timestamp } & (
  | { type: (typeof ESCALATION_ALERT_TYPES)[number]; data: EscalationReport }
  | { type: (typeof TASK_ALERT_TYPES)[number]; data: TaskReport }
);

/** How delegated work ended. `task_id` names the last correction task, if there was one. */
export interface Outcome extends Omit<TaskReport, 'correction_task_id'> {
  verified: boolean;
  /** The last result that was submitted to that task. */
  result: string | null;
}
