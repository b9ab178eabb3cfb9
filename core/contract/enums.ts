// The values that the API and the database share. No zod here: the workflow bundle loads this file.

export const STATES = [
  'pending',
  'in_progress',
  'done',
  'pending_review',
  'correcting',
  'verified',
  'rejected',
  'failed',
  'cancelled',
] as const;

export type State = (typeof STATES)[number];

export const VERDICTS = ['PASS', 'PARTIAL', 'FAIL'] as const;
export type Verdict = (typeof VERDICTS)[number];

/** With `manual`, only an operator's retry lets an agent do the work again. */
export const REDO_MODES = ['auto', 'manual'] as const;

/** Why a task with `redo: manual` waits for that retry. */
export const REDO_CAUSES = ['attempt_failed', 'lease_ended'] as const;
export type RedoCause = (typeof REDO_CAUSES)[number];

export const RECHECK_STATUSES = ['holds', 'regressed', 'error'] as const;
export type RecheckStatus = (typeof RECHECK_STATUSES)[number];

export const EVENT_TYPES = [
  'created',
  'imported',
  'baseline_taken',
  'claimed',
  'resumed',
  'tester_finished',
  'test_shown',
  'turned_back',
  'submitted',
  'completion_refused',
  'review_started',
  'verdict',
  'check_error',
  'wait_started',
  'wait_ended',
  'approval_requested',
  'correction_created',
  'lease_ended',
  'claim_overdue',
  'time_extended',
  'overdue',
  'failed',
  'blocked',
  'approved',
  'rejected',
  'retried',
  'reassigned',
  'amended',
  'cancelled',
  'superseded',
  'swept',
  'rechecked',
  'merge_checked',
  'reopened',
  'redacted',
  'history_deleted',
  'escalated',
  'escalation_closed',
] as const;

export const ESCALATION_REASONS = [
  'attempts_exhausted',
  'fixes_exhausted',
  'stuck_correcting',
  'stalled',
  'check_error',
  'needs_review',
  'blocked',
  'failed',
  'redo_manual',
  'regressed',
  'unclaimed',
  'overdue',
  'dependency_failed',
  'sweep_error',
  'imported_unverified',
  'write_refused',
  'table_out_of_date',
  'routine_failing',
  'canary_failed',
  'surveillance_late',
  'no_workers',
  'alerts_dropped',
] as const;

export const CHEAT_NAMES = [
  'do_nothing',
  'empty_table',
  'delete_rows',
  'placeholder_file',
  'touch_file',
  'delete_tests',
  'fake_runner',
] as const;
export type CheatName = (typeof CHEAT_NAMES)[number];
