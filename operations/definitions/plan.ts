import type { Applied, RoutineDefinition, TaskDefinition } from '../../core/contract/definitions.ts';
import { refuse } from '../../core/errors.ts';
import { transition } from '../../core/rules/transition.ts';
import type { Command } from '../../core/task/commands.ts';
import { type Job, newTask, type WrittenJob } from '../../core/task/job.ts';
import type { Routine } from '../../core/task/routine.ts';
import { isFinal } from '../../core/task/states.ts';
import { fewestAttempts, type Task } from '../../core/task/task.ts';
import { writtenBy } from '../../core/task/traits.ts';
import type { Services } from '../../runtime/services.ts';
import { type Transaction, transaction } from '../../store/database.ts';
import { inspectDependencies } from '../../store/dependencies.ts';
import {
  findRoutine,
  insertRoutine,
  lockRoutine,
  markApplied,
  markDeleted,
  type StoredRoutine,
  saveRoutine,
} from '../../store/routines.ts';
import { findLastFix } from '../../store/task-lists.ts';
import { findTask } from '../../store/tasks.ts';
import { validateCommitTerms, validateCriteria } from '../checks/validation.ts';
import { type Call, identifyRequest } from '../commands/idempotency.ts';
import { runCommand } from '../commands/send.ts';
import { cheatWarnings } from '../probe/warnings.ts';
import { scheduleWithWarnings } from '../routines/routines.ts';
import { withDueAt } from '../tasks/amendments.ts';
import { createTask } from '../tasks/create.ts';
import { changedFields, differencesBetween, fieldsOf, fieldsOfRoutine, fieldsOfTask } from './entries.ts';

/** What `apply` will do about one task or routine. */
export interface Planned extends Applied {
  /** Does it, and returns any further warnings. Absent if there is nothing to write. */
  write?(): Promise<string[]>;
}

export async function planTask(call: Call, definition: TaskDefinition, reason: string): Promise<Planned> {
  const { services } = call;
  const { id, ...spec } = { ...definition, criteria: services.criteria.parse(definition.criteria) };
  if (await findRoutine(services.db, id))
    refuse('already_exists', 'that is the id of a routine. Give it cron or every, or choose another id');
  const task = await findLastFix(services.db, id);
  if (!task) {
    const { warnings } = await validateJob(call, id, spec);
    const differences = differencesBetween(undefined, fieldsOf(spec));
    const write = (): Promise<string[]> => createTask(call, definition).then(() => []);
    return { kind: 'task', id, action: 'create', differences, warnings, write };
  }
  if (task.hidden) refuse('already_exists', 'that id belongs to a sweep. Choose another');
  // Its terms are gone, so all would seem to differ, and the stored answer would bring the file's texts back.
  if (task.redacted_at) return { kind: 'task', id: task.id, action: 'final', differences: [], warnings: [] };

  const max_attempts = isFinal(task.state) ? spec.max_attempts : Math.max(spec.max_attempts, fewestAttempts(task));
  const [stored, defined] = [fieldsOfTask(task), fieldsOf({ ...spec, max_attempts })];
  const differences = differencesBetween(stored, defined);
  const found = { kind: 'task', id: task.id, differences } as const;
  if (isFinal(task.state)) return { ...found, action: 'final', warnings: [] };
  const kept = max_attempts > spec.max_attempts ? [`max_attempts is ${max_attempts}, for those used or granted`] : [];
  if (differences.length === 0) return { ...found, action: 'unchanged', warnings: kept };

  const { job, warnings } = await validateJob(call, id, spec);
  const { criteria, depends_on, agent, ...rest } = changedFields(stored, defined);
  const amendment = async (current: Task): Promise<Command<'amend'>> => ({
    type: 'amend',
    actor: call.caller.name,
    reason,
    criteria: criteria ? job.criteria : undefined,
    dependencies: depends_on
      ? { depends_on: job.depends_on, waiting_for: (await inspectDependencies(services.db, job.depends_on)).unmet }
      : undefined,
    fields: await withDueAt(services, current, { ...rest, assignee: agent }),
  });
  const preview = transition(task, await amendment(task), Date.now());
  if ('refusal' in preview) refuse(preview.refusal.code, withAdvice(task, preview.refusal.message));
  const write = (): Promise<string[]> =>
    runCommand(call, task.id, identifyRequest(call, 'apply', definition), amendment).then(() => []);
  return { ...found, action: 'update', warnings: [...kept, ...warnings], write };
}

/** A new baseline would hide the work so far from the guards, so only an explicit amendment takes one. */
function withAdvice({ id }: Task, message: string): string {
  return message.replace(
    /Add rebaseline .*/,
    `To take one now: countersign task amend ${id} --criteria FILE --rebaseline`,
  );
}

export async function planRoutine(call: Call, definition: RoutineDefinition): Promise<Planned> {
  const { services } = call;
  const { db } = services;
  const { id, cron = null, every = null, time_zone, paused: _, ...given } = definition;
  const spec = { ...given, criteria: services.criteria.parse(given.criteria) };
  if (await findTask(db, id)) refuse('already_exists', 'that is the id of a task. Choose another for the routine');
  const stored = unlessDeleted(await findRoutine(db, id));
  const paused = isPaused(definition, stored);
  const timing = { cron, every, time_zone, paused };
  const differences = differencesBetween(stored && fieldsOfRoutine(stored), fieldsOf({ ...spec, ...timing }));
  const found = { kind: 'routine', id, differences } as const;
  const remarks = paused && !definition.paused ? [`it stays paused until: countersign routine resume ${id}`] : [];
  const pausedInFile = definition.paused ?? false;

  if (differences.length === 0) {
    const write = (): Promise<string[]> => markApplied(db, id, { made: false, paused: pausedInFile }).then(() => []);
    return {
      ...found,
      action: 'unchanged',
      warnings: remarks,
      ...(stored?.paused_in_file !== pausedInFile && { write }),
    };
  }
  const { job, warnings } = await validateJob(call, id, spec);
  const save = async (tx: Transaction): Promise<void> => {
    // Read again under the lock, so that a pause made since the plan is kept.
    const current = unlessDeleted(await lockRoutine(tx, id));
    const changes = { id, job, ...timing, paused: isPaused(definition, current) };
    if (current) await saveRoutine(tx, { ...current, ...changes });
    else if (!(await insertRoutine(tx, { ...changes, import_id: null, metadata: {} })))
      refuse('already_exists', 'that id has just been taken');
    await markApplied(tx, id, { made: !current, paused: pausedInFile });
  };
  return {
    ...found,
    action: stored ? 'update' : 'create',
    warnings: [...remarks, ...warnings],
    write: () => transaction(db, save).then(() => scheduleWithWarnings(services, id)),
  };
}

/** Its runs are kept, as when an operator deletes a routine. */
export function planPruning(services: Services, { id }: Routine): Planned {
  const remove = async (tx: Transaction): Promise<void> => {
    if ((await lockRoutine(tx, id))?.made_by_apply) await markDeleted(tx, id);
  };
  const write = (): Promise<string[]> =>
    transaction(services.db, remove).then(() => scheduleWithWarnings(services, id));
  return { kind: 'routine', id, action: 'delete', differences: [], warnings: [], write };
}

/** Deleting `paused: true` from a file resumes the routine. An operator's pause outlasts a file that says nothing. */
function isPaused({ paused }: RoutineDefinition, stored: StoredRoutine | undefined): boolean {
  return paused ?? (stored?.paused === true && !stored.paused_in_file);
}

function unlessDeleted(routine: StoredRoutine | undefined): StoredRoutine | undefined {
  return routine?.deleted_at === null ? routine : undefined;
}

/** Validates a definition as its creation would. Returns it with its criteria's traits, and the warnings. */
async function validateJob(
  { services, caller }: Call,
  id: string,
  given: WrittenJob,
): Promise<{ job: Job; warnings: string[] }> {
  const { stored, warnings } = await validateCriteria(services, id, given.criteria, given.params);
  const job = { ...given, criteria: writtenBy(caller.name, stored) };
  validateCommitTerms(job);
  return { job, warnings: [...warnings, ...(await cheatWarnings(services, newTask(id, job, Date.now())))] };
}
