// Every kind of background job. To add one, write its function with its feature, and list it here. A periodic kind
// needs nothing more. A queued kind has its payload in store/job-payloads.ts, and gets its jobs from `queueJob` or a trigger.
import { removeAbandonedCheckouts } from '../criteria/workspace/scratch-folders.ts';
import type { Handling, JobKind, PeriodicKind } from '../runtime/jobs.ts';
import type { Services } from '../runtime/services.ts';
import { deleteOldDryRuns } from '../store/commits.ts';
import { compactCounters } from '../store/counters.ts';
import type { JobPayloads } from '../store/job-payloads.ts';
import { deleteTemporaryRequests } from '../store/requests.ts';
import { deleteAnsweredSqlRequests, NO_TABLE_WRITE_AHEAD } from '../store/sql-requests.ts';
import { deleteUnneededUnmaskedResults } from '../store/submissions.ts';
import { alertSenders, maintainChannels } from './alerts/sending.ts';
import { endAbandonedRuns } from './commands/awaited-runs.ts';
import { startQueuedWorkflow } from './commands/workflows.ts';
import { deleteHistories } from './erasure/histories.ts';
import { finishRedactions } from './erasure/redact.ts';
import { renewHolds } from './journal/holds.ts';
import { scheduleChangedRoutines } from './routines/schedules.ts';
import { embedPending } from './search/search.ts';
import { answerSqlRequest, deliverCompletion } from './sql-agents/requests.ts';
import { updateTableRows } from './sql-agents/task-table.ts';
import { createReviewReminder, createWatchdog } from './surveillance/watchdog.ts';
import { signalOutcome } from './tasks/delegation.ts';

/** A runner has no database, and runs only these. */
export const RUNNER_JOBS: PeriodicKind<unknown>[] = [
  { name: 'remove the checkouts of dead workers', every: '10m', run: () => removeAbandonedCheckouts() },
];

const QUEUED: { [Kind in keyof JobPayloads]: Handling<JobPayloads[Kind]> } = {
  start_workflow: { runJob: startQueuedWorkflow },
  sql_completion: { runJob: deliverCompletion, concurrency: 32, readyWhen: NO_TABLE_WRITE_AHEAD },
  // Claims can wait minutes for their baselines, and heartbeats have to get past them.
  sql_request: { runJob: answerSqlRequest, concurrency: 128 },
  signal_outcome: { runJob: signalOutcome, concurrency: 50 },
  update_table_row: {
    runBatch: updateTableRows,
    batchSize: 200,
    newestFirst: true,
    backoff: { from: '1s', to: '10s' },
  },
  // The first delay gives Temporal time to list even a run that started just before the redaction.
  delete_histories: {
    runBatch: deleteHistories,
    batchSize: 20,
    newestFirst: true,
    backoff: { from: '3s', to: '1m' },
  },
};

export function workerJobs(services: Services): JobKind[] {
  return [
    ...Object.entries(QUEUED).map(([kind, handling]) => ({ kind, ...handling })),
    ...alertJobs(services),

    // It runs the jobs of the kind `embed` itself, since it compares escalations only after those.
    { name: 'embed submissions', every: '2s', run: embedPending },
    { name: 'finish redactions', every: '2s', run: finishRedactions },
    { name: 'delete unmasked results', every: '2s', run: ({ db }) => deleteUnneededUnmaskedResults(db) },
    { name: 'update schedules', every: '5s', run: scheduleChangedRoutines },
    { name: 'signal workflows with overdue checks', every: '10s', run: createReviewReminder() },
    { name: 'end the dry runs of a lost server', every: '30s', run: endAbandonedRuns },
    { name: 'add up the counters', every: '1m', run: ({ db }) => compactCounters(db) },
    { name: 'delete old requests', every: '10m', run: ({ db }) => deleteTemporaryRequests(db) },
    { name: 'delete old answers to SQL requests', every: '10m', run: ({ db }) => deleteAnsweredSqlRequests(db) },
    { name: 'delete old dry runs', every: '10m', run: ({ db }) => deleteOldDryRuns(db) },
    // Rarely, since it connects to every source, and a late renewal only keeps entries for longer.
    { name: "renew the holds on the sources' journals", every: '1h', run: renewHolds },
    ...RUNNER_JOBS,
  ];
}

/** The server stays up when Temporal or the workers are down, so it is the one to report that. */
export function serverJobs(services: Services): JobKind[] {
  return [{ name: 'watch surveillance', every: '5s', run: createWatchdog() }, ...alertJobs(services)];
}

function alertJobs(services: Services): JobKind[] {
  return [{ name: 'maintain the channels for alerts', every: '1h', run: maintainChannels }, ...alertSenders(services)];
}
