import type { z } from 'zod';
import type { TestFile } from '../core/contract/acceptance.ts';
import type { ChangeSummary, DiffQuery } from '../core/contract/changes.ts';
import type { CommonFields, Criterion } from '../core/contract/criteria.ts';
import type { Mask } from '../core/secrets.ts';
import type { Acceptance } from '../core/task/acceptance.ts';
import type { ClaimPeriod } from '../core/task/changes.ts';
import type { Finding } from '../core/task/criteria.ts';
import type { FieldKind, Placeholders } from '../core/task/placeholders.ts';
import type { IfShared } from '../core/task/round.ts';
import type { DeclaredTraits, Traits } from '../core/task/traits.ts';
import type { HttpCredentials } from './http/credentials.ts';
import type { JudgeInput } from './judge/judge.ts';
import type { CacheUse } from './sandbox/home.ts';
import type { Sandbox } from './sandbox/sandbox.ts';
import type { Query, SourceAnswer, SourceRows } from './sql/sources.ts';
import type { Targets } from './targets.ts';

type Written<Type extends string, Fields extends z.ZodRawShape> = { type: Type } & CommonFields &
  z.output<z.ZodObject<Fields>>;

/** All that Countersign knows about one type of criterion. */
export interface CriterionDefinition<
  Type extends string = string,
  Fields extends z.ZodRawShape = z.ZodRawShape,
  Snapshot = unknown,
> {
  type: Type;
  /** Zod schemas, by field name. The common fields, such as `name`, are added, and any other is refused. */
  fields: Fields;
  /** Rules that span several fields, as in zod's `superRefine`. */
  refine?(criterion: Written<Type, Fields>, context: z.RefinementCtx): void;
  /** What the criterion asks for, in words that follow "expected". */
  expects(criterion: Written<Type, Fields>): string;
  /** A field that agents and operators should see beside that sentence, such as a query. */
  detailField?: NoInfer<keyof Fields & string>;
  /**
   * The fields that take placeholders, and what each holds. A nested field is named with dots, and lists add nothing:
   * `evidence.files`. Paths, globs and URLs reach `check` with their values in them; `query` binds those of SQL.
   * With this key, even an empty one, a placeholder in any other field gets a warning.
   */
  placeholders?: Record<string, FieldKind>;
  /** 30s if left out. */
  defaultTimeout?: string;
  /** `placeholders` replaces those that the fields have. It is not open to plug-ins. */
  traits?(
    criterion: Written<Type, Fields>,
  ): DeclaredTraits<NoInfer<keyof Fields & string>> & Pick<Traits, 'placeholders'>;
  /** Runs on the server when a task is created or amended. */
  validate?(criterion: Written<Type, Fields>, context: ValidationContext): Problem[] | Promise<Problem[]>;
  /**
   * Returns `fail` if the work is at fault, and `error` if the check cannot tell. Throws for a fault that is worth
   * retrying at once, which is an `error` after the third try.
   */
  check(
    criterion: Written<Type, Fields>,
    context: CheckContext,
    before: Before<Snapshot>,
  ): CheckResult<Snapshot> | Promise<CheckResult<Snapshot>>;
  /** With the trait `judge`: what to ask the judge, or a finding if the evidence cannot be had. */
  askJudge?(
    criterion: Written<Type, Fields>,
    context: Pick<CheckContext, 'query'>,
  ): Promise<Pick<JudgeInput, 'rubric' | 'evidence'> | Finding>;
  /** For `task diff`: the changes since the baseline, in more detail than a check keeps. Not open to plug-ins. */
  readChanges?(
    criterion: Written<Type, Fields>,
    context: ChangesContext,
    before: Snapshot,
    query: ChangesQuery,
  ): Promise<ChangeSummary | Finding>;
  /** For the probe: what the check looks at, and so what an agent could tamper with. Not open to plug-ins. */
  targets?(criterion: Written<Type, Fields>): Targets<Snapshot>;
}

export type ChangesContext = Pick<CheckContext, 'query' | 'claimPeriods'>;

/** `until` is that of an earlier check's summary. */
export type ChangesQuery = DiffQuery & { until: string | undefined };

/** Returns its argument. It is there so that TypeScript infers each method's `criterion` from `fields`. */
export function defineCriterion<const Type extends string, Fields extends z.ZodRawShape, Snapshot = unknown>(
  definition: CriterionDefinition<Type, Fields, Snapshot>,
): CriterionDefinition<Type, Fields, Snapshot> {
  return definition;
}

/** A criterion of a definition's type, as an author writes it. */
export type CriterionOf<Definition> = Definition extends {
  type: infer Type;
  fields: infer Fields extends z.ZodRawShape;
}
  ? { type: Type } & CommonFields & z.input<z.ZodObject<Fields>>
  : never;

/** The valid values of a definition's `fields`, for functions outside it. */
export type FieldsOf<Fields extends z.ZodRawShape> = z.output<z.ZodObject<Fields>>;

/** A warning goes to the task's author. An error refuses the task. */
export type Problem = { warning: string } | { error: string; field: string };

export interface ValidationContext {
  /** Plans a query without running it. Undefined if its source has just been found unreachable. */
  planQuery(query: Pick<Query, 'sql' | 'source'>): Promise<SourceAnswer | undefined>;
  /** Runs a quick query, such as one of the catalog. */
  query: CheckContext['query'];
  /** The value of COUNTERSIGN_JUDGE. */
  judge: string | undefined;
}

/** What the person who runs a worker lets criteria do. */
export interface CheckPermissions {
  /** The whole environment of a command. Null when commands are off. */
  commandEnv: Record<string, string> | null;
  /** Confines commands. Undefined if they are off, or the operator has turned it off. */
  sandbox?: Sandbox | undefined;
  /** The values in that environment that are masked in what a check observes. */
  commandSecrets?: string[] | undefined;
  /** Known shapes of credentials are masked there too. */
  masksIntake?: boolean;
  httpHosts: string[];
  /** By the name of the variable that holds each. */
  httpCredentials?: Record<string, HttpCredentials>;
}

export interface CheckedCommit {
  base: string;
  /** The files that differ from that commit, relative to the workspace. */
  changed: string[];
  /** Hidden files are in the checkout, so a finding must quote no output and no failure's message. */
  hidesOutput: boolean;
}

/** What the task's tester has left, and how to run it. */
export interface AcceptanceRound {
  tester: Acceptance;
  readFiles(): Promise<TestFile[]>;
  /** The workspace in a further checkout of the commit, after `setup`. No other check runs there. */
  checkOut(): Promise<string | Finding>;
}

/** What the checks of one fresh checkout share. */
export interface SharedCheckout {
  criteria: Criterion[];
  /** The hidden files, relative to the workspace. */
  hidden: string[];
  /** Calls `make` for the first check that asks with this key, and gives later ones the same result. */
  once<Result>(key: string, make: () => Result): Result;
  /** The workspace with a commit's files, where no command has run. It is only to be read. */
  untouched(commit: 'base' | 'head'): Promise<string | Finding>;
  acceptance: AcceptanceRound | undefined;
  /** The same for checks with one command, if no other command runs between them. */
  turn: number;
  /** Every command is run through this. A baseline that is made from a verdict gets only the runs that `once` has kept. */
  watch<Exit extends { exitCode: number | null }>(
    workspace: string,
    run: () => Promise<Exit | Finding>,
  ): Promise<Exit | Finding>;
}

export interface CheckContext extends CheckPermissions {
  /** What the agent says that it did. Null at the baseline, on a runner, and in a dry run that was given none. */
  result: string | null;
  placeholders: Placeholders;
  /** Masks secrets and credentials. A check that cuts a text does this first, since half of one is not recognised. */
  mask: Mask;
  /** When the other tasks that these labels name were claimed, and the time now by the same clock. */
  claimPeriods(labels: string[]): Promise<{ periods: ClaimPeriod[]; now: number }>;
  /** Reads a source in a read-only transaction. Returns a finding if the query gives no answer. */
  query(query: Query): Promise<SourceRows | Finding>;
  /** The real path of the task's workspace, or why there is none. */
  workspace(): Promise<string | Finding>;
  /** The worker's folder of hidden tests, which may lie inside the workspace. Not open to plug-ins. */
  hiddenRoot?: string | undefined;
  /** Turns an agent's absolute path into the worker's, which differs in a container. Not open to plug-ins. */
  toWorkerPath?(path: string): string | undefined;
  /** Set if the baseline was taken in another checkout: under `commit: true`, and by `verify`. */
  commit?: CheckedCommit | undefined;
  /**
   * With `commit`: the workspace in a new checkout of the base commit, after `setup`, and with these files of the
   * checked commit copied over it, or removed if that commit deletes them. It is removed when the round ends.
   */
  checkOutBase?(paths: string[]): Promise<string | Finding>;
  /** Set under `commit: true`. Not open to plug-ins. */
  checkout?: SharedCheckout | undefined;
  /** How commands use the project's cache. By default they get a throwaway copy. */
  cache?: CacheUse | undefined;
  /** Globs of the files that the task's own checks write. */
  reports: string[];
  /** When this round began, by the clock of the machine that has the files. */
  beganAt: number | undefined;
  /** The round runs commands in the workspace: after a guard's first run, and before any other check of files. */
  hasCommands?: boolean | undefined;
  /** In a guard's second run, after the task's commands: the `stamp` that its first run returned. */
  earlierStamp: string | null;
  /** A finding's `evidence` will be stored. Otherwise a check should go to no expense for it. */
  keepsEvidence: boolean;
  /** Temporal will not run this round's activity again. */
  isLastTry: boolean;
  timeoutMs: number;
  /** Aborts at the criterion's timeout. */
  signal: AbortSignal;
  /** Aborts when the whole round is cancelled. */
  cancelled: AbortSignal;
}

/** The `snapshot` that the check returned at the baseline: null if there is none, undefined if the work has not begun. */
export type Before<Snapshot> = Snapshot | null | undefined;

export type CheckResult<Snapshot> = Finding & {
  /** What was measured, as JSON. It is kept only from the run at the first claim, which the trait `baseline` demands. */
  snapshot?: Snapshot;
  /** At the baseline: why this would guard less than its author thinks. */
  warning?: string | undefined;
  /** From a guard: a fingerprint of what it saw, which its second run gets as `earlierStamp`. */
  stamp?: string;
  ifShared?: IfShared | undefined;
  /** From a guard that failed: work is missing, which no change by others can excuse. */
  lacksWork?: boolean | undefined;
};

export const NO_RESULT: Finding = { status: 'skipped', observed: 'no result was given' };

export const WAITS_FOR_OPERATOR: Finding = { status: 'skipped', observed: 'nothing that a program can judge' };

/** A baseline that is taken now would have the work in it, and so pass every guard. */
export const NO_BASELINE: Finding = {
  status: 'error',
  observed:
    'there is no baseline from before the work; an operator has to look at it, and approve with an override or reject',
  lasting: true,
};

export function isFinding(value: unknown): value is Finding {
  return typeof value === 'object' && value !== null && 'observed' in value;
}

/** For evidence that does not settle a check. The question is one sentence, and yes means that the work is right. */
export function ask(question: string, observed: string): Finding {
  return { status: 'skipped', question, observed };
}

/** A yes passes the whole check, so a finding that asks already keeps its question beside the new one. */
export function alsoAsk<Found extends Finding>(finding: Found, question: string, observed: string): Found {
  return { ...finding, ...ask([finding.question, question].filter(Boolean).join(' '), observed) };
}

export function passIf(holds: boolean, observed: string): Finding {
  return { status: holds ? 'pass' : 'fail', observed };
}
