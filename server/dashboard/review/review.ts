// Which attempt a task's page is about, and which part of its evidence it shows.
import { z } from 'zod';
import type { TaskEvidence } from '../../../core/contract/evidence.ts';
import { parse } from '../../../core/contract/parse.ts';
import type { TaskDetail } from '../../../core/contract/responses.ts';
import { CountersignError, refuse } from '../../../core/errors.ts';
import { asks, openQuestions } from '../../../core/task/questions.ts';
import { showEvidence } from '../../../operations/tasks/evidence.ts';
import type { Visit } from '../layout.ts';
import { pathWith, taskPath } from '../parts.ts';

const position = z.coerce.number().int().min(1).max(1_000_000).optional();

const reviewQuery = z.object({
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

export type ShownCheck = TaskEvidence['checks'][number];

export interface Review {
  visit: Visit;
  query: ReviewQuery;
  task: TaskDetail;
  /** Without an attempt if the latest has not been checked, and no other was asked for. */
  evidence: TaskEvidence;
  /** What `query.since` names. */
  earlier: TaskEvidence | undefined;
  /** A later attempt has been submitted. */
  isPast: boolean;
  /** The checks whose questions can be answered on this page. */
  asked: ShownCheck[];
}

export async function readReview(visit: Visit, task: TaskDetail): Promise<Review> {
  const query = parse(reviewQuery, visit.query);
  const found = await readEvidence(visit, task, query.attempt);
  const isOwn = found.task_id === task.id;
  const isShown = isOwn && (query.attempt !== undefined || found.attempt === task.verification?.attempt);
  const isPast = query.attempt !== undefined && query.attempt < task.attempts;
  const isAsked = isShown && !isPast && openQuestions(task).length > 0;
  // The task has the questions as they stand. The record of a round from before an upgrade has none.
  const checks = found.checks.map((check, index) => ({ ...check, ...(isAsked && task.verification?.checks[index]) }));
  const evidence = isShown
    ? { ...found, checks }
    : { ...nothingOf(task), attempts: isOwn ? found.attempts : [], corrects: isOwn ? found.corrects : found.task_id };
  const earlier = await readEarlier(visit, evidence, query.since);
  return { visit, query, task, evidence, earlier, isPast, asked: isAsked ? checks.filter(asks) : [] };
}

/** An agent may not read the evidence of another's task. It gets the latest checks without it, as from the API. */
async function readEvidence({ call }: Visit, task: TaskDetail, attempt: number | undefined): Promise<TaskEvidence> {
  try {
    return await showEvidence(call, task.id, { attempt });
  } catch (error) {
    if (attempt || !(error instanceof CountersignError) || error.code !== 'forbidden') throw error;
    const { attempt: latest = null, checks = [] } = task.verification ?? {};
    return { ...nothingOf(task), attempt: latest, checks, gaps: [error.message] };
  }
}

function nothingOf({ id }: TaskDetail): TaskEvidence {
  return { task_id: id, corrects: null, attempt: null, attempts: [], patch: null, checks: [], gaps: [] };
}

function readEarlier(
  { call }: Visit,
  later: TaskEvidence,
  since: number | undefined,
): Promise<TaskEvidence> | undefined {
  if (since === undefined) return undefined;
  if (later.attempt === null) refuse('not_found', `${later.task_id} has no checked attempt to compare.`);
  if (since > 0) return showEvidence(call, later.task_id, { attempt: since });
  return showEvidence(call, later.corrects ?? refuse('not_found', `${later.task_id} corrects no task.`));
}

/** The address of another part of the same attempt, unless `part` names an attempt. */
export function reviewPath({ task, evidence }: Review, part: ReviewQuery = {}): string {
  const given = Object.entries({ attempt: evidence.attempt ?? undefined, ...part });
  return pathWith(taskPath(task.id), Object.fromEntries(given.map(([name, value]) => [name, value?.toString()])));
}
