import type { RedoCause, State } from '../contract/enums.ts';
import type { Feedback, Verification } from '../contract/responses.ts';
import type { FieldValues } from '../contract/task-fields.ts';
import { fixId } from '../names.ts';
import { type Timestamp, timestamp } from '../time.ts';
import type { Tester } from './acceptance.ts';
import type { Base } from './commit.ts';
import type { Landing } from './landing.ts';
import { isFinal } from './states.ts';
import type { StoredCriterion } from './traits.ts';
import { failedAsOldWork } from './verdict.ts';

export interface Claim {
  id: string;
  agent: string;
  /** Reset after each review, so that review time does not count against the agent. */
  held_since: Timestamp;
  /** Null while the lease is suspended, and once it has ended. */
  expires_at: Timestamp | null;
  /** An ended claim is kept: its holder may still complete until somebody else claims. */
  ended: boolean;
  overdue: boolean;
  /** The outages until then have been added to `expires_at`. */
  extended_at?: Timestamp | undefined;
}

export interface Review {
  /** Counts the runs of the checks, so that each run is recorded once. */
  round: number;
  /** When to run the checks. Null if an operator has to act. */
  due_at: Timestamp | null;
  /** Rounds in a row that ended in an error. */
  errors: number;
  /** The retries are used up. Stays set while a sweep retries once more, so that the escalation stays open. */
  gave_up?: true;
  /** A sweep found this round's checks due for longer than COUNTERSIGN_STUCK_AFTER. */
  stuck?: true;
  /** When the attempt went under review, which is what `within` counts from. Earlier versions did not record it. */
  started_at?: Timestamp | undefined;
  /** The outages until then have been added to `started_at`. */
  extended_at?: Timestamp | undefined;
  /** The positions of the criteria that failed and still have time. They are looked at again until `due_at`. */
  waiting?: number[];
  /** The work was finished before anybody checked it, so a failed check goes to an operator. */
  old_work?: true;
}

/** What the checks measured before any work: at the first claim or, without one, when the task was created. */
export interface Baseline {
  taken_at: Timestamp;
  /** For each criterion that needs a baseline, the digest of its stored snapshot. */
  snapshots: (string | null)[];
  /** Every check of the outside world passed before the work, so a later pass proves nothing. */
  passed_before_work: boolean;
  /** The same for each criterion, or null if that is not known. Left out if `passed_before_work` is all that is known. */
  passed?: (boolean | null)[];
  /** The task was verified and reopened since, and others have been at work meanwhile. */
  predates_reopening?: true;
  /** Guards that found nothing to guard, which is often a typo. */
  warnings: string[];
  /** Absent outside a git repository, and before its first commit. */
  base?: Base | undefined;
  /** The work was verified, and did not land. `base` is then the target's tip. */
  landing?: Landing | undefined;
}

/** Everything the rules know about a task. The fields match the columns of its row. */
export interface Task extends Omit<FieldValues, 'agent'> {
  id: string;
  /** Incremented by each step. A step is recorded only if the task is still at the revision it was decided on. */
  revision: number;
  state: State;
  title: string;
  /** The author's `agent`. */
  assignee: string | null;
  /** `workspace` was set by the first claim, because the author gave none. */
  workspace_from_claim: boolean;
  /** The first claim's folder. A relative `workspace` is resolved against it, not against the main checkout. */
  worktree: string | null;
  baseline: Baseline | null;
  tester: Tester | null;
  /** `due` as a time. A duration counts from the root task's creation. */
  due_at: Timestamp | null;
  /** `due_at` passed before the task ended. */
  overdue: boolean;
  /** The value of `{{date}}`. */
  date: string;
  /** Set while an unfinished task with `redo: manual` waits for an operator's retry. */
  redo_cause: RedoCause | null;
  criteria: StoredCriterion[];
  criteria_revision: number;
  /** The part of `depends_on` that was unmet when the row was read. */
  waiting_for: string[];
  /** Submissions so far. */
  attempts: number;
  claim: Claim | null;
  /** Leases that ran out since the last submission. */
  ended_leases: number;
  /** Everybody who claimed or submitted this task or those it corrects. */
  contributors: string[];
  /** Why its agent stopped, in `block` or `fail`. */
  stop_reason: string | null;
  review: Review | null;
  verification: Verification | null;
  feedback: Feedback[];
  root_id: string;
  fix_number: number;
  correction_task_id: string | null;
  routine_id: string | null;
  /** The number of the routine's firing that created this task, from 1. */
  occurrence: number | null;
  /** Set for imported tasks, the only ones that may have no criteria. */
  import_id: string | null;
  metadata: Record<string, unknown>;
  /** A canary or sweep task. It is left out of lists and statistics, and is never corrected or escalated. */
  hidden: boolean;
  /** Set once a final task has lost its texts and criteria. */
  redacted_at: Timestamp | null;
  /** When the task last made progress. In a correcting loop, claims and heartbeats do not count. */
  idle_since: Timestamp;
  /** A sweep found the task idle for too long. */
  neglected: boolean;
  created_at: Timestamp;
  updated_at: Timestamp;
  /** The time of the first claim. A correction task has its root task's. */
  started_at: Timestamp | null;
}

/** What a new task and a correction task both start with. */
export function initialFields(now: number) {
  return {
    revision: 1,
    state: 'pending',
    criteria_revision: 1,
    attempts: 0,
    claim: null,
    ended_leases: 0,
    stop_reason: null,
    redo_cause: null,
    review: null,
    verification: null,
    correction_task_id: null,
    idle_since: timestamp(now),
    neglected: false,
    created_at: timestamp(now),
    updated_at: timestamp(now),
  } satisfies Partial<Task>;
}

export function correctionOf(task: Task, now: number): Task {
  const fixNumber = task.fix_number + 1;
  const id = fixId(task.root_id, fixNumber);
  // The deadline is about the work, so it passes to the correction task, unless a verified task has met it.
  const deadline = task.due_at && { overdue: false, due_at: task.state === 'verified' ? null : task.due_at };
  return { ...task, ...initialFields(now), id, fix_number: fixNumber, ...deadline };
}

/** Falls back to the creation time: without a claim, the work may have begun at any time since then. */
export function startOfWork(task: Task): Timestamp {
  return task.started_at ?? task.created_at;
}

/** An imported task may be under way, or even done, with no claim on record. */
export function awaitsFirstClaim(task: Task): boolean {
  return task.started_at === null && (task.state === 'pending' || task.state === 'correcting');
}

export function liveClaim(task: Task): Claim | null {
  return task.claim?.ended === false ? task.claim : null;
}

/** The current or last holder of the task, or else its assignee. */
export function agentOf(task: Task): string | null {
  return task.claim?.agent ?? task.assignee;
}

type Standing = Pick<Task, 'state' | 'attempts' | 'max_attempts' | 'stop_reason' | 'redo_cause'>;

/** An attempt is used up when it gets a verdict, so an attempt under review still counts as left. */
export function attemptsLeft(task: Standing): number {
  return task.max_attempts - task.attempts + (task.state === 'pending_review' ? 1 : 0);
}

/** The lowest `max_attempts` that the task can be given: it keeps the attempts that it has made, and its next one. */
export function fewestAttempts({ attempts, max_attempts, state }: Task): number {
  return Math.min(max_attempts, state === 'pending_review' ? attempts : attempts + 1);
}

export function isExhausted(task: Standing): boolean {
  return task.state === 'correcting' && attemptsLeft(task) === 0;
}

export function isBlocked(task: Standing): boolean {
  return task.stop_reason !== null && (task.state === 'pending' || task.state === 'correcting');
}

/** No agent can claim the task before an operator's retry. */
export function needsRetry(task: Standing): boolean {
  return isBlocked(task) || isExhausted(task) || Boolean(task.redo_cause);
}

export function nextRound(review: Review, fields: Omit<Review, 'round' | 'started_at'>): Review {
  const { round, started_at, extended_at, old_work } = review;
  return {
    round: round + 1,
    ...fields,
    ...(started_at && { started_at }),
    ...(extended_at && { extended_at }),
    ...(old_work && { old_work }),
  };
}

export function awaitsApproval(task: Task): boolean {
  return task.review?.due_at === null && task.review.errors === 0 && !failedAsOldWork(task);
}

/** The task ended unverified and has no correction task. */
export function endedUnverified(task: Task): boolean {
  return ['rejected', 'failed', 'cancelled'].includes(task.state) && task.correction_task_id === null;
}

/** Only an imported task stays in `done`, and nothing happens to it until an operator acts. */
export function needsWorkflow(task: Task): boolean {
  return !isFinal(task.state) && task.state !== 'done';
}
