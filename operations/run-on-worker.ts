import { WorkflowFailedError, type WorkflowOptions } from '@temporalio/client';
import { messageOf, refuse } from '../core/errors.ts';
import { isTimeout } from '../runtime/failures.ts';
import { requireWritable } from '../runtime/requirements.ts';
import type { Services } from '../runtime/services.ts';
import { ACCEPT_WITHIN_MS, NO_WORKER } from './commands/send.ts';

/** The start, and a workflow task that nobody has taken. */
const UNTOUCHED_HISTORY_LENGTH = 2;

type Options = Pick<WorkflowOptions, 'workflowId' | 'workflowExecutionTimeout' | 'staticSummary'> & { args: unknown[] };

/** Runs a workflow to its end, however long that takes, but gives up within seconds if no worker takes it up. */
export async function runOnWorker<Result>(
  { db, temporal, settings }: Services,
  type: string,
  options: Options,
): Promise<Result> {
  const promptly = <Value>(call: () => Promise<Value>): Promise<Value> =>
    temporal.withDeadline(Date.now() + ACCEPT_WITHIN_MS, call);
  const handle = await promptly(() =>
    temporal.workflow.start(type, {
      ...options,
      taskQueue: settings.taskQueue,
      workflowIdConflictPolicy: 'USE_EXISTING',
    }),
  );
  const firstRun = temporal.workflow.getHandle(handle.workflowId, handle.firstExecutionRunId);

  for (;;) {
    try {
      return await promptly(() => handle.result());
    } catch (error) {
      if (error instanceof WorkflowFailedError)
        refuse('unavailable', `${options.workflowId} did not finish: ${messageOf(error)}`);
      if (!isTimeout(error)) throw error;
    }
    const { historyLength } = await promptly(() => firstRun.describe());
    if (historyLength <= UNTOUCHED_HISTORY_LENGTH) {
      await promptly(() => firstRun.terminate(NO_WORKER));
      refuse('unavailable', NO_WORKER);
    }
    // The workflow retries its writes until its timeout, which for a sweep is an hour.
    await requireWritable(db);
  }
}
