import { checkActivities, type Databases } from '../activities/checks.ts';
import { judgeActivities } from '../activities/judge.ts';
import { routineActivities } from '../activities/routines.ts';
import { snapshotActivities } from '../activities/snapshots.ts';
import { stepActivities } from '../activities/steps.ts';
import { sweepActivities } from '../activities/sweep.ts';
import { workspaceActivities } from '../activities/workspace.ts';
import { slowQueue } from '../core/task/workspace.ts';
import { startQueuedWorkflows } from '../operations/commands/workflows.ts';
import { scheduleChangedRoutines, scheduleSurveillance } from '../operations/routines/schedules.ts';
import { embedPending } from '../operations/search/search.ts';
import type { Services } from '../runtime/services.ts';
import { registerSearchAttributes, requireCurrentSchema } from '../runtime/setup.ts';
import { compactCounters } from '../store/counters.ts';
import { deleteTemporaryRequests } from '../store/requests.ts';
import { requireResult } from '../store/submissions.ts';
import { alertJobs } from './jobs/alerts.ts';
import { startBackgroundJobs } from './jobs/background-jobs.ts';
import { overdueReviewJob } from './jobs/overdue-reviews.ts';
import { sqlCompletionJob } from './jobs/sql-completions.ts';
import { createWorkerHeartbeat } from './jobs/worker-heartbeat.ts';
import { loadWorkflows, type RunningWorker, startPollers } from './pollers.ts';
import type { WorkerSettings } from './settings.ts';

const CONCURRENT_SLOW_CHECKS = 16;

export async function startWorker(services: Services, workerSettings: WorkerSettings): Promise<RunningWorker> {
  const { policy, judge, surveillanceCron } = workerSettings;
  const { settings, log, db, sources } = services;
  await requireCurrentSchema(services);
  // Temporal may have lost everything since the last start.
  await registerSearchAttributes(services);
  await scheduleSurveillance(services, surveillanceCron);

  const snapshots = snapshotActivities(db);
  const databases: Databases = { ...snapshots, sources, readResult: (attempt) => requireResult(db, attempt) };
  const workflowBundle = await loadWorkflows({ withStacks: workerSettings.workflowStacks });
  const pollers = await startPollers(settings, log, (stopping) => [
    {
      taskQueue: settings.taskQueue,
      workflowBundle,
      activities: {
        ...stepActivities(services, policy),
        ...checkActivities(databases, workerSettings, stopping),
        ...snapshots,
        ...workspaceActivities(workerSettings),
        ...routineActivities(services),
        ...sweepActivities(services, surveillanceCron),
      },
      // A dead worker's workflows must reach another before their callers give up.
      stickyQueueScheduleToStartTimeout: '2s',
      // Ample for the tasks in hand. V8 lets garbage grow with what is kept, so each one costs several times its size.
      maxCachedWorkflows: 500,
      maxConcurrentActivityTaskExecutions: 100,
    },
    {
      taskQueue: slowQueue(settings.taskQueue),
      activities: { ...checkActivities(databases, workerSettings, stopping), ...judgeActivities(services, judge) },
      maxConcurrentActivityTaskExecutions: CONCURRENT_SLOW_CHECKS,
      maxConcurrentActivityTaskPolls: 2,
    },
  ]);

  const heartbeat = createWorkerHeartbeat(services, pollers.isRunning);
  await heartbeat.first();
  const stopJobs = startBackgroundJobs(log, [
    { name: 'report to the watchdog', everyMs: 5000, run: heartbeat.beat },
    { name: 'deliver completions made in SQL', everyMs: 250, run: sqlCompletionJob(services) },
    { name: 'start queued workflows', everyMs: 2000, run: () => startQueuedWorkflows(services) },
    { name: 'update schedules', everyMs: 5000, run: () => scheduleChangedRoutines(services) },
    { name: 'add up the counters', everyMs: 60_000, run: () => compactCounters(db) },
    { name: 'forget fleeting requests', everyMs: 600_000, run: () => deleteTemporaryRequests(services.db) },
    { name: 'remember submissions', everyMs: 2000, run: (stopping) => embedPending(services, stopping) },
    overdueReviewJob(services),
    ...alertJobs(services),
  ]);
  return {
    finished: pollers.finished,
    async stop() {
      // The pollers hear of it at once, so that a check which the same signal has hit is not taken for a failure.
      await Promise.all([pollers.stop(), stopJobs().then(heartbeat.stop)]);
    },
  };
}
