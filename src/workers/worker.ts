import { NativeConnection, Worker } from '@temporalio/worker';
import { checkActivities } from '../activities/checks.ts';
import { ledgerActivities } from '../activities/ledger.ts';
import { messageOf, refuse } from '../core/errors.ts';
import { startChores } from '../operations/chores.ts';
import type { Services } from '../operations/services.ts';
import { drainInbox } from '../operations/workflows.ts';
import { forgetFleetingRequests } from '../store/requests.ts';
import { installRuntime, WORKFLOW_BUNDLE } from './runtime.ts';
import type { WorkerSettings } from './settings.ts';

export interface RunningWorker {
  /** Rejects if the worker ends by itself. */
  finished: Promise<void>;
  stop(): Promise<void>;
}

export async function startWorker(
  services: Services,
  { policy, workspaceRoot }: WorkerSettings,
): Promise<RunningWorker> {
  const { settings, log } = services;
  installRuntime(log);
  const connection = await NativeConnection.connect(settings.temporal).catch((error) =>
    refuse('unavailable', `Temporal is not answering at ${settings.temporal.address}: ${messageOf(error)}`),
  );
  const worker = await Worker.create({
    connection,
    namespace: settings.namespace,
    taskQueue: settings.taskQueue,
    workflowBundle: { codePath: WORKFLOW_BUNDLE },
    activities: { ...ledgerActivities(services, policy), ...checkActivities(services, workspaceRoot) },
    // A dead worker's workflows must reach another before their callers give up.
    stickyQueueScheduleToStartTimeout: '2s',
    maxCachedWorkflows: 1000,
    maxConcurrentActivityTaskExecutions: 50,
    shutdownGraceTime: '2s',
    shutdownForceTime: '5s',
  });

  const stopChores = startChores(log, [
    { name: 'start queued workflows', everyMs: 1000, run: () => drainInbox(services) },
    { name: 'forget fleeting requests', everyMs: 600_000, run: () => forgetFleetingRequests(services.db) },
  ]);
  const finished = worker.run().then(() => connection.close());
  return {
    finished,
    async stop() {
      await stopChores();
      if (worker.getState() === 'RUNNING') worker.shutdown();
      // What a forced stop cuts short, Temporal gives to the next worker.
      await finished.catch((error) => log.warn({ cause: messageOf(error) }, 'the worker did not stop cleanly'));
    },
  };
}
