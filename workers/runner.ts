import type { Logger } from 'pino';
import { checkActivities } from '../activities/checks.ts';
import { sendToWorker } from '../activities/evidence.ts';
import { runnerQueue } from '../core/task/workspace.ts';
import type { Registry } from '../criteria/registry.ts';
import { NO_DATABASES } from '../operations/checks/run-checks.ts';
import { RUNNER_JOBS } from '../operations/jobs.ts';
import { startPeriodicJobs } from '../runtime/jobs.ts';
import type { TemporalSettings } from '../runtime/settings.ts';
import { type RunningWorker, startPollers } from './pollers.ts';
import type { CheckSettings } from './settings.ts';

/** Runs file and command checks on the machine that has the files. A runner connects only to Temporal. */
export async function startRunner(
  name: string,
  temporal: TemporalSettings,
  settings: CheckSettings,
  criteria: Registry,
  log: Logger,
): Promise<RunningWorker> {
  const pollers = await startPollers(temporal, log, (stopping) => [
    {
      taskQueue: runnerQueue(temporal.taskQueue, name),
      activities: checkActivities({
        criteria,
        databases: NO_DATABASES,
        settings,
        stopping,
        storePiece: sendToWorker,
        log,
      }),
    },
  ]);
  const stopJobs = startPeriodicJobs({ log }, RUNNER_JOBS);
  return { finished: pollers.finished, stop: async () => void (await Promise.all([pollers.stop(), stopJobs()])) };
}
