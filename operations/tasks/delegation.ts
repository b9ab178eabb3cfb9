import { WorkflowNotFoundError } from '@temporalio/client';
import { parse } from '../../core/contract/parse.ts';
import { taskSpec } from '../../core/contract/requests.ts';
import type { Subscriber } from '../../core/task/delegation.ts';
import { excerpt } from '../../core/text.ts';
import { maskAtIntake } from '../../runtime/masking.ts';
import type { Services } from '../../runtime/services.ts';
import { findDelegatedWork, saveDelegation } from '../../store/delegations.ts';
import type { EndedDelegation } from '../../store/job-payloads.ts';
import type { Job } from '../../store/jobs.ts';
import { outcomePayload } from '../alerts/payloads.ts';
import { requireTask } from '../commands/task-lookup.ts';
import { createTask } from './create.ts';

const SIGNAL_DEADLINE_MS = 3000;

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

/** Tells a workflow how its task ended, unless the workflow is gone. A workflow ignores a second signal. */
export async function signalOutcome(
  { db, temporal, settings }: Services,
  { payload }: Job<EndedDelegation>,
): Promise<void> {
  const work = await findDelegatedWork(db, payload);
  if (!work) return;
  try {
    // No run is named, so that the signal also reaches a workflow that was reset.
    await temporal.withDeadline(Date.now() + SIGNAL_DEADLINE_MS, () =>
      temporal.workflow.getHandle(payload.workflow_id).signal(payload.signal, outcomePayload(settings, work)),
    );
  } catch (error) {
    if (!(error instanceof WorkflowNotFoundError)) throw error;
  }
}
