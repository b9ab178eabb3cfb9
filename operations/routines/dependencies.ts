// A routine that depends on another: each of its runs waits for one run of the other.
import { refuse } from '../../core/errors.ts';
import { occurrenceId, SYSTEM } from '../../core/names.ts';
import { inWaves } from '../../core/task/dependency-order.ts';
import type { Task } from '../../core/task/task.ts';
import { excerpt, listSome } from '../../core/text.ts';
import { durationMs } from '../../core/time.ts';
import type { Services } from '../../runtime/services.ts';
import type { Queryable } from '../../store/database.ts';
import { inspectDependencies } from '../../store/dependencies.ts';
import { findRoutine, listRoutines, runsWaitingFor, type StoredRoutine } from '../../store/routines.ts';
import { findTask } from '../../store/tasks.ts';
import { sendSystemCommand } from '../commands/send.ts';
import { firingAfter } from './schedules.ts';

/** Temporal's clock starts a firing, and a worker's clock dates its run. */
const CLOCK_TOLERANCE_MS = 5000;

/** Refuses a dependency that is neither a task nor a routine, and a circle of routines. */
export async function validateRoutineDependencies(db: Queryable, id: string, depends_on: string[]): Promise<void> {
  const { unknown: notTasks } = await inspectDependencies(db, depends_on);
  if (notTasks.length === 0) return;
  const others = (await listRoutines(db)).filter((routine) => routine.id !== id);
  const graph = [{ id, depends_on }, ...others.map(({ id, job }) => ({ id, depends_on: job.depends_on }))];
  const unknown = notTasks.filter((needed) => !graph.some((routine) => routine.id === needed));
  if (unknown.length > 0)
    refuse(
      'invalid',
      `depends_on: there is no task ${excerpt(unknown.join(', '), 500)}, and no such routine. Create it first.`,
    );
  const circle = inWaves(graph).circular.find(({ row }) => row.id === id);
  if (circle) refuse('invalid', circle.cause);
}

export async function requireNoDependents(db: Queryable, id: string): Promise<void> {
  const dependents = (await listRoutines(db)).flatMap((other) => (other.job.depends_on.includes(id) ? other.id : []));
  if (dependents.length > 0)
    refuse('wrong_state', `${id} is in the depends_on of ${listSome(dependents)}. Take it out there first.`);
}

/** `dependsOn` for a new run: each routine in it is replaced by that routine's current run. */
export async function withCurrentRuns(db: Queryable, dependsOn: string[], now: number): Promise<string[]> {
  const bound = new Set<string>();
  for (const id of dependsOn) {
    const routine = await findRoutine(db, id);
    if (!routine) bound.add(id);
    else bound.add(awaitsRun(routine, now) ? await comingRunId(db, routine) : occurrenceId(id, routine.occurrences));
  }
  return [...bound];
}

/** A routine skips a number whose id an ordinary task has, and that task must not stand in for the run. */
async function comingRunId(db: Queryable, routine: StoredRoutine): Promise<string> {
  for (let occurrence = routine.occurrences + 1; ; occurrence++) {
    const id = occurrenceId(routine.id, occurrence);
    const taken = await findTask(db, id);
    // The routine may have fired since it was read.
    if (!taken || taken.routine_id === routine.id) return id;
  }
}

/** Of two routines that fire at the same time either may come first, and yesterday's run must not stand in for today's. */
function awaitsRun(routine: StoredRoutine, now: number): boolean {
  if (routine.occurrences === 0) return true;
  if (routine.paused || routine.deleted_at !== null) return false;
  const tolerance = routine.every ? Math.min(CLOCK_TOLERANCE_MS, durationMs(routine.every) / 4) : CLOCK_TOLERANCE_MS;
  return firingAfter(routine, Date.parse(routine.quiet_since) + tolerance) <= now + tolerance;
}

/** A run that waits for one that is superseded waits for its successor instead. */
export async function passOnDependents(services: Services, superseded: Task, successor: string): Promise<void> {
  const { root_id } = superseded;
  for (const run of await runsWaitingFor(services.db, superseded)) {
    const depends_on = [...new Set(run.depends_on.map((id) => (id === root_id ? successor : id)))];
    const { unmet } = await inspectDependencies(services.db, depends_on);
    await sendSystemCommand(services, run, {
      type: 'amend',
      actor: SYSTEM,
      reason: `${successor} supersedes ${root_id}`,
      dependencies: { depends_on, waiting_for: unmet },
    });
  }
}
