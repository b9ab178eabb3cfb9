// Short workflows that exist only for the caller who asked: each counts against that caller's quota, and ends with it.
import { setTimeout as sleep } from 'node:timers/promises';
import { WorkflowNotFoundError } from '@temporalio/client';
import { CountersignError, messageOf, refuse } from '../../core/errors.ts';
import { runsCommands } from '../../core/task/commit.ts';
import type { Task } from '../../core/task/task.ts';
import { retryAfterPause } from '../../runtime/failures.ts';
import { perServices } from '../../runtime/per-services.ts';
import { type Quota, withQuota } from '../../runtime/quotas.ts';
import type { Services } from '../../runtime/services.ts';
import { forgetRun, reportOnRun, runsNotAwaitedFor } from '../../store/awaited-runs.ts';
import { stateOf } from '../../store/tasks.ts';
import type { Call } from './idempotency.ts';
import { type RunOptions, runOnWorker } from './workflows.ts';

const REPORT_EVERY_MS = 2000;
/** Time for a caller whose connection broke to send the request again, and so join the run. */
const REJOIN_WITHIN_MS = 5000;
/** Longer, since a server that cannot reach Postgres does not renew its rows either. */
const SERVER_LOST_AFTER_MS = 60_000;
const TERMINATE_DEADLINE_MS = 5000;
const NOT_AWAITED = 'Nobody waits for it any more.';

/** The ids of the workflows that hold a slot of a quota. */
const runsWithSlot = perServices(() => new Set<string>());

interface AwaitedRun extends RunOptions {
  /** Without a quota the run starts at once. */
  quota: Quota | undefined;
  /** The stored task whose criteria are run, if there is one. */
  task?: Task | undefined;
  /** Once it has started, the run goes on without the caller's connection. */
  survivesHangUp?: boolean;
}

/** As `runOnWorker`. The run ends early if the caller hangs up or loses its token, or the task is cancelled. */
export async function runForCaller<Result>(call: Call, type: string, run: AwaitedRun): Promise<Result> {
  const { services, caller, hungUp } = call;
  const { workflowId, quota, survivesHangUp } = run;
  const start = (): Promise<Result> =>
    retryAfterPause(() => runAndWatch(survivesHangUp ? { ...call, hungUp: undefined } : call, type, run));
  // A retry that joins a run adds no work, so it needs no slot.
  if (!quota || runsWithSlot(services).has(workflowId)) return start();
  return withQuota(quota, caller.name, hungUp, () => {
    runsWithSlot(services).add(workflowId);
    return start().finally(() => runsWithSlot(services).delete(workflowId));
  });
}

/** Ends the runs of a server that died while it waited for them. */
export async function endAbandonedRuns(services: Services): Promise<void> {
  for (const workflowId of await runsNotAwaitedFor(services.db, SERVER_LOST_AFTER_MS)) {
    await terminate(services, workflowId, NOT_AWAITED);
    await forgetRun(services.db, workflowId);
  }
}

async function runAndWatch<Result>(call: Call, type: string, run: AwaitedRun): Promise<Result> {
  const { services, hungUp } = call;
  const { quota, task, survivesHangUp, ...options } = run;
  // The request may have waited long for its slot.
  await requireStillAwaited(call, run);
  const ended = new AbortController();
  const watching = watch(call, run, ended.signal);
  try {
    return await runOnWorker<Result>(services, type, options);
  } catch (error) {
    // If the run was ended on purpose, give the reason in place of Temporal's "terminated".
    if (!hungUp?.aborted) await requireStillAwaited(call, run);
    throw error;
  } finally {
    ended.abort();
    await watching;
  }
}

/** Goes on after the caller has left, so that its slot stays taken until the run has really ended. */
async function watch(call: Call, run: AwaitedRun, ended: AbortSignal): Promise<void> {
  const { db, log } = call.services;
  const { workflowId } = run;
  let hasRow = false;
  while (await sleep(REPORT_EVERY_MS, true, { signal: ended }).catch(() => false)) {
    hasRow = true;
    await endUnlessAwaited(call, run).catch((error) =>
      log.warn({ workflow: workflowId, cause: messageOf(error) }, 'could not tell whether a run is still wanted'),
    );
  }
  // If this fails, `endAbandonedRuns` deletes the row.
  if (hasRow) await forgetRun(db, workflowId).catch(() => {});
}

async function endUnlessAwaited(call: Call, run: AwaitedRun): Promise<void> {
  const { services } = call;
  const { workflowId } = run;
  const refusal = await requireStillAwaited(call, run).catch((error) =>
    error instanceof CountersignError ? error : Promise.reject(error),
  );
  if (refusal?.code === 'wrong_state') return terminate(services, workflowId, refusal.message);
  // Another caller may be waiting for the same run, perhaps through another server.
  const unawaitedMs = await reportOnRun(services.db, workflowId, refusal === undefined);
  if (unawaitedMs > REJOIN_WITHIN_MS) await terminate(services, workflowId, NOT_AWAITED);
}

async function requireStillAwaited(
  { services, hungUp, reauthenticate }: Call,
  { task }: AwaitedRun,
): Promise<undefined> {
  if (task && runsCommands(task) && (await stateOf(services.db, task.id)) === 'cancelled') {
    refuse('wrong_state', `${task.id} is cancelled, so its commands are not run.`);
  }
  hungUp?.throwIfAborted();
  await reauthenticate?.();
}

/** A running check learns of this at its next heartbeat, and kills its command. */
async function terminate({ temporal }: Services, workflowId: string, reason: string): Promise<void> {
  const handle = temporal.workflow.getHandle(workflowId);
  try {
    await temporal.withDeadline(Date.now() + TERMINATE_DEADLINE_MS, () => handle.terminate(reason));
  } catch (error) {
    if (!(error instanceof WorkflowNotFoundError)) throw error;
  }
}
