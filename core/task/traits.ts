import type { Criterion } from '../contract/criteria.ts';

/** How the engine has to treat a criterion. A trait that is left out is false. */
export interface DeclaredTraits<Field extends string = string> {
  /** The check compares with a baseline. These fields define what is measured: amending one needs a new baseline. */
  baseline?: Field[] | undefined;
  /** The check reads the task's workspace, so it runs on the task's runner if it has one. */
  needs_workspace?: boolean | undefined;
  /** The check has a meaning only in a task with `commit: true`. */
  needs_commit?: boolean | undefined;
  /** The check runs alone, after the fast ones, on the queue for slow checks. */
  runs_command?: boolean | undefined;
  /** The check reads only the agent's result. The audit flags tasks that have only such checks. */
  reads_only_result?: boolean | undefined;
  /** Decided last, and only if nothing else has failed: by the judge if `judge` is set, or else by an operator. */
  waits_for_person?: boolean | undefined;
  /** `files` are read from the workspace and shown to the judge. */
  judge?: { files: string[] } | undefined;
  /** The check asserts that something has not changed, so it runs again after the task's commands. */
  is_guard?: boolean | undefined;
  /** A worker pause can make the check time out, so a failure during a pause is retried. */
  uses_network?: boolean | undefined;
  /** Globs of the workspace's files that the check writes. Guards leave them out. */
  writes?: string[] | undefined;
}

export interface Traits extends DeclaredTraits {
  /** What the criterion asks for, in words that follow "expected". */
  expected: string;
  /** The field to show beside `expected`, such as a query. */
  detail_field?: string | undefined;
  default_timeout?: string | undefined;
  /** The placeholders that the criterion uses, such as `result.url`. Without it, its paths and URLs are literal. */
  placeholders?: string[] | undefined;
  /** The criterion was written when `{{task_id}}` and `{{started_at}}` were the only placeholders. Others are text. */
  braces_are_text?: boolean | undefined;
  /** The check gives the same answer whatever was done, as `select 1` does. The audit counts it as weak. */
  looks_at_nothing?: boolean | undefined;
  /** The name of the caller who gave the criterion. 0.3.0 did not record it. */
  author?: string | undefined;
}

/**
 * A criterion as a task or routine stores it. Traits are computed at create or amend, so workflows and SQL need no
 * type-specific code, and are stored inline, so no copy can lose them.
 */
export type StoredCriterion = Criterion & { traits: Traits };

export function writtenBy(author: string, criteria: StoredCriterion[]): StoredCriterion[] {
  return criteria.map((criterion) => ({ ...criterion, traits: { ...criterion.traits, author } }));
}
