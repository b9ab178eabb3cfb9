import { WorkflowNotFoundError } from '@temporalio/client';
import { parse } from '../../core/contract/parse.ts';
import { taskSpec } from '../../core/contract/requests.ts';
import { messageOf } from '../../core/errors.ts';
import type { Subscriber } from '../../core/task/delegation.ts';
import { excerpt } from '../../core/text.ts';
import { maskAtIntake } from '../../runtime/masking.ts';
import type { Services } from '../../runtime/services.ts';
import { deleteDelegation, saveDelegation, takeEndedDelegations } from '../../store/delegations.ts';
import { outcomePayload } from '../alerts/payloads.ts';
import { createTask } from './create.ts';
import { requireTask } from './reads.ts';

const BATCH = 50;
const SIGNAL_DEADLINE_MS = 3000;
const RETRY_AFTER_MS = 5000;

/** Creates a task for a user's workflow, which is signalled when the task or its last correction task has ended. */
export async function delegateTask(
  services: Services,
  given: unknown,
  subscriber: Subscriber,
): Promise<{ task_id: string; warnings: string[] }> {
  const caller = { name: excerpt(`workflow:${subscriber.workflow_id}`, 128), role: 'author' } as const;
  const { task } = await createTask({ services, caller }, maskAtIntake(services.settings, parse(taskSpec, given)));
  await saveDelegation(services.db, task.root_id, subscriber);
  return { task_id: task.id, warnings: task.warnings };
}

export async function subscribeToTask(
  services: Services,
  id: string,
  subscriber: Subscriber,
): Promise<{ task_id: string }> {
  const task = await requireTask(services, String(id));
  await saveDelegation(services.db, task.root_id, subscriber);
  return { task_id: task.id };
}

/** Signals the workflows whose tasks have ended. A row stays until Temporal has its signal, or the workflow is gone. */
export async function signalOutcomes({ db, temporal, settings, log }: Services, stopping: AbortSignal): Promise<void> {
  for (let taken = BATCH; taken === BATCH && !stopping.aborted; ) {
    const ended = await takeEndedDelegations(db, BATCH, RETRY_AFTER_MS);
    taken = ended.length;
    await Promise.all(
      ended.map(async (delegation) => {
        const { workflow_id, signal } = delegation;
        try {
          // No run is named, so that the signal also reaches a workflow that was reset.
          await temporal.withDeadline(Date.now() + SIGNAL_DEADLINE_MS, () =>
            temporal.workflow.getHandle(workflow_id).signal(signal, outcomePayload(settings, delegation)),
          );
        } catch (error) {
          if (!(error instanceof WorkflowNotFoundError))
            return log.warn({ workflow_id, cause: messageOf(error) }, 'an outcome could not be signalled yet');
        }
        await deleteDelegation(db, delegation);
      }),
    );
  }
}
