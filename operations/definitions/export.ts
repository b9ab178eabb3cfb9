import type { Entry, Exported, ExportQuery } from '../../core/contract/definitions.ts';
import type { Services } from '../../runtime/services.ts';
import { listRoutines } from '../../store/routines.ts';
import { listUnfinished } from '../../store/task-lists.ts';
import { entryOf, fieldsOfRoutine, fieldsOfTask } from './entries.ts';

/** A correction task goes under its root's id, which is the one that a file can have. */
export async function exportDefinitions({ db }: Services, query: ExportQuery): Promise<Exported> {
  const stored = query.cursor === undefined ? await listRoutines(db, query.label) : [];
  const { items, next_cursor } = await listUnfinished(db, query);
  const routines = stored.map((routine) => entryOf(routine.id, fieldsOfRoutine(routine)));
  const tasks = items.map((task) => entryOf(task.root_id, fieldsOfTask(task)));
  return {
    routines: routines.filter(hasCriteria),
    tasks: tasks.filter(hasCriteria),
    left_out: [...routines, ...tasks].filter((entry) => !hasCriteria(entry)).map(({ id }) => id),
    next_cursor,
  };
}

function hasCriteria({ criteria }: Entry): boolean {
  return Array.isArray(criteria) && criteria.length > 0;
}
