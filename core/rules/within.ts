import type { Check } from '../contract/responses.ts';
import { refuse } from '../errors.ts';
import type { Command } from '../task/commands.ts';
import { nextRound, type Review } from '../task/task.ts';
import type { StoredCriterion } from '../task/traits.ts';
import { endOfWait, mayPassLater, notYet } from '../task/within.ts';
import { timestamp } from '../time.ts';
import { note, type StepBuilder } from './step-builder.ts';

export interface Wait {
  /** The positions of the criteria that failed and still have time. */
  positions: number[];
  /** When the first of them runs out of time, in epoch milliseconds. */
  until: number;
}

/** Marks the failed checks that still have time as skipped. `wait` is undefined if there are none. */
export function findWait({ task }: StepBuilder, review: Review, found: Check[]): { checks: Check[]; wait?: Wait } {
  const { started_at } = review;
  if (!started_at) return { checks: found };
  const criterionAt = (index: number): StoredCriterion => task.criteria[index] as StoredCriterion;
  const endAt = (index: number): number => endOfWait(criterionAt(index), started_at);
  const positions = found.flatMap((check, index) =>
    mayPassLater(criterionAt(index), check) && hasTimeLeft(criterionAt(index), review) ? index : [],
  );
  if (positions.length === 0) return { checks: found };
  return {
    checks: found.map((check, index) => (positions.includes(index) ? notYet(criterionAt(index), check) : check)),
    wait: { positions, until: Math.min(...positions.map(endAt)) },
  };
}

/** Compares with the round's start and not its end, so that the last look is never before the time is up. */
export function hasTimeLeft(criterion: StoredCriterion, { started_at, due_at }: Review): boolean {
  return Boolean(started_at && due_at && Date.parse(due_at) < endOfWait(criterion, started_at));
}

/** The next full round is due when the time is up. Until then the workflow looks only at the checks that wait. */
export function startWait(step: StepBuilder, review: Review, { positions, until }: Wait, checks: Check[]): void {
  const due_at = timestamp(until);
  step.task.review = nextRound(review, { due_at, errors: 0, waiting: positions });
  const names = positions.map((index) => checks[index]?.name);
  const data = { attempt: step.task.attempts, checks: names, until: due_at };
  note(step, 'wait_started', `Waiting until ${due_at} for ${names.join(', ')}`, data);
}

export function endWait(step: StepBuilder, { round }: Command<'end_wait'>): void {
  const { task, now } = step;
  if (!task.review?.waiting || task.review.round !== round) refuse('wrong_state', 'This wait is over.');
  task.review = nextRound(task.review, { due_at: timestamp(now), errors: 0 });
  task.verification = null;
  note(step, 'wait_ended', 'The wait is over, so every check runs again', { attempt: task.attempts });
}
