import { WorkflowNotFoundError } from '@temporalio/client';
import { ESCALATION_REASONS } from '../../core/contract/enums.ts';
import type { TaskFilter } from '../../core/contract/requests.ts';
import type { TaskDetail, TaskEvent, TaskView, TwoWayPage } from '../../core/contract/responses.ts';
import { label } from '../../core/contract/values.ts';
import { workflowId } from '../../core/names.ts';
import type { Services } from '../../runtime/services.ts';
import { type ChainLink, listChain } from '../../store/corrections.ts';
import { listEscalations } from '../../store/escalations.ts';
import { listEvents } from '../../store/events.ts';
import { findRechecks } from '../../store/rechecks.ts';
import { findResult } from '../../store/submissions.ts';
import { countTasks, findLabel, listTasks, listTasksById, type TaskCount } from '../../store/task-lists.ts';
import { type Claimant, currentTaskId } from '../../store/tasks.ts';
import { requireTask } from '../commands/task-lookup.ts';
import { rechecksView, taskView, taskViews } from './views.ts';

export type { ChainLink };

const DESCRIBE_DEADLINE_MS = 1500;

export async function showTask(services: Services, id: string, claimant?: Claimant): Promise<TaskDetail> {
  const task = await requireTask(services, id, claimant);
  const [view, result, escalations, stored] = await Promise.all([
    taskView(services, task),
    findResult(services.db, task.id, task.attempts),
    listEscalations(services.db, { state: 'open', task_id: task.id, limit: ESCALATION_REASONS.length }),
    task.state === 'verified' ? findRechecks(services.db, task.id) : undefined,
  ]);
  return {
    ...view,
    last_result: result ?? null,
    escalations: escalations.items,
    rechecks: stored ? rechecksView(stored) : null,
  };
}

export async function showCurrentTask(services: Services, agent: string): Promise<TaskDetail | null> {
  const id = await currentTaskId(services.db, agent);
  return id === undefined ? null : showTask(services, id);
}

export async function showTasks(services: Services, filter: TaskFilter): Promise<TwoWayPage<TaskView>> {
  const { items, ...cursors } = await listTasks(services.db, filter);
  return { items: await taskViews(services, items), ...cursors };
}

export function showTaskCount({ db }: Services, filter: TaskFilter): Promise<TaskCount> {
  return countTasks(db, filter);
}

export async function showTasksById(services: Services, ids: string[]): Promise<Map<string, TaskView>> {
  const tasks = ids.length > 0 ? await taskViews(services, await listTasksById(services.db, ids)) : [];
  return new Map(tasks.map((task) => [task.id, task]));
}

/** The label that a person means by `typed`, which may be in another case. */
export async function meantLabel({ db }: Services, typed: string): Promise<string> {
  return (label.safeParse(typed).success && (await findLabel(db, typed))) || typed;
}

export async function showEvents(services: Services, id: string, claimant?: Claimant): Promise<{ items: TaskEvent[] }> {
  const task = await requireTask(services, id, claimant);
  return { items: await listEvents(services.db, task.id) };
}

/** The first task and its correction tasks, in order. */
export function showChain({ db }: Services, { root_id }: TaskView): Promise<ChainLink[]> {
  return listChain(db, root_id);
}

/**
 * False if Temporal has no history of the task: an imported one may never have had a workflow, and a closed workflow is
 * deleted in time. While Temporal does not answer, only a task that was not imported is taken to have one.
 */
export async function hasWorkflowHistory({ temporal }: Services, { id, imported }: TaskView): Promise<boolean> {
  try {
    await temporal.withDeadline(Date.now() + DESCRIBE_DEADLINE_MS, () =>
      temporal.workflow.getHandle(workflowId(id)).describe(),
    );
    return true;
  } catch (error) {
    return !(error instanceof WorkflowNotFoundError || imported);
  }
}
