export type { Audit, AuditQuery, PeriodAudit } from '../core/contract/audit.ts';
export type { ChangedRow, ChangeSummary, TaskDiff } from '../core/contract/changes.ts';
export type { CriterionType } from '../core/contract/criteria.ts';
export type { Applied, ApplyOutcome } from '../core/contract/definitions.ts';
export type { Draft, DraftInput, Worksheet, WorksheetGroup } from '../core/contract/drafts.ts';
export type { State, Verdict } from '../core/contract/enums.ts';
export type { Patch, TaskEvidence as Evidence } from '../core/contract/evidence.ts';
export type { FileDiff, Gate, GateQuery } from '../core/contract/git.ts';
export type { ImportInput, ImportOutcome } from '../core/contract/imports.ts';
export type { EscalationReport, TaskReport, WebhookEvent } from '../core/contract/notifications.ts';
export type { Cheat, ProbeResult } from '../core/contract/probe.ts';
export type {
  Check,
  DryRun,
  EscalationView as Escalation,
  Feedback,
  Health,
  IssuedToken,
  Page,
  SearchMatch as Recollection,
  SearchResults,
  TaskEvent,
  TokenView as Token,
  TwoWayPage,
  VerificationView as Verification,
} from '../core/contract/responses.ts';
export type { Route } from '../core/contract/routes.ts';
export type { SweepReport } from '../core/contract/surveillance.ts';
export type { ErrorCode } from '../core/errors.ts';
export type { Role } from '../core/roles.ts';
export { type Countersign, createClient } from './client.ts';
export type { Fetch } from './fetch.ts';
export { ApiError, type CallOptions, type ClientOptions } from './transport.ts';
export type {
  ActionInput,
  AmendOutcome,
  AmendPreview,
  ApplyInput,
  AwaitedTask,
  BulkAmendment,
  BulkOutcome,
  ClaimedTask,
  CreatedTask,
  Criterion,
  Definitions,
  Exported,
  Routine,
  RoutineChanges,
  RoutineInput,
  SavedRoutine,
  Task,
  TaskDetail,
  TaskInput,
  VerdictStatus,
} from './types.ts';
export type { WaitOptions } from './wait.ts';
