// One form for a file's entry, a task and a routine, so that they can be compared and written.
import { isDeepStrictEqual } from 'node:util';
import type { Difference, Entry, RoutineDefinition } from '../../core/contract/definitions.ts';
import { storedZone } from '../../core/contract/time-zones.ts';
import { withoutTraits } from '../../core/task/criteria.ts';
import type { Routine } from '../../core/task/routine.ts';
import type { Job, Task } from '../../core/task/task.ts';

type Timing = Pick<Routine, 'cron' | 'every' | 'time_zone' | 'paused'>;

/** Every field of a definition, with no field left out. */
export type Fields = { [Name in keyof Job]-?: Exclude<Job[Name], undefined> } & Timing;

/** In the order in which `export` writes them. The compiler asks for each new field of a task here. */
const DEFAULTS: Fields = {
  title: '',
  description: null,
  cron: null,
  every: null,
  time_zone: 'UTC',
  paused: false,
  agent: null,
  labels: [],
  priority: 0,
  due: null,
  depends_on: [],
  max_attempts: 3,
  lease: '1h',
  runner: null,
  workspace: null,
  params: {},
  redo: 'auto',
  allow_no_work: false,
  commit: false,
  setup: null,
  hidden_files: null,
  criteria: [],
};

const NAMES = Object.keys(DEFAULTS) as (keyof Fields)[];

export function fieldsOf(given: Job & Partial<Timing | Pick<RoutineDefinition, keyof Timing>>): Fields {
  const known: Partial<Record<keyof Fields, unknown>> = { ...given, criteria: given.criteria.map(withoutTraits) };
  // Through JSON, as the ledger stores them: an undefined key of a criterion is no difference.
  return JSON.parse(JSON.stringify(Object.fromEntries(NAMES.map((name) => [name, known[name] ?? DEFAULTS[name]]))));
}

/** A workspace that the first claim set is not part of the definition. */
export function fieldsOfTask(task: Task): Fields {
  return fieldsOf({ ...task, agent: task.assignee, workspace: task.workspace_from_claim ? null : task.workspace });
}

export function fieldsOfRoutine({ job, cron, every, time_zone, paused }: Routine): Fields {
  return fieldsOf({ ...job, cron, every, time_zone: storedZone(time_zone), paused });
}

/** With no `from`, the fields that `to` sets. */
export function differencesBetween(from: Fields | undefined, to: Fields): Difference[] {
  return NAMES.filter((field) => !isDeepStrictEqual((from ?? DEFAULTS)[field], to[field])).map((field) => ({
    field,
    from: from?.[field] ?? null,
    to: to[field],
  }));
}

/** As somebody would write it: without the fields that have their default, and with each criterion's type first. */
export function entryOf(id: string, fields: Fields): Entry {
  const set = differencesBetween(undefined, fields).map(({ field, to }) => [field, to]);
  return { id, ...Object.fromEntries(set), criteria: fields.criteria.map(({ type, ...rest }) => ({ type, ...rest })) };
}
