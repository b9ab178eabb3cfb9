import { NativeConnection, Worker } from '@temporalio/worker';
import { checkActivities } from '../activities/checks.ts';
import { ledgerActivities } from '../activities/ledger.ts';
import { routineActivities } from '../activities/routines.ts';
import { sweepActivities } from '../activities/sweep.ts';
import { messageOf, refuse } from '../core/errors.ts';
import { alertChores } from '../operations/alerts/delivery.ts';
import { startChores } from '../operations/chores.ts';
import { scheduleChangedRoutines, scheduleSurveillance } from '../operations/schedules.ts';
import type { Services } from '../operations/services.ts';
import { registerSearchAttributes } from '../operations/setup.ts';
import { sqlCompletionCourier } from '../operations/sql-completions.ts';
import { drainInbox } from '../operations/workflows.ts';
import { forgetFleetingRequests } from '../store/requests.ts';
import { createPulse } from './pulse.ts';
import { installRuntime, WORKFLOW_BUNDLE } from './runtime.ts';
import type { WorkerSettings } from './settings.ts';

export interface RunningWorker {
  /** Rejects if the worker ends by itself. */
  finished: Promise<void>;
  stop(): Promise<void>;
}

export async function startWorker(services: Services, workerSettings: WorkerSettings): Promise<RunningWorker> {
  const { policy, workspaceRoot, surveillanceCron } = workerSettings;
  const { settings, log } = services;
  // Temporal may have lost everything since the last start.
  await registerSearchAttributes(services);
  await scheduleSurveillance(services, surveillanceCron);

  installRuntime(log);
  const connection = await NativeConnection.connect(settings.temporal).catch((error) =>
    refuse('unavailable', `Temporal is not answering at ${settings.temporal.address}: ${messageOf(error)}`),
  );
  const worker = await Worker.create({
    connection,
    namespace: settings.namespace,
    taskQueue: settings.taskQueue,
    workflowBundle: { codePath: WORKFLOW_BUNDLE },
    activities: {
      ...ledgerActivities(services, policy),
      ...checkActivities(services, workspaceRoot),
      ...routineActivities(services),
      ...sweepActivities(services, surveillanceCron),
    },
    // A dead worker's workflows must reach another before their callers give up.
    stickyQueueScheduleToStartTimeout: '2s',
    maxCachedWorkflows: 1000,
    maxConcurrentActivityTaskExecutions: 50,
    shutdownGraceTime: '2s',
    shutdownForceTime: '5s',
  });

  const finished = worker.run().finally(() => connection.close());
  const pulse = createPulse(services, () => worker.getState() === 'RUNNING');
  await pulse.first();
  const stopChores = startChores(log, [
    { name: 'report to the watchdog', everyMs: 5000, run: pulse.beat },
    { name: 'deliver completions made in SQL', everyMs: 250, run: sqlCompletionCourier(services) },
    { name: 'start queued workflows', everyMs: 1000, run: () => drainInbox(services) },
    { name: 'update schedules', everyMs: 5000, run: () => scheduleChangedRoutines(services) },
    { name: 'forget fleeting requests', everyMs: 600_000, run: () => forgetFleetingRequests(services.db) },
    ...alertChores(services),
  ]);
  return {
    finished,
    async stop() {
      await stopChores();
      await pulse.stop();
      if (worker.getState() === 'RUNNING') worker.shutdown();
      // What a forced stop cuts short, Temporal gives to the next worker.
      await finished.catch((error) => log.warn({ cause: messageOf(error) }, 'the worker did not stop cleanly'));
    },
  };
}
