import type { Logger } from 'pino';
import { checkActivities, type Databases } from '../activities/checks.ts';
import { workspaceActivities } from '../activities/workspace.ts';
import { runnerQueue } from '../core/task/workspace.ts';
import type { Registry } from '../criteria/registry.ts';
import type { TemporalSettings } from '../runtime/settings.ts';
import { type RunningWorker, startPollers } from './pollers.ts';
import type { CheckSettings } from './settings.ts';

const refuseQuery = (): never => {
  throw new Error('a runner has no database');
};

/** A runner needs no database: workflows send it only workspace checks, with all their inputs included. */
const NO_DATABASES: Databases = {
  sources: { query: refuseQuery },
  readResult: refuseQuery,
  readSnapshot: refuseQuery,
  readClaimPeriods: refuseQuery,
};

/** Runs file and command checks on the machine that has the files. A runner connects only to Temporal. */
export function startRunner(
  name: string,
  temporal: TemporalSettings,
  settings: CheckSettings,
  criteria: Registry,
  log: Logger,
): Promise<RunningWorker> {
  return startPollers(temporal, log, (stopping) => [
    {
      taskQueue: runnerQueue(temporal.taskQueue, name),
      activities: { ...checkActivities(criteria, NO_DATABASES, settings, stopping), ...workspaceActivities(settings) },
    },
  ]);
}
