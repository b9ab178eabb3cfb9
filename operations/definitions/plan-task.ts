import type { TaskDefinition } from '../../core/contract/definitions.ts';
import { refuse } from '../../core/errors.ts';
import { transition } from '../../core/rules/transition.ts';
import type { Command } from '../../core/task/commands.ts';
import { isFinal } from '../../core/task/states.ts';
import { fewestAttempts, type Task } from '../../core/task/task.ts';
import { findLastFix } from '../../store/definitions.ts';
import { inspectDependencies } from '../../store/dependencies.ts';
import { findRoutine } from '../../store/routines.ts';
import { type Call, identifyRequest } from '../commands/idempotency.ts';
import { runCommand } from '../commands/send.ts';
import { createTask } from '../tasks/create.ts';
import { withDueAt } from '../tasks/redefinition.ts';
import { changedFields, differencesBetween, fieldsOf, fieldsOfTask } from './entries.ts';
import { type Planned, validateJob } from './plan.ts';

export async function planTask(call: Call, definition: TaskDefinition, reason: string): Promise<Planned> {
  const { services } = call;
  const { id, ...spec } = { ...definition, criteria: services.criteria.parse(definition.criteria) };
  if (await findRoutine(services.db, id))
    refuse('already_exists', 'that is the id of a routine. Give it cron or every, or choose another id');
  const task = await findLastFix(services.db, id);
  if (!task) {
    const { warnings } = await validateJob(services, id, spec);
    const differences = differencesBetween(undefined, fieldsOf(spec));
    const write = (): Promise<string[]> => createTask(call, definition).then(() => []);
    return { kind: 'task', id, action: 'create', differences, warnings, write };
  }
  if (task.hidden) refuse('already_exists', 'that id belongs to a sweep. Choose another');
  // Its terms are gone, so all would seem to differ, and the stored answer would bring the file's texts back.
  if (task.redacted_at) return { kind: 'task', id: task.id, action: 'final', differences: [], warnings: [] };

  const max_attempts = isFinal(task.state) ? spec.max_attempts : Math.max(spec.max_attempts, fewestAttempts(task));
  const [stored, defined] = [fieldsOfTask(task), fieldsOf({ ...spec, max_attempts })];
  const differences = differencesBetween(stored, defined);
  const found = { kind: 'task', id: task.id, differences } as const;
  if (isFinal(task.state)) return { ...found, action: 'final', warnings: [] };
  const kept = max_attempts > spec.max_attempts ? [`max_attempts is ${max_attempts}, for those used or granted`] : [];
  if (differences.length === 0) return { ...found, action: 'unchanged', warnings: kept };

  const { job, warnings } = await validateJob(services, id, spec);
  const { criteria, depends_on, agent, ...rest } = changedFields(stored, defined);
  const amendment = async (current: Task): Promise<Command<'amend'>> => ({
    type: 'amend',
    actor: call.caller.name,
    reason,
    criteria: criteria ? job.criteria : undefined,
    dependencies: depends_on
      ? { depends_on: job.depends_on, waiting_for: (await inspectDependencies(services.db, job.depends_on)).unmet }
      : undefined,
    fields: await withDueAt(services, current, { ...rest, assignee: agent }),
  });
  const preview = transition(task, await amendment(task), Date.now());
  if ('refusal' in preview) refuse(preview.refusal.code, withAdvice(task, preview.refusal.message));
  const write = (): Promise<string[]> =>
    runCommand(call, task.id, identifyRequest(call, 'apply', definition), amendment).then(() => []);
  return { ...found, action: 'update', warnings: [...kept, ...warnings], write };
}

/** A new baseline would hide the work so far from the guards, so only an explicit amendment takes one. */
function withAdvice({ id }: Task, message: string): string {
  return message.replace(
    /Add rebaseline .*/,
    `To take one now: countersign task amend ${id} --criteria FILE --rebaseline`,
  );
}
