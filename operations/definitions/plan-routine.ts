import type { RoutineDefinition } from '../../core/contract/definitions.ts';
import { refuse } from '../../core/errors.ts';
import type { Routine } from '../../core/task/routine.ts';
import type { Services } from '../../runtime/services.ts';
import { type Transaction, transaction } from '../../store/database.ts';
import {
  findRoutine,
  insertRoutine,
  lockRoutine,
  markApplied,
  markDeleted,
  type StoredRoutine,
  saveRoutine,
} from '../../store/routines.ts';
import { findTask } from '../../store/tasks.ts';
import { scheduleWithWarnings } from '../routines/routines.ts';
import { differencesBetween, fieldsOf, fieldsOfRoutine } from './entries.ts';
import { type Planned, validateJob } from './plan.ts';

export async function planRoutine(services: Services, definition: RoutineDefinition): Promise<Planned> {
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
  const { job, warnings } = await validateJob(services, id, spec);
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
