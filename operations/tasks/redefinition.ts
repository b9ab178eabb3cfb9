import type { Redefinition } from '../../core/task/commands.ts';
import type { Task } from '../../core/task/task.ts';
import { dueAt } from '../../core/time.ts';
import type { Services } from '../../runtime/services.ts';
import { requireTask } from './reads.ts';

/** The fields that are given, with the time that a new `due` stands for. A duration counts from the root's creation. */
export async function withDueAt(services: Services, task: Task, given: Redefinition): Promise<Redefinition> {
  const fields: Redefinition = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined));
  if (fields.due === undefined) return fields;
  const { created_at } = await requireTask(services, task.root_id);
  return { ...fields, due_at: dueAt(fields.due, Date.parse(created_at)) };
}
