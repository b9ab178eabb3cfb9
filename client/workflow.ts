// "countersign/workflow": for a Temporal workflow of your own, in the namespace that Countersign uses.
import {
  ActivityFailure,
  ApplicationFailure,
  CancellationScope,
  condition,
  defineSignal,
  log,
  proxyActivities,
  setHandler,
  uuid4,
  workflowInfo,
} from '@temporalio/workflow';
import type { Outcome } from '../core/contract/notifications.ts';
import type { DelegationActivities, Subscriber } from '../core/task/delegation.ts';
import type { TaskInput } from './types.ts';

export type { Outcome, TaskInput };

export interface DelegateOptions {
  /** COUNTERSIGN_TASK_QUEUE, if it is not "countersign". */
  taskQueue?: string | undefined;
}

/**
 * Creates a task, and returns when it or its last correction task has ended, verified or not. Give the task an `id` to
 * wait for the same task again after continue-as-new. A refusal is an `ApplicationFailure` whose `type` is its code.
 */
export function delegate<Custom = never>(
  task: TaskInput<NoInfer<Custom>>,
  options: DelegateOptions = {},
): Promise<Outcome> {
  return subscribeAndWait(options, async ({ delegateTask }, subscriber) => {
    // The id is chosen here, so that a retry of the activity finds the task that it has created.
    const id = task.id ?? `t-${uuid4().replaceAll('-', '')}`;
    const { task_id, warnings } = await delegateTask({ ...task, id }, subscriber);
    for (const warning of warnings) log.warn(warning, { task_id });
  });
}

/** Like `delegate`, for a task that exists. A routine's id stands for its current run. */
export function awaitOutcome(taskId: string, options: DelegateOptions = {}): Promise<Outcome> {
  return subscribeAndWait(options, ({ subscribeToTask }, subscriber) => subscribeToTask(taskId, subscriber));
}

/** However long the wait, the history gets one activity and one signal. */
async function subscribeAndWait(
  { taskQueue = 'countersign' }: DelegateOptions,
  subscribe: (activities: DelegationActivities, subscriber: Subscriber) => Promise<unknown>,
): Promise<Outcome> {
  requireOneSdk();
  const { workflowId, runStartTime } = workflowInfo();
  const signal = defineSignal<[Outcome]>(`countersign:${uuid4()}`);
  const activities = proxyActivities<DelegationActivities>({
    taskQueue,
    startToCloseTimeout: '1m',
    retry: { maximumInterval: '30s' },
  });

  let outcome: Outcome | undefined;
  setHandler(signal, (received) => {
    outcome ??= received;
  });
  try {
    await subscribe(activities, {
      workflow_id: workflowId,
      signal: signal.name,
      run_started_at: runStartTime.toISOString(),
    });
    await condition(() => outcome !== undefined);
    return outcome as Outcome;
  } catch (error) {
    throw error instanceof ActivityFailure && error.cause instanceof ApplicationFailure ? error.cause : error;
  } finally {
    setHandler(signal, undefined);
  }
}

/** A second copy of the SDK cannot see the caller's cancellation scopes, so a timeout around the wait would never fire. */
function requireOneSdk(): void {
  if (CancellationScope.current() instanceof CancellationScope) return;
  // A plain Error fails only the workflow task, so the workflow goes on once its worker is fixed.
  throw new Error(
    'The workflow bundle has two copies of @temporalio/workflow. Use the version that countersign depends on ("npm ls @temporalio/workflow"), and install countersign from a git URL or a tarball, not as a link.',
  );
}
