import { SYSTEM } from '../../core/names.ts';
import { withFirstLook } from '../../core/rules/before-work.ts';
import { creationEvent } from '../../core/task/events.ts';
import { occurrenceOf } from '../../core/task/routine.ts';
import type { Task } from '../../core/task/task.ts';
import type { Services } from '../../runtime/services.ts';
import { type Transaction, transaction } from '../../store/database.ts';
import { inspectDependencies } from '../../store/dependencies.ts';
import { findOutcome, saveOutcome } from '../../store/requests.ts';
import {
  countOccurrence,
  findRoutine,
  lockRoutine,
  type StoredRoutine,
  unclaimedOccurrences,
} from '../../store/routines.ts';
import { writeNewTask } from '../../store/steps.ts';
import { answerOf } from '../commands/idempotency.ts';
import { sendSystemCommand } from '../commands/send.ts';
import { requireTask } from '../commands/task-lookup.ts';
import { startQueued } from '../commands/workflows.ts';
import { probeQuickly } from '../probe/warnings.ts';
import { passOnDependents, withCurrentRuns } from './dependencies.ts';

/** Creates one task for each firing, however often it is retried. The routine's row decides whether a task is due. */
export async function createOccurrence(
  services: Services,
  routineId: string,
  trigger: 'schedule' | 'operator',
  firingId: string,
): Promise<string | null> {
  const request = { actor: SYSTEM, key: firingId, fingerprint: routineId };
  // Before the transaction, so that the routine's lock does not wait for a source.
  const seen = await findRoutine(services.db, routineId);
  const probed = seen && (await probeQuickly(services, occurrenceOf(seen, seen.occurrences + 1, Date.now())));
  const taskId = await transaction(services.db, async (tx) => {
    const routine = await lockRoutine(tx, routineId);
    const earlier = await findOutcome<string>(tx, request);
    if (earlier) return answerOf(earlier);
    if (!routine || routine.deleted_at !== null || (routine.paused && trigger === 'schedule')) return null;
    const isSame = routine.revision === seen?.revision && routine.occurrences === seen.occurrences;
    const { id } = await addOccurrence(tx, routine, isSame && probed ? probed.passesUntouched : null);
    await saveOutcome(tx, request, { answer: id });
    return id;
  });
  if (taskId !== null) await startQueued(services, await requireTask(services, taskId));
  return taskId;
}

export async function supersedeEarlier(services: Services, taskId: string): Promise<void> {
  const { routine_id, occurrence } = await requireTask(services, taskId);
  for (const earlier of await unclaimedOccurrences(services.db, routine_id ?? '', occurrence ?? 0)) {
    await passOnDependents(services, earlier, taskId);
    // Refused if an agent has claimed the occurrence meanwhile. That agent then finishes it.
    await sendSystemCommand(services, earlier, { type: 'supersede', actor: null, by: taskId });
  }
}

async function addOccurrence(tx: Transaction, routine: StoredRoutine, passesUntouched: boolean | null): Promise<Task> {
  const [superseded] = await unclaimedOccurrences(tx, routine.id, routine.occurrences + 1);
  const depends_on = await withCurrentRuns(tx, routine.job.depends_on, Date.now());
  const { unmet } = await inspectDependencies(tx, depends_on);
  // Skip an occurrence number if an ordinary task already has its id.
  for (let occurrence = routine.occurrences + 1; ; occurrence++) {
    const task = {
      ...withFirstLook(occurrenceOf(routine, occurrence, Date.now()), passesUntouched),
      depends_on,
      waiting_for: unmet,
      feedback: superseded?.feedback ?? [],
    };
    if (await writeNewTask(tx, task, creationEvent(null, routine.job, `the routine ${routine.id}`))) {
      await countOccurrence(tx, routine.id, occurrence);
      return task;
    }
  }
}
