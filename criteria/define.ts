import type { Finding } from '../core/task/criteria.ts';
import type { SourceQuery, Sources } from './sql/sources.ts';

/** What whoever runs a worker lets criteria do to it. */
export interface CheckPermissions {
  /** The whole environment of a command. Null when commands are off. */
  commandEnv: Record<string, string> | null;
  httpHosts: string[];
}

/**
 * All that a checker may look at. It returns `error` for what will be just as broken in a second, and throws for what
 * is worth trying again at once.
 */
export interface CheckContext extends CheckPermissions {
  /** Null in a dry run that was given none. */
  result: string | null;
  sources: Sources;
  placeholders: SourceQuery['values'];
  /** Globs of the files that the task's own checks write. */
  reports: string[];
  /** The real path of the task's workspace, or why there is none. */
  workspace(): Promise<string | Finding>;
  /** When this round began, by the clock of the machine that has the files. */
  beganAt: number | undefined;
  /** The `stamp` that this criterion gave before the round's commands, if this is the look after them. */
  earlierStamp: string | null;
  /** Temporal will not run this round's activity again. */
  isLastTry: boolean;
  /** Aborts at the criterion's timeout. */
  signal: AbortSignal;
  /** Aborts when the whole round is dropped. */
  cancelled: AbortSignal;
}

/** What was measured at the baseline: null if nothing was there to measure, undefined if this is the baseline. */
export type Before<Snapshot> = Snapshot | null | undefined;

/**
 * A checker that compares with "before" also says what it measured now, in case this is the baseline, and what about
 * that would leave the work unguarded.
 */
export type CheckResult<Snapshot> = Finding & { snapshot?: Snapshot; warning?: string | undefined; stamp?: string };

export const NO_RESULT: Finding = { status: 'skipped', observed: 'no result was given' };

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

export function passIf(holds: boolean, observed: string): Finding {
  return { status: holds ? 'pass' : 'fail', observed };
}
