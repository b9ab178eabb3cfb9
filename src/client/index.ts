export type { Criterion } from '../core/contract/criteria.ts';
export type { ActionInput, TaskInput } from '../core/contract/requests.ts';
export type {
  Check,
  ClaimedTask,
  CreatedTask,
  DryRun,
  EscalationView as Escalation,
  Feedback,
  IssuedToken,
  Page,
  TaskDetail,
  TaskEvent,
  TaskView as Task,
  TokenView as Token,
  Verification,
} from '../core/contract/responses.ts';
export type { ErrorCode } from '../core/errors.ts';
export type { Role } from '../core/roles.ts';
export type { State } from '../core/states.ts';
export type { Verdict } from '../core/verdict.ts';
export { type Countersign, createClient } from './client.ts';
export { ApiError, type CallOptions, type ClientOptions } from './transport.ts';
