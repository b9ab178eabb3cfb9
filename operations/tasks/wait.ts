import type { AwaitedTask } from '../../core/contract/responses.ts';
import { isFinal } from '../../core/task/states.ts';
import type { Task } from '../../core/task/task.ts';
import type { Call } from '../commands/idempotency.ts';
import { requireTask, showTask } from './reads.ts';
import { waitForVerdict } from './verdicts.ts';

/** Returns the task or its last correction task, once that has ended or the time is up. */
export async function waitForOutcome(call: Call, id: string, seconds: number): Promise<AwaitedTask> {
  const { services, caller } = call;
  const lastFix = async (taskId: string): Promise<Task> => {
    const task = await requireTask(services, taskId, { actor: caller.name });
    return task.correction_task_id === null ? task : lastFix(task.correction_task_id);
  };
  const last = await waitForVerdict(call, id, {
    seconds,
    quota: services.quotas.waits,
    read: (earlier) => lastFix(earlier?.id ?? id),
    keepWaiting: ({ state }) => !isFinal(state),
  });
  // The task is read again for its details, and may have moved on by then.
  const task = await showTask(services, last.id);
  return { ...task, ended: isFinal(task.state) && task.correction_task_id === null };
}
