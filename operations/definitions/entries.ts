// One form for a file's entry, a task and a routine, so that they can be compared and exported.
import { isDeepStrictEqual } from 'node:util';
import type { Difference, Entry, Exported, ExportQuery } from '../../core/contract/definitions.ts';
import { type FieldValues, withDefaults } from '../../core/contract/task-fields.ts';
import { withoutTraits } from '../../core/task/criteria.ts';
import type { WrittenJob } from '../../core/task/job.ts';
import type { Routine } from '../../core/task/routine.ts';
import type { Task } from '../../core/task/task.ts';
import type { Services } from '../../runtime/services.ts';
import { listRoutines } from '../../store/routines.ts';
import { listUnfinished } from '../../store/task-lists.ts';

type Timing = Pick<Routine, 'cron' | 'every' | 'time_zone' | 'paused'>;

/** Every field of a definition, with no field left out. */
export type Fields = Pick<WrittenJob, 'title' | 'criteria'> & FieldValues & Timing;

/** In the order in which `export` writes them. */
export function fieldsOf(given: WrittenJob & Partial<Timing>): Fields {
  const { title, cron = null, every = null, time_zone = 'UTC', paused = false } = given;
  const { description, ...rest } = withDefaults(given);
  const criteria = given.criteria.map(withoutTraits);
  // Through JSON, as the ledger stores them: an undefined key of a criterion is no difference.
  return JSON.parse(
    JSON.stringify({ title, description, cron, every, time_zone, paused, ...rest, criteria } satisfies Fields),
  );
}

const DEFAULTS = fieldsOf({ title: '', ...withDefaults({}), criteria: [] });
const NAMES = Object.keys(DEFAULTS) as (keyof Fields)[];

/** A workspace that the first claim set is not part of the definition. */
export function fieldsOfTask(task: Task): Fields {
  return fieldsOf({ ...task, agent: task.assignee, workspace: task.workspace_from_claim ? null : task.workspace });
}

export function fieldsOfRoutine({ job, cron, every, time_zone, paused }: Routine): Fields {
  return fieldsOf({ ...job, cron, every, time_zone, paused });
}

/** With no `from`, the fields that `to` sets. */
export function differencesBetween(from: Fields | undefined, to: Fields): Difference[] {
  return NAMES.filter((field) => !isDeepStrictEqual((from ?? DEFAULTS)[field], to[field])).map((field) => ({
    field,
    from: from?.[field] ?? null,
    to: to[field],
  }));
}

/** The values of `to` that differ from those of `from`. */
export function changedFields(from: Fields, to: Fields): Partial<Fields> {
  return Object.fromEntries(differencesBetween(from, to).map(({ field, to }) => [field, to]));
}

/** As somebody would write it: without the fields that have their default, and with each criterion's type first. */
function entryOf(id: string, fields: Fields): Entry {
  return {
    id,
    ...changedFields(DEFAULTS, fields),
    criteria: fields.criteria.map(({ type, ...rest }) => ({ type, ...rest })),
  };
}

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
