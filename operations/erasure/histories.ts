// Deletes the Temporal histories of redacted tasks. Temporal deletes in the background, so this asks until none is listed.

import { type WorkflowExecutionInfo, WorkflowNotFoundError } from '@temporalio/client';
import pMap from 'p-map';
import { workflowId } from '../../core/names.ts';
import { historyDeletedEvent } from '../../core/task/redaction.ts';
import { needsWorkflow, type Task } from '../../core/task/task.ts';
import { GRPC, grpcCode } from '../../runtime/failures.ts';
import type { Batch } from '../../runtime/jobs.ts';
import type { Services } from '../../runtime/services.ts';
import { type Queryable, transaction } from '../../store/database.ts';
import { appendEvents } from '../../store/events.ts';
import type { HistoryDeletion } from '../../store/job-payloads.ts';
import { finishJobs, type Job, queueJob, saveProgress } from '../../store/jobs.ts';
import { requireTask } from '../commands/task-lookup.ts';
import { startWorkflow } from '../commands/workflows.ts';

const CONCURRENT_TASKS = 4;
const DEADLINE_MS = 20_000;
/** The workflows whose ids are `<kind>:<task id>:<hash>`. */
const SHORT_WORKFLOWS = ['baseline', 'check', 'merge', 'probe'];

type Run = Pick<WorkflowExecutionInfo, 'workflowId' | 'runId' | 'startTime' | 'closeTime'>;

export function queueHistoryDeletion(tx: Queryable, payload: HistoryDeletion): Promise<void> {
  return queueJob(tx, { kind: 'delete_histories', payload });
}

export async function deleteHistories(
  services: Services,
  { jobs, stopping, retry }: Batch<HistoryDeletion>,
): Promise<void> {
  await services.temporal.withAbortSignal(stopping, async () => {
    const runs = await listRuns(
      services,
      jobs.map(({ payload }) => payload),
    );
    const deleteOrRetry = async (job: Job<HistoryDeletion>): Promise<void> => {
      if (!(await deleteListed(services, job, runs))) await retry([job]);
    };
    await pMap(jobs, deleteOrRetry, { concurrency: CONCURRENT_TASKS, stopOnError: false });
  });
}

/** True once Temporal has been asked before, and lists no run that holds the task's texts. */
async function deleteListed(services: Services, job: Job<HistoryDeletion>, listed: Run[]): Promise<boolean> {
  const { db, temporal } = services;
  const { task_id, is_asked } = job.payload;
  const task = await requireTask(services, task_id);
  const runs = listed.filter((run) => holdsTexts(services, run, job, task));
  if (runs.length === 0 && is_asked) {
    await transaction(db, async (tx) => {
      if ((await finishJobs(tx, [job])) > 0) await appendEvents(tx, task.id, [historyDeletedEvent(task)]);
    });
    return true;
  }
  await temporal.withDeadline(Date.now() + DEADLINE_MS, async () => {
    const current = !is_asked && needsWorkflow(task) ? await endCurrentRun(services, task) : [];
    for (const run of [...current, ...runs]) await deleteRun(services, run);
  });
  // An unfinished task goes on in a new run, which starts from the redacted row.
  await startWorkflow(services, task);
  await saveProgress(db, job, { is_asked: true });
  return false;
}

/** One query for the whole batch. It may match more than these tasks' runs, since SQLite's prefixes ignore case. */
function listRuns(services: Services, due: HistoryDeletion[]): Promise<Run[]> {
  const { temporal } = services;
  const ids = due.map(({ task_id }) => workflowId(task_id));
  if (due.some(({ rechecked_from }) => rechecked_from)) ids.push(rechecksId(services));
  const query = [
    `WorkflowId IN (${ids.map((id) => JSON.stringify(id))})`,
    ...due.flatMap(({ task_id }) => prefixesOf(task_id)).map((prefix) => `WorkflowId STARTS_WITH "${prefix}"`),
  ].join(' OR ');
  return temporal.withDeadline(Date.now() + DEADLINE_MS, async () => {
    const runs: Run[] = [];
    for await (const run of temporal.workflow.list({ query })) runs.push(run);
    return runs;
  });
}

function holdsTexts(services: Services, run: Run, job: Job<HistoryDeletion>, task: Task): boolean {
  const { rechecked_from: from, rechecked_until: until } = job.payload;
  if (run.workflowId === rechecksId(services)) {
    return Boolean(
      from && until && run.startTime <= new Date(until) && (run.closeTime ?? new Date()) >= new Date(from),
    );
  }
  const isOwn =
    run.workflowId === workflowId(task.id) || prefixesOf(task.id).some((prefix) => run.workflowId.startsWith(prefix));
  return isOwn && (task.redacted_at !== null || run.startTime <= new Date(job.created_at));
}

/** Does not rely on the list, which lags behind and goes by Temporal's clock. */
async function endCurrentRun({ temporal }: Services, task: Task): Promise<Run[]> {
  const handle = temporal.workflow.getHandle(workflowId(task.id));
  try {
    const run = await handle.describe();
    await handle.terminate('The task has been redacted.');
    return [run];
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return [];
    throw error;
  }
}

async function deleteRun({ temporal, settings }: Services, { workflowId, runId }: Run): Promise<void> {
  const request = { namespace: settings.namespace, workflowExecution: { workflowId, runId } };
  await temporal.workflowService.deleteWorkflowExecution(request).catch((error) => {
    if (grpcCode(error) !== GRPC.notFound) throw error;
  });
}

function prefixesOf(taskId: string): string[] {
  return SHORT_WORKFLOWS.map((kind) => `${kind}:${taskId}:`);
}

function rechecksId({ settings }: Services): string {
  return `rechecks:${settings.taskQueue}`;
}
