import { taskId } from '../../core/contract/values.ts';
import { refuse } from '../../core/errors.ts';
import type { Task } from '../../core/task/task.ts';
import { excerpt } from '../../core/text.ts';
import type { Services } from '../../runtime/services.ts';
import { findRoutine } from '../../store/routines.ts';
import { type Claimant, findTask, resolveTaskId } from '../../store/tasks.ts';

/** A routine's id resolves to its current occurrence, or to the occurrence that `claimant` is working on. */
export async function requireTask({ db }: Services, id: string, claimant?: Claimant): Promise<Task> {
  if (taskId.safeParse(id).success) {
    const task = (await findTask(db, id)) ?? (await findTask(db, (await resolveTaskId(db, id, claimant)) ?? id));
    if (task) return task;
    if ((await findRoutine(db, id))?.deleted_at === null) refuse('not_ready', `The routine ${id} has not fired yet.`);
  }
  refuse('not_found', `There is no task "${excerpt(id, 150)}".`);
}
