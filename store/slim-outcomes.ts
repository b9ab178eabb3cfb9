// A stored outcome leaves out the large fields of its task for as long as the task's own row has the same values.
import type { Task } from '../core/task/task.ts';
import type { Queryable } from './database.ts';

const SHARED_FIELDS = ['description', 'criteria', 'params', 'metadata'] as const;
const FIELDS_FROM_ROW = `jsonb_build_object(${SHARED_FIELDS.map((field) => `'${field}', t.${field}`).join(', ')})`;

/** SQL for the outcome of a row of `requests`, whole. `slim` is the path of the task in it, and absent if nothing is left out. */
export const WHOLE_OUTCOME = `coalesce(
  (select jsonb_set(outcome - 'slim', path, (outcome #> path) || ${FIELDS_FROM_ROW})
   from (select array(select jsonb_array_elements_text(outcome -> 'slim'))) slim (path)
   join countersign.tasks t on t.id = outcome #> path ->> 'id'),
  outcome)`;

/** The outcome of a step. Its transaction must hold the task's lock, and write this very task. */
export function slimStep(task: Task): { answer: object; slim: string[] } {
  return { answer: withoutSharedFields(task), slim: ['answer'] };
}

/** The outcome of a creation, in the transaction that inserts the task. */
export function slimCreation(creation: { task: Task }): { answer: object; slim: string[] } {
  return { answer: { ...creation, task: withoutSharedFields(creation.task) }, slim: ['answer', 'task'] };
}

/** Call before the row changes from `before` to `after`, so that a repeated request still gets its first answer. */
export async function preserveOutcomes(tx: Queryable, before: Task, after: Task): Promise<void> {
  if (SHARED_FIELDS.every((field) => JSON.stringify(before[field]) === JSON.stringify(after[field]))) return;
  await tx.query(
    `update countersign.requests set outcome = ${WHOLE_OUTCOME}
     where countersign.tasks_named_in(outcome) ? $1 and outcome ? 'slim'`,
    [before.id],
  );
}

function withoutSharedFields(task: Task): object {
  return { ...task, ...Object.fromEntries(SHARED_FIELDS.map((field) => [field, undefined])) };
}
