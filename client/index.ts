export type { Audit } from '../core/contract/audit.ts';
export type { Criterion } from '../core/contract/criteria.ts';
export type { State, Verdict } from '../core/contract/enums.ts';
export type { ImportInput, ImportOutcome } from '../core/contract/imports.ts';
export type { ActionInput, TaskInput } from '../core/contract/requests.ts';
export type {
  Check,
  ClaimedTask,
  CreatedTask,
  DryRun,
  EscalationView as Escalation,
  Feedback,
  Health,
  IssuedToken,
  Page,
  Recollection,
  SearchResults,
  TaskDetail,
  TaskEvent,
  TaskView as Task,
  TokenView as Token,
  Verification,
} from '../core/contract/responses.ts';
export type { RoutineChanges, RoutineInput, RoutineView as Routine, SavedRoutine } from '../core/contract/routines.ts';
export type { SweepReport } from '../core/contract/surveillance.ts';
export type { ErrorCode } from '../core/errors.ts';
export type { Role } from '../core/roles.ts';
export { type Countersign, createClient } from './client.ts';
export { ApiError, type CallOptions, type ClientOptions, type Fetch } from './transport.ts';
