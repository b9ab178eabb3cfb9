import type { State } from '../contract/enums.ts';
import type { ImportRow } from '../contract/imports.ts';
import { refuse } from '../errors.ts';
import { occurrenceId } from '../names.ts';
import { criterionName, needsBaseline, toCheck, usesStartTime } from '../task/criteria.ts';
import { newTask } from '../task/job.ts';
import { DEFAULT_POLICY } from '../task/policy.ts';
import { dayIn, occurrenceOf, type Routine } from '../task/routine.ts';
import type { Step } from '../task/step.ts';
import type { Task } from '../task/task.ts';
import type { StoredCriterion } from '../task/traits.ts';
import { listSome } from '../text.ts';
import { timestamp } from '../time.ts';
import { startLease } from './leases.ts';
import { addVerification, scheduleChecks } from './review.ts';
import { moveTo, type StepBuilder } from './step-builder.ts';

/** The agent recorded for a submission when the row names none. */
const UNKNOWN_AGENT = 'unknown';

/** Keyed by status, then by verification status. Missing pairs are contradictory and get refused. */
const STATE_OF: Record<ImportRow['status'], Partial<Record<ImportRow['verification_status'], State>>> = {
  pending: { none: 'pending', correcting: 'correcting' },
  claimed: { none: 'in_progress', correcting: 'in_progress' },
  in_progress: { none: 'in_progress', correcting: 'in_progress' },
  done: {
    none: 'done',
    pending_review: 'pending_review',
    verified: 'verified',
    correcting: 'correcting',
    rejected: 'rejected',
  },
  failed: { none: 'failed', correcting: 'failed', rejected: 'rejected' },
  cancelled: { none: 'cancelled', correcting: 'cancelled' },
};

type ValidRow = Omit<ImportRow, 'acceptance_criteria'> & { acceptance_criteria: StoredCriterion[] };

export interface ImportedRow {
  routine?: Routine | undefined;
  /** The row's task. For a recurring row this is its last run, or undefined if it only waits for its next run. */
  step?: Step | undefined;
  warnings: string[];
}

interface ImportContext {
  importId: string;
  operator: string;
  now: number;
  /** The row's dependencies that are not verified. */
  waitingFor: string[];
}

export function recurs({ cron, every }: Pick<ImportRow, 'cron' | 'every'>): boolean {
  return cron !== null || every !== null;
}

/** Converts a row of the user's task table to a task, a routine or both. */
export function fromRow(row: ValidRow, context: ImportContext): ImportedRow {
  const { importId, now, waitingFor } = context;
  const { id, title, description, agent_name, acceptance_criteria, cron, every, time_zone } = row;
  const { depends_on, max_attempts, lease, workspace, runner } = row;
  const job = {
    title,
    description,
    agent: agent_name,
    criteria: acceptance_criteria,
    depends_on,
    max_attempts,
    lease,
    workspace,
    runner,
    params: row.params,
  };
  const routine = recurs(row)
    ? { id, job, cron, every, time_zone, paused: true, import_id: importId, metadata: row.metadata }
    : undefined;
  // A recurring row goes back to pending after each run, and may keep that run's verification status.
  const status = routine && row.status === 'pending' && row.verification_status !== 'none' ? 'done' : row.status;
  let state = STATE_OF[status][row.verification_status];
  if (!state)
    refuse('invalid', `the status ${row.status} contradicts the verification status ${row.verification_status}`);
  if (routine && state === 'pending' && row.last_result === null) return { routine, warnings: [] };
  if (routine && state === 'pending')
    return { routine: { ...routine, metadata: { ...row.metadata, last_result: row.last_result } }, warnings: [] };

  const warnings: string[] = [];
  if (state === 'in_progress' && agent_name === null) {
    state = row.verification_status === 'correcting' ? 'correcting' : 'pending';
    warnings.push(`it is ${row.status} and names no agent, so it is open to be claimed`);
  }
  const unknown = unknownStart(row);
  if (unknown && state === 'in_progress') {
    state = row.verification_status === 'correcting' ? 'correcting' : 'pending';
    warnings.push(`${unknown}, so ${agent_name} has to claim it again, and only later work is checked`);
  }
  if (unknown && (state === 'pending_review' || state === 'done')) {
    state = 'done';
    warnings.push(`${unknown}, so it rests in done. Amend its criteria, or look at the work and approve or reject it`);
  }
  const unmet = listSome(waitingFor);
  if (state === 'pending_review' && unmet) {
    // A review does not wait for dependencies, so it could verify the task before them.
    state = 'done';
    warnings.push(
      `it waits for ${unmet}, so it rests in done. Once that is verified: countersign task retry ${routine ? occurrenceId(id, 1) : id}`,
    );
  }
  if (state === 'verified' && unmet) warnings.push(`it is verified, although it depends on ${unmet}, which is not`);
  const updated = row.updated_at === null ? now : Date.parse(row.updated_at);
  if (updated > now) warnings.push(`updated_at lies in the future (${row.updated_at}), so it counts as now`);
  const age = Math.min(updated, now);
  const task = routine ? occurrenceOf(routine, 1, age) : newTask(id, job, age);
  // With no claim on record, `{{started_at}}` is the task's creation.
  if (row.started_at !== null) task.created_at = timestamp(Math.min(Date.parse(row.started_at), age));
  task.date = dayIn(routine?.time_zone ?? 'UTC', Date.parse(task.created_at));
  return {
    routine,
    warnings,
    step: putInState(
      state,
      { ...task, waiting_for: waitingFor, import_id: importId, metadata: row.metadata },
      row,
      context,
    ),
  };
}

/** Why work that began before the import cannot be checked, if it cannot. */
function unknownStart({ acceptance_criteria: criteria, started_at }: ValidRow): string | undefined {
  for (const [index, criterion] of criteria.entries()) {
    const name = criterionName(criterion, index);
    if (needsBaseline(criterion)) return `${name} needs a baseline from before the work`;
    if (started_at === null && usesStartTime(criterion))
      return `${name} uses {{started_at}}, which the row does not give`;
  }
  return undefined;
}

function putInState(state: State, task: Task, row: ValidRow, { operator, now }: ImportContext): Step {
  const step: StepBuilder = { task, events: [], actor: operator, now, policy: DEFAULT_POLICY };
  const agent = row.agent_name ?? UNKNOWN_AGENT;
  const { status, verification_status } = row;
  moveTo(step, state, 'imported', `Imported by ${operator} as ${status}/${verification_status}`, {
    status,
    verification_status,
  });

  if (state !== 'pending' && row.agent_name !== null) task.contributors = [agent];
  if (state === 'done' || verification_status !== 'none') {
    task.attempts = 1;
    step.submission = { attempt: 1, agent, result: row.last_result ?? '' };
  } else if (row.last_result !== null) {
    task.metadata = { ...task.metadata, last_result: row.last_result };
  }

  // The row is being corrected, so it needs at least one attempt left.
  if (verification_status === 'correcting') task.max_attempts = Math.max(task.max_attempts, 2);

  if (state === 'in_progress') startLease(step, { id: crypto.randomUUID(), agent });
  if (state === 'pending_review') scheduleChecks(step);
  if (state === 'verified' || state === 'rejected') {
    if (state === 'verified' && agent === operator)
      refuse('forbidden', `${operator} did this work, so another operator has to import it as verified`);
    const checks = task.criteria.map((criterion, index) =>
      toCheck(criterion, index, { status: 'skipped', observed: 'not checked here' }),
    );
    const verdict = state === 'verified' ? 'PASS' : 'FAIL';
    addVerification(step, { verdict, checks, decided_by: operator, reason: `Imported as ${state}.`, imported: true });
  }
  const { events, submission, verification } = step;
  return {
    task,
    events: events.map((event) => ({ ...event, from_state: null })),
    submission,
    verification,
    opened: [],
    closed: [],
  };
}
