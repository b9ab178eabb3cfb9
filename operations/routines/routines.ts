import { randomBytes } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import pMap from 'p-map';
import { parse } from '../../core/contract/parse.ts';
import type { TaskView } from '../../core/contract/responses.ts';
import {
  type RoutineChanges,
  type RoutineFilter,
  type RoutineSelection,
  type RoutineSpec,
  type RoutineView,
  routineId,
  routineTiming,
  type SavedRoutine,
} from '../../core/contract/routines.ts';
import { refuse } from '../../core/errors.ts';
import { withoutTraits } from '../../core/task/criteria.ts';
import { newTask } from '../../core/task/job.ts';
import { ROUTINE_WORKFLOW } from '../../core/task/messages.ts';
import type { Routine } from '../../core/task/routine.ts';
import { writtenBy } from '../../core/task/traits.ts';
import { excerpt } from '../../core/text.ts';
import { type Timestamp, timestamp } from '../../core/time.ts';
import type { Services } from '../../runtime/services.ts';
import type { Queryable } from '../../store/database.ts';
import { stableId } from '../../store/requests.ts';
import {
  findRoutine,
  insertRoutine,
  lastRuns,
  listRoutines,
  lockRoutine,
  markDeleted,
  type Run,
  type StoredRoutine,
  saveRoutine,
} from '../../store/routines.ts';
import { validateCommitTerms, validateCriteria } from '../checks/validation.ts';
import { answerOnce, type Call, commitOnce, identifyRequest } from '../commands/idempotency.ts';
import { requireTask } from '../commands/task-lookup.ts';
import { runOnWorker } from '../commands/workflows.ts';
import { cheatWarnings } from '../probe/warnings.ts';
import { routineView, taskView } from '../tasks/views.ts';
import { requireNoDependents, validateRoutineDependencies } from './dependencies.ts';
import { findScheduleFault, firingAfter, recordedScheduleFault, scheduleRoutine } from './schedules.ts';

const CONCURRENT_SCHEDULES = 4;

export type { Run };

const RUNS_SHOWN = 5;

export interface RoutineOverview extends RoutineView {
  /** Null while it is paused. */
  next_firing: Timestamp | null;
  /** Newest first. */
  runs: Run[];
}

export async function createRoutine(
  call: Call,
  given: RoutineSpec,
): Promise<{ created: boolean; routine: SavedRoutine }> {
  const { services } = call;
  const spec = { ...given, criteria: services.criteria.parse(given.criteria) };
  const { id = `r-${randomBytes(6).toString('hex')}`, cron = null, every = null, time_zone, paused, ...job } = spec;
  await validateRoutineDependencies(services.db, id, job.depends_on);
  const { stored: criteria, warnings } = await validateCriteria(services, id, job.criteria, job.params);
  validateCommitTerms({ ...job, criteria });
  warnings.push(...(await cheatWarnings(services, newTask(id, { ...job, criteria }, Date.now()))));

  const creation = await commitOnce(call, identifyRequest(call, 'create routine', spec), async (tx) => {
    const created = await insertRoutine(tx, {
      id,
      job: { ...job, criteria: writtenBy(call.caller.name, criteria) },
      cron,
      every,
      time_zone,
      paused,
      import_id: null,
      metadata: {},
    });
    const stored = await findRoutine(tx, id);
    if (
      !stored ||
      !isDeepStrictEqual(
        [
          { ...stored.job, criteria: stored.job.criteria.map(withoutTraits) },
          stored.cron,
          stored.every,
          stored.time_zone,
        ],
        [job, cron, every, time_zone],
      )
    ) {
      refuse(
        'already_exists',
        `There is a task, or a different routine, with the id ${id}. Update it, or choose another id.`,
      );
    }
    return { created, routine: { ...routineView(stored), warnings } };
  });
  return { ...creation, routine: await schedule(services, creation.routine) };
}

export async function showRoutines({ db }: Services, { label }: RoutineFilter = {}): Promise<{ items: RoutineView[] }> {
  return {
    items: (await listRoutines(db, label)).map((routine) => withWarnings(routine, recordedScheduleFault(routine))),
  };
}

export async function showRoutine(services: Services, id: string): Promise<RoutineView> {
  const routine = await requireRoutine(services.db, id, findRoutine);
  // Ignore errors, so that a routine can be read while Temporal is down.
  return withWarnings(routine, await findScheduleFault(services, routine).catch(() => undefined));
}

/** Applies to later occurrences. Existing occurrences keep the settings that they were created with. */
export async function updateRoutine(call: Call, id: string, given: RoutineChanges): Promise<SavedRoutine> {
  const changes = { ...given, criteria: given.criteria && call.services.criteria.parse(given.criteria) };
  const { cron, every, time_zone, ...job } = changes;
  await validateRoutineDependencies(call.services.db, id, job.depends_on ?? []);
  const { job: current } = await requireRoutine(call.services.db, id, findRoutine);
  // New params may lack one that the stored criteria use.
  const affected = job.params ? current.criteria.map(withoutTraits) : [];
  const params = job.params ?? current.params;
  const { stored, warnings } = await validateCriteria(call.services, id, job.criteria ?? affected, params);
  const updated = await change(call, id, ['update', changes], (routine) => {
    const when =
      cron || every ? { cron, every } : { cron: routine.cron ?? undefined, every: routine.every ?? undefined };
    const timing = parse(routineTiming, {
      ...when,
      time_zone: time_zone ?? (when.cron && routine.time_zone),
    });
    const changedJob = {
      ...routine.job,
      ...job,
      criteria: job.criteria ? writtenBy(call.caller.name, stored) : routine.job.criteria,
    };
    validateCommitTerms(changedJob);
    return {
      job: changedJob,
      cron: timing.cron ?? null,
      every: timing.every ?? null,
      time_zone: timing.time_zone,
    };
  });
  const cheats = job.criteria
    ? await cheatWarnings(call.services, newTask(id, { ...current, ...job, criteria: stored }, Date.now()))
    : [];
  return { ...updated, warnings: [...warnings, ...cheats, ...updated.warnings] };
}

export function setPaused(call: Call, id: string, paused: boolean): Promise<RoutineView> {
  return change(call, id, ['pause', paused], () => ({ paused }));
}

/** Pauses or resumes all the selected routines in one transaction, or none if an id is unknown. */
export async function setManyPaused(
  call: Call,
  selection: RoutineSelection,
  paused: boolean,
): Promise<{ items: RoutineView[] }> {
  const changed = await commitOnce(call, identifyRequest(call, 'pause routines', selection, paused), async (tx) => {
    const ids = selection.ids ?? (await listRoutines(tx, selection.label)).map(({ id }) => id);
    const views: RoutineView[] = [];
    // Sorted, so that two such requests take their locks in the same order.
    for (const id of [...new Set(ids)].sort()) {
      const routine = await requireRoutine(tx, id, lockRoutine);
      if (routine.paused !== paused) await saveRoutine(tx, { ...routine, paused });
      views.push(routineView({ ...routine, paused }));
    }
    return views;
  });
  return { items: await pMap(changed, (view) => schedule(call.services, view), { concurrency: CONCURRENT_SCHEDULES }) };
}

/** The routine's occurrences are kept, including open ones. */
export async function deleteRoutine(call: Call, id: string): Promise<RoutineView> {
  const deleted = await commitOnce(call, identifyRequest(call, 'delete routine', id), async (tx) => {
    const routine = await requireRoutine(tx, id, lockRoutine);
    await requireNoDependents(tx, id);
    await markDeleted(tx, id);
    return routineView(routine);
  });
  await scheduleRoutine(call.services, id);
  return deleted;
}

export function triggerRoutine(call: Call, id: string): Promise<TaskView> {
  const { services } = call;
  const request = identifyRequest(call, 'trigger', id);
  return answerOnce(call, request, async () => {
    await requireRoutine(services.db, id, findRoutine);
    // The workflow id comes from the request, so a retry finds the task that the first try created.
    const workflowId = `routine:${id}-by-hand-${stableId(request)}`;
    const taskId = await runOnWorker<string | null>(services, ROUTINE_WORKFLOW, {
      workflowId,
      args: [id, 'operator'],
      workflowExecutionTimeout: '4m',
    });
    return taskView(
      services,
      await requireTask(services, taskId ?? refuse('not_found', `The routine ${id} has just been deleted.`)),
    );
  });
}

async function change(
  call: Call,
  id: string,
  content: unknown[],
  edit: (routine: Routine) => Partial<Routine>,
): Promise<SavedRoutine> {
  const changed = await commitOnce(call, identifyRequest(call, 'change routine', id, content), async (tx) => {
    const before = await requireRoutine(tx, id, lockRoutine);
    const after = { ...before, ...edit(before) };
    await saveRoutine(tx, after);
    return routineView(after);
  });
  return schedule(call.services, changed);
}

async function schedule(services: Services, view: RoutineView): Promise<SavedRoutine> {
  return { ...view, warnings: [...(view.warnings ?? []), ...(await scheduleWithWarnings(services, view.id))] };
}

/** Brings a saved routine's Schedule up to date, and returns a warning if that fails. */
export async function scheduleWithWarnings(services: Services, id: string): Promise<string[]> {
  const unscheduled = !(await scheduleRoutine(services, id)) && (await findRoutine(services.db, id));
  return scheduleWarnings(unscheduled ? recordedScheduleFault(unscheduled) : undefined);
}

function withWarnings(routine: StoredRoutine, scheduleFault: string | undefined): RoutineView {
  return { ...routineView(routine), warnings: scheduleWarnings(scheduleFault) };
}

function scheduleWarnings(fault: string | undefined): string[] {
  return fault ? [`the routine ${fault}`] : [];
}

async function requireRoutine(db: Queryable, id: string, read: typeof findRoutine): Promise<StoredRoutine> {
  const routine = routineId.safeParse(id).success ? await read(db, id) : undefined;
  return routine?.deleted_at === null ? routine : refuse('not_found', `There is no routine "${excerpt(id, 150)}".`);
}

export async function withRuns({ db }: Services, routine: RoutineView): Promise<RoutineOverview> {
  const next = routine.paused ? Number.NaN : firingAfter(routine, Date.now());
  return {
    ...routine,
    next_firing: Number.isNaN(next) ? null : timestamp(next),
    runs: await lastRuns(db, routine.id, RUNS_SHOWN),
  };
}
