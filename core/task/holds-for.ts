// `holds_for`: what a verified task's rechecks have found. None of it changes the task or its verdict.
import type { RecheckStatus } from '../contract/enums.ts';
import type { Check } from '../contract/responses.ts';
import { durationMs, type Timestamp, timestamp } from '../time.ts';
import { asks } from './questions.ts';
import type { Task } from './task.ts';
import { failureKey } from './verdict.ts';

/** By the position of each check's criterion. */
export type ChecksByPosition = Record<number, Check>;

export interface RecheckState {
  /** Null before the first recheck. */
  status: RecheckStatus | null;
  /** The latest check of each criterion. */
  checks: ChecksByPosition;
  /** The failures that no later recheck has seen pass. */
  failures: ChecksByPosition;
}

/** When the task's last `holds_for` ends. Null if the task has nothing to check again. */
export function holdsUntil(task: Task): Timestamp | null {
  const ends = heldCriteria(task).map(({ until }) => until);
  return ends.length > 0 ? timestamp(Math.max(...ends)) : null;
}

/** The positions of the criteria that still have to hold at `time`. */
export function positionsToRecheck(task: Task, time: Timestamp): number[] {
  return heldCriteria(task).flatMap(({ position, until }) => (until > Date.parse(time) ? position : []));
}

/** A yes at the verdict stands for as long as a recheck asks the same question about the same observation. */
export function withAnswers({ verification }: Task, found: ChecksByPosition): ChecksByPosition {
  const entries = Object.entries(found).map(([position, check]) => {
    const answered = verification?.checks[Number(position)];
    const isAnswered =
      answered?.answered_by &&
      asks(check) &&
      check.question === answered.question &&
      failureKey([check]) === failureKey([answered]);
    return [position, isAnswered ? { ...check, status: 'pass', answered_by: answered.answered_by } : check];
  });
  return Object.fromEntries(entries);
}

/** A check that could not run, or that asks, shows neither that the work broke nor that it was fixed, so it changes no failure. */
export function afterRecheck(before: RecheckState, found: ChecksByPosition): RecheckState {
  const having = (checks: ChecksByPosition, keep: (position: number) => boolean): ChecksByPosition =>
    Object.fromEntries(Object.entries(checks).filter(([position]) => keep(Number(position))));
  const failures = {
    ...having(before.failures, (position) => found[position]?.status !== 'pass'),
    ...having(found, (position) => found[position]?.status === 'fail'),
  };
  const allPass = Object.values(found).every(({ status }) => status === 'pass');
  const status = Object.keys(failures).length > 0 ? 'regressed' : allPass ? 'holds' : 'error';
  return { status, checks: { ...before.checks, ...found }, failures };
}

/** A failing check that an operator overrode never held, so it cannot regress. */
function heldCriteria({ state, hidden, criteria, verification }: Task): { position: number; until: number }[] {
  if (state !== 'verified' || hidden || !verification) return [];
  return criteria.flatMap(({ holds_for }, position) =>
    holds_for === undefined || verification.checks[position]?.status === 'fail'
      ? []
      : { position, until: Date.parse(verification.at) + durationMs(holds_for) },
  );
}
