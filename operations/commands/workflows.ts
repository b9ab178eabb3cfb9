import {
  WorkflowExecutionAlreadyStartedError,
  WorkflowFailedError,
  type WorkflowOptions,
  type WorkflowStartOptions,
} from '@temporalio/client';
import { messageOf, refuse } from '../../core/errors.ts';
import { workflowId } from '../../core/names.ts';
import { staticDetails, summary } from '../../core/task/captions.ts';
import { initialSearchAttributes, RELOAD_SIGNAL, TASK_WORKFLOW, type TaskName } from '../../core/task/messages.ts';
import { needsWorkflow, type Task } from '../../core/task/task.ts';
import { excerpt } from '../../core/text.ts';
import { CLOCK_ADVICE, findEarlyExpiry } from '../../runtime/clocks.ts';
import { isTimeout } from '../../runtime/failures.ts';
import type { Services } from '../../runtime/services.ts';
import { requireWritable } from '../../runtime/setup.ts';
import { hasSeenWorker } from '../../store/health.ts';
import type { Job } from '../../store/jobs.ts';
import { markStarted } from '../../store/steps.ts';
import { findTask } from '../../store/tasks.ts';

const START_DEADLINE_MS = 3000;

/** The history of a workflow that no worker has picked up: its start and one scheduled workflow task. */
const UNTOUCHED_HISTORY_LENGTH = 2;

/** How long a worker has to accept a command or a workflow, before the server asks whether there is one. */
export const ACCEPT_WITHIN_MS = 5000;

/** Longer than the ten seconds after which Temporal reassigns a workflow task that a stopping worker holds. */
const BUSY_WAIT_MS = 30_000;

const NO_WORKER = `No worker answered within ${ACCEPT_WITHIN_MS / 1000} seconds. See that one is running, then repeat the request.`;
const BUSY_WORKERS = `No worker was free within ${BUSY_WAIT_MS / 1000} seconds. Repeat the request, and add a worker if this goes on.`;

export type RunOptions = Pick<WorkflowOptions, 'workflowId' | 'workflowExecutionTimeout' | 'staticSummary'> & {
  args: unknown[];
};

/** Options for starting a task's workflow, whether new or lost. A workflow that is already running is reused. */
export function startOptions(
  { settings }: Services,
  task: Task,
): WorkflowStartOptions & { workflowIdConflictPolicy: 'USE_EXISTING' } {
  return {
    workflowId: workflowId(task.id),
    args: [{ id: task.id, title: excerpt(task.title, 200) } satisfies TaskName],
    taskQueue: settings.taskQueue,
    workflowIdConflictPolicy: 'USE_EXISTING',
    // The task may have ended since it was read, and an empty new run would hide its history in the Web UI.
    workflowIdReusePolicy: 'ALLOW_DUPLICATE_FAILED_ONLY',
    typedSearchAttributes: initialSearchAttributes(task),
    staticSummary: summary(task.title),
    staticDetails: staticDetails(task),
  };
}

export async function startWorkflow(services: Services, task: Task): Promise<void> {
  if (!needsWorkflow(task)) return;
  const { temporal, db } = services;
  const start = (options: WorkflowStartOptions): Promise<unknown> =>
    temporal.withDeadline(Date.now() + START_DEADLINE_MS, () => temporal.workflow.start(TASK_WORKFLOW, options));
  try {
    await start(startOptions(services, task));
  } catch (error) {
    if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
    // An unfinished task whose workflow has completed: the ledger was restored, or is new to this Temporal.
    const current = await findTask(db, task.id);
    if (current && needsWorkflow(current)) {
      await start({ ...startOptions(services, current), workflowIdReusePolicy: 'ALLOW_DUPLICATE' });
    }
  }
}

/** Starts the workflow of a newly committed task. If Temporal is down, the task's job stays and a worker retries. */
export async function startQueued(services: Services, task: Task): Promise<void> {
  try {
    await startWorkflow(services, task);
    await markStarted(services.db, task.id);
  } catch (error) {
    services.log.warn({ task: task.id, cause: messageOf(error) }, 'a workflow could not be started yet');
  }
}

/** The job for a task that was created while Temporal was down, or by a process that then died. */
export async function startQueuedWorkflow(services: Services, { payload }: Job<{ task_id: string }>): Promise<void> {
  const task = await findTask(services.db, payload.task_id);
  if (task) await startWorkflow(services, task);
}

/** Signals the workflow to reread the ledger. A crash that lost a caller's answer may have lost the workflow's too. */
export async function reloadWorkflow(services: Services, taskId: string): Promise<boolean> {
  const { temporal, db, log } = services;
  try {
    const task = await findTask(db, taskId);
    if (task) await startWorkflow(services, task);
    const handle = temporal.workflow.getHandle(workflowId(taskId));
    await temporal.withDeadline(Date.now() + START_DEADLINE_MS, () => handle.signal(RELOAD_SIGNAL));
    return true;
  } catch (error) {
    log.debug({ task: taskId, cause: messageOf(error) }, 'the workflow could not be signalled to reload');
    return false;
  }
}

/** Runs a workflow and waits for its result, however long it takes. Fails if no worker picks it up. */
export async function runOnWorker<Result>(services: Services, type: string, options: RunOptions): Promise<Result> {
  const { db, temporal, settings } = services;
  const sentAt = Date.now();
  const withAcceptDeadline = <Value>(call: () => Promise<Value>): Promise<Value> =>
    temporal.withDeadline(Date.now() + ACCEPT_WITHIN_MS, call);
  const handle = await withAcceptDeadline(() =>
    temporal.workflow.start(type, {
      ...options,
      taskQueue: settings.taskQueue,
      workflowIdConflictPolicy: 'USE_EXISTING',
    }),
  );
  const firstRun = temporal.workflow.getHandle(handle.workflowId, handle.firstExecutionRunId);

  for (;;) {
    try {
      return await withAcceptDeadline(() => handle.result());
    } catch (error) {
      if (error instanceof WorkflowFailedError)
        refuse('unavailable', `${options.workflowId} did not finish: ${messageOf(error)}`);
      if (!isTimeout(error)) throw error;
    }
    const { historyLength } = await withAcceptDeadline(() => firstRun.describe());
    const reason = historyLength <= UNTOUCHED_HISTORY_LENGTH && (await reasonToStopWaiting(services, sentAt));
    if (reason) {
      await withAcceptDeadline(() => firstRun.terminate(reason));
      refuse('unavailable', reason);
    }
    // Fail now if Postgres is not writable: the workflow would retry until its timeout, an hour for a sweep.
    await requireWritable(db);
  }
}

/** Why to give up on a request that no worker has taken since `sentAt`. Undefined while a busy worker may still take it. */
async function reasonToStopWaiting({ db }: Services, sentAt: number): Promise<string | undefined> {
  if (!(await hasSeenWorker(db))) return NO_WORKER;
  return Date.now() - sentAt < BUSY_WAIT_MS ? undefined : BUSY_WORKERS;
}

/** `reasonToStopWaiting` for a command. A worker drops a command that has expired by Temporal's clock, and so only seems to be busy. */
export async function reasonToStopSending(services: Services, sentAt: number): Promise<string | undefined> {
  const reason = await reasonToStopWaiting(services, sentAt);
  if (reason) return reason;
  const fault = await findEarlyExpiry(services).catch(() => undefined);
  return fault && `The request expired before a worker took it. ${fault} ${CLOCK_ADVICE}`;
}
