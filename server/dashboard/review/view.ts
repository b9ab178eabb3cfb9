// Which part of a task's evidence its page shows.
import { z } from 'zod';
import type { TaskEvidence } from '../../../core/contract/evidence.ts';
import type { TaskDetail } from '../../../core/contract/responses.ts';
import type { Visit } from '../layout.ts';
import { pathWith, taskPath } from '../parts.ts';

const position = z.coerce.number().int().min(1).max(1_000_000).optional();

export const reviewQuery = z.object({
  /** The latest by default. */
  attempt: position,
  /** Only what differs from this attempt. 0 is the last attempt of the task that this one corrects. */
  since: z.coerce.number().int().min(0).max(1_000_000).optional(),
  /** Only this check, with all its tests and rows. */
  check: position,
  /** Only this file of the patch, however long. */
  file: position,
});
export type ReviewQuery = z.output<typeof reviewQuery>;

export interface Review {
  visit: Visit;
  query: ReviewQuery;
  task: TaskDetail;
  evidence: TaskEvidence;
}

export type ShownCheck = TaskEvidence['checks'][number];

/** The address of another part of the same attempt, unless `part` names an attempt. */
export function reviewPath({ task, evidence }: Review, part: ReviewQuery = {}): string {
  const given = Object.entries({ attempt: evidence.attempt ?? undefined, ...part });
  return pathWith(taskPath(task.id), Object.fromEntries(given.map(([name, value]) => [name, value?.toString()])));
}

/** "10,000 rows" */
export function many(amount: number, noun: string): string {
  return `${amount.toLocaleString('en')} ${noun}${amount === 1 ? '' : 's'}`;
}
