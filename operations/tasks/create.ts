import { randomBytes } from 'node:crypto';
import type { TaskSpec } from '../../core/contract/requests.ts';
import type { CreatedTask } from '../../core/contract/responses.ts';
import { refuse } from '../../core/errors.ts';
import { OCCURRENCE_ID } from '../../core/names.ts';
import { withFirstLook } from '../../core/rules/before-work.ts';
import { MASK } from '../../core/secrets.ts';
import { inDependencyOrder } from '../../core/task/dependency-order.ts';
import { creationEvent } from '../../core/task/events.ts';
import { newTask } from '../../core/task/job.ts';
import type { Task } from '../../core/task/task.ts';
import { writtenBy } from '../../core/task/traits.ts';
import { excerpt } from '../../core/text.ts';
import { explainOrLog } from '../../runtime/failures.ts';
import type { Services } from '../../runtime/services.ts';
import type { Transaction } from '../../store/database.ts';
import { inspectDependencies, isAwaitedRun } from '../../store/dependencies.ts';
import { wasCreatedAs } from '../../store/events.ts';
import { slimCreation } from '../../store/requests.ts';
import { findRoutine } from '../../store/routines.ts';
import { writeNewTask } from '../../store/steps.ts';
import { findTask } from '../../store/tasks.ts';
import { validateCommitTerms, validateCriteria } from '../checks/validation.ts';
import { answerOf, type Call, commitOnce, earlierOutcome, identifyRequest, partOf } from '../commands/idempotency.ts';
import { startQueued } from '../commands/workflows.ts';
import { probeQuickly } from '../probe/warnings.ts';
import { taskView } from './views.ts';

const MASKED_TERMS = `The agent reads ${MASK} in place of a credential in the title or description. If it needs the credential, put that in its environment.`;

interface Creation {
  /** False when the same task was there already. */
  created: boolean;
  task: Task;
  warnings: string[];
}

export async function createTask(call: Call, given: TaskSpec): Promise<{ created: boolean; task: CreatedTask }> {
  const { services } = call;
  const spec = { ...given, criteria: services.criteria.parse(given.criteria) };
  const request = identifyRequest(call, 'create', spec);
  const earlier = await earlierOutcome<Creation>(call, request);
  const { created, task, warnings } = earlier ? answerOf(earlier) : await create();
  return { created, task: { ...(await taskView(services, task)), warnings } };

  async function create(): Promise<Creation> {
    const id = spec.id ?? `t-${randomBytes(6).toString('hex')}`;
    const waiting_for = await validateDependencies(services, spec.depends_on);
    const { stored, warnings } = await validateCriteria(services, id, spec.criteria, spec.params);
    validateCommitTerms({ ...spec, criteria: stored });
    const made = {
      ...newTask(id, { ...spec, criteria: writtenBy(call.caller.name, stored) }, Date.now()),
      waiting_for,
    };
    const probed = await probeQuickly(services, made);
    const task = withFirstLook(made, probed.passesUntouched);
    warnings.push(...probed.warnings);
    if (`${spec.title}${spec.description}`.includes(MASK)) warnings.push(MASKED_TERMS);
    const event = creationEvent(call.caller.name, spec);

    const write = async (tx: Transaction): Promise<Creation> => {
      if (spec.id !== undefined && (await findRoutine(tx, id)))
        refuse('already_exists', `${id} is the id of a routine. Choose another.`);
      if (OCCURRENCE_ID.test(id) && (await isAwaitedRun(tx, id)))
        refuse('already_exists', `${id} is the id of a routine's coming run, which another waits for. Choose another.`);
      if (await writeNewTask(tx, task, event)) return { created: true, task, warnings };
      const same = (await wasCreatedAs(tx, id, event)) && (await findTask(tx, id));
      if (!same)
        refuse('already_exists', `There is a different task with the id ${id}. Amend it, or choose another id.`);
      return { created: false, task: same, warnings };
    };
    const creation = await commitOnce(call, request, write, (answer) =>
      answer.created ? slimCreation(answer) : { answer },
    );
    await startQueued(services, creation.task);
    return creation;
  }
}

/** Creates tasks one by one, each after its dependencies. Stops at the first that is refused, and names those stored. */
export async function createTasks(call: Call, specs: TaskSpec[]): Promise<{ items: CreatedTask[] }> {
  const items: CreatedTask[] = [];
  const refuseFor = ({ id, title }: TaskSpec, error: unknown): never => {
    const { code, message } = explainOrLog(call.services, error);
    const stored = items.length > 0 ? ` (stored before it: ${items.map((task) => task.id).join(', ')})` : '';
    return refuse(code, `${id ?? title}: ${message}${stored}`);
  };

  const ordered = inDependencyOrder(specs);
  // Validate every task first, so that nothing is stored if one criterion is malformed.
  for (const spec of ordered) {
    try {
      call.services.criteria.parse(spec.criteria);
    } catch (error) {
      refuseFor(spec, error);
    }
  }
  for (const [index, spec] of ordered.entries()) {
    const { task } = await createTask(partOf(call, index), spec).catch((error) => refuseFor(spec, error));
    items.push(task);
  }
  return { items };
}

/** Refuses dependencies that do not exist, and returns those that are not met yet. */
export async function validateDependencies({ db }: Services, dependsOn: string[]): Promise<string[]> {
  if (dependsOn.length === 0) return [];
  const { unknown, unmet } = await inspectDependencies(db, dependsOn);
  for (const id of unknown) {
    if ((await findRoutine(db, id))?.deleted_at === null)
      refuse('invalid', `depends_on: ${id} is a routine, so a task has to name one of its runs.`);
  }
  if (unknown.length > 0)
    refuse('invalid', `depends_on: there is no task ${excerpt(unknown.join(', '), 500)}. Create it first.`);
  return unmet;
}
