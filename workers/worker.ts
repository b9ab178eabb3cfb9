import { checkActivities } from '../activities/checks.ts';
import { delegationActivities } from '../activities/delegation.ts';
import { evidenceSinks, writeToLedger } from '../activities/evidence.ts';
import { judgeActivities } from '../activities/judge.ts';
import { recordActivities } from '../activities/records.ts';
import { routineActivities } from '../activities/routines.ts';
import { stepActivities } from '../activities/steps.ts';
import { recheckActivities, sweepActivities } from '../activities/surveillance.ts';
import { dryRunQueue, slowQueue } from '../core/task/workspace.ts';
import type { Databases } from '../operations/checks/run-checks.ts';
import { workerJobs } from '../operations/jobs.ts';
import { scheduleSurveillance } from '../operations/surveillance/sweep-schedule.ts';
import { startJobs } from '../runtime/jobs.ts';
import type { Services } from '../runtime/services.ts';
import { registerSearchAttributes, requireCurrentSchema } from '../runtime/setup.ts';
import { readClaimPeriods } from '../store/journals.ts';
import { requireResult } from '../store/submissions.ts';
import { createWorkerHeartbeat } from './heartbeat.ts';
import { loadWorkflows, type RunningWorker, startPollers } from './pollers.ts';
import type { WorkerSettings } from './settings.ts';

const CONCURRENT_SLOW_CHECKS = 16;
const CONCURRENT_DRY_RUN_COMMANDS = 16;

export async function startWorker(services: Services, workerSettings: WorkerSettings): Promise<RunningWorker> {
  const { policy, judge, surveillanceCron } = workerSettings;
  const { settings, log, db, sources } = services;
  await requireCurrentSchema(services);
  // Temporal may have lost everything since the last start.
  await registerSearchAttributes(services);
  await scheduleSurveillance(services, surveillanceCron);

  const records = recordActivities(db);
  const databases: Databases = {
    sources,
    readSnapshot: records.readSnapshot,
    readTestFiles: records.readTestFiles,
    readResult: (attempt) => requireResult(db, attempt),
    readClaimPeriods: (rootId, labels) => readClaimPeriods(db, rootId, labels),
  };
  const storePiece = writeToLedger.bind(null, db);
  const checker = { criteria: services.criteria, databases, settings: workerSettings, storePiece, log };
  const workflowBundle = await loadWorkflows({ withStacks: workerSettings.workflowStacks });
  const pollers = await startPollers(settings, log, (stopping) => [
    {
      taskQueue: settings.taskQueue,
      workflowBundle,
      sinks: evidenceSinks(db),
      activities: {
        ...stepActivities(services, policy),
        ...checkActivities({ ...checker, stopping }),
        ...records,
        ...routineActivities(services),
        ...recheckActivities(services),
        ...delegationActivities(services),
        ...sweepActivities(services, surveillanceCron),
      },
      // A dead worker's workflows must reach another before their callers give up.
      stickyQueueScheduleToStartTimeout: '2s',
      // Enough for the active tasks. V8's garbage grows with the live heap, so a workflow costs several times its size.
      maxCachedWorkflows: 500,
      maxConcurrentActivityTaskExecutions: 100,
    },
    {
      taskQueue: slowQueue(settings.taskQueue),
      activities: {
        ...checkActivities({ ...checker, stopping }),
        ...judgeActivities(services, judge, workerSettings),
      },
      maxConcurrentActivityTaskExecutions: CONCURRENT_SLOW_CHECKS,
      maxConcurrentActivityTaskPolls: 2,
    },
    {
      taskQueue: dryRunQueue(settings.taskQueue),
      activities: checkActivities({ ...checker, stopping }),
      maxConcurrentActivityTaskExecutions: CONCURRENT_DRY_RUN_COMMANDS,
      maxConcurrentActivityTaskPolls: 2,
      // A command learns only from a heartbeat that its dry run has been ended.
      maxHeartbeatThrottleInterval: '2s',
    },
  ]);

  const heartbeat = createWorkerHeartbeat(services, workerSettings.permissions, pollers.isRunning);
  await heartbeat.first();
  const stopJobs = startJobs(services, [heartbeat, ...workerJobs(services)]);
  return {
    finished: pollers.finished,
    async stop() {
      // Stop the pollers at once, so that a check killed by the same signal is not counted as a failure.
      await Promise.all([pollers.stop(), stopJobs().then(heartbeat.stop)]);
    },
  };
}
