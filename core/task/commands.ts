import type { Check, Feedback } from '../contract/responses.ts';
import type { FieldName } from '../contract/task-fields.ts';
import type { Timestamp } from '../time.ts';
import type { Tester } from './acceptance.ts';
import type { FailedLanding } from './landing.ts';
import type { Baseline, Task } from './task.ts';
import type { StoredCriterion } from './traits.ts';
import type { CheckedLocation } from './verdict.ts';

/** The task version that a verification or decision is about. If the task has changed since, the command is refused. */
export interface ReviewedVersion {
  attempt: number;
  criteria_revision: number;
  /** The time of the verification. A retry can change the questions within one attempt and revision. */
  checked_at?: Timestamp | undefined;
}

/** A baseline not yet stored. The task accepts it only if its criteria are still at `criteria_revision`. */
export interface NewBaseline extends Baseline {
  /** The value of `{{started_at}}` in the baseline's queries. Later queries must use the same value. */
  started_at: Timestamp;
  criteria_revision: number;
}

/** A result that was submitted before, to this task or to one that it corrects. */
export interface Resubmission {
  task_id: string;
  attempt: number;
  agent: string;
  result: string;
  /** When that work began, for an imported task that has no claim on record. */
  started_at: Timestamp;
  new_claim_id: string;
}

/** New values for fields of a task. Only those that change are present. */
export type Redefinition = Partial<
  Pick<Task, 'title' | 'assignee' | 'due_at' | Exclude<FieldName, 'agent' | 'depends_on'>>
>;

interface Claiming {
  new_claim_id: string;
  workspace?: string | undefined;
}

interface FromAgent {
  actor: string;
  claim_id?: string | undefined;
}

interface FromOperator {
  actor: string;
  reason: string;
}

// Ids are made by the sender, which keeps `transition` pure.
interface CommandFields {
  /** `started_at` is for a claim that arrives after its work began, as one made in a task table does. */
  claim: Claiming & { actor: string; baseline?: NewBaseline | undefined; started_at?: Timestamp };
  heartbeat: FromAgent;
  add_tests: FromAgent & { tester: Tester };
  complete: FromAgent & Claiming & { result: string; traceparent?: string | undefined };
  fail: FromAgent & { reason: string };
  block: FromAgent & { reason: string };

  approve: FromOperator & ReviewedVersion & { override?: boolean | undefined };
  reject: FromOperator & ReviewedVersion;
  retry: FromOperator & { attempts?: number | undefined; resubmission?: Resubmission | undefined };
  reassign: FromOperator & { agent: string | null };
  amend: FromOperator & {
    criteria?: StoredCriterion[] | undefined;
    /** The rules merge these with the task's own, so that two amendments at once lose nothing. */
    add_criteria?: StoredCriterion[] | undefined;
    only_missing?: boolean | undefined;
    /** Unlike `fields.workspace`, this also takes the checks out of the first claim's folder. */
    workspace?: string | undefined;
    baseline?: NewBaseline | undefined;
    dependencies?: { depends_on: string[]; waiting_for: string[] } | undefined;
    fields?: Redefinition | undefined;
    drop_tests?: string[] | undefined;
  };
  cancel: FromOperator;
  /** `regressions` are the failures that the task's rechecks or its landing have found. */
  reopen: FromOperator & { regressions?: Feedback[]; landing?: FailedLanding };

  /** A round of checks has ended. */
  checked: ReviewedVersion &
    Partial<CheckedLocation> & {
      actor: null;
      round: number;
      checks: Check[];
      /** For each criterion: whether it passed at a base that is newer than the claim's. */
      passed_at_base?: (boolean | null)[];
    };
  /** The checks that waited under `within` in this round need no more time. */
  end_wait: { actor: null; round: number };
  /** A dry run has shown the message of this test of the tester's. */
  show_test: { actor: null; name: string };
  /** Time has passed. */
  tick: { actor: null };
  /** A surveillance sweep checks the task, and marks it neglected if it has been idle since `idle_before`. */
  sweep: { actor: null; idle_before: Timestamp | null };
  /** The task's routine has fired again. */
  supersede: { actor: null; by: string };
}

export type CommandType = keyof CommandFields;
export type Command<Type extends CommandType = CommandType> = { [T in Type]: { type: T } & CommandFields[T] }[Type];

const AGENT_COMMANDS = ['claim', 'heartbeat', 'complete', 'fail', 'block'] as const;
const OPERATOR_COMMANDS = ['approve', 'reject', 'retry', 'reassign', 'amend', 'cancel', 'reopen'] as const;
export const CALLER_COMMANDS = [...AGENT_COMMANDS, ...OPERATOR_COMMANDS] as const;
/** Every command that may be sent to a task's workflow. */
export const SENT_COMMANDS = [...CALLER_COMMANDS, 'add_tests', 'show_test', 'sweep', 'supersede'] as const;

export type SentCommand = Command<(typeof SENT_COMMANDS)[number]>;
