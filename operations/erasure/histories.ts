// Deletes the Temporal histories of redacted tasks. Temporal deletes in the background, so this asks until none is listed.
import { type WorkflowExecutionInfo, WorkflowNotFoundError } from '@temporalio/client';
import pMap from 'p-map';
import { workflowId } from '../../core/names.ts';
import { historyDeletedEvent } from '../../core/task/redaction.ts';
import { needsWorkflow, type Task } from '../../core/task/task.ts';
import { GRPC, grpcCode } from '../../runtime/failures.ts';
import type { Services } from '../../runtime/services.ts';
import { transaction } from '../../store/database.ts';
import { appendEvents } from '../../store/events.ts';
import {
  finishHistoryDeletion,
  type HistoryDeletion,
  markAsked,
  takeHistoryDeletions,
} from '../../store/history-deletions.ts';
import { startWorkflow } from '../commands/workflows.ts';
import { requireTask } from '../tasks/reads.ts';

const BATCH = 20;
const CONCURRENT_TASKS = 4;
const DEADLINE_MS = 20_000;
/** The workflows whose ids are `<kind>:<task id>:<hash>`. */
const SHORT_WORKFLOWS = ['baseline', 'check', 'probe'];

type Run = Pick<WorkflowExecutionInfo, 'workflowId' | 'runId' | 'startTime' | 'closeTime'>;

export async function deleteQueuedHistories(services: Services, stopping: AbortSignal): Promise<void> {
  while (!stopping.aborted) {
    const due = await takeHistoryDeletions(services.db, BATCH);
    if (due.length === 0) return;
    await services.temporal.withAbortSignal(stopping, async () => {
      const runs = await listRuns(services, due);
      await pMap(due, (deletion) => deleteHistories(services, deletion, runs), {
        concurrency: CONCURRENT_TASKS,
        stopOnError: false,
      });
    });
  }
}

async function deleteHistories(services: Services, deletion: HistoryDeletion, listed: Run[]): Promise<void> {
  const { db, temporal } = services;
  const task = await requireTask(services, deletion.task_id);
  const runs = listed.filter((run) => holdsTexts(services, run, deletion, task));
  if (runs.length === 0 && deletion.is_settled) {
    return transaction(db, async (tx) => {
      if (await finishHistoryDeletion(tx, deletion.id)) await appendEvents(tx, task.id, [historyDeletedEvent(task)]);
    });
  }
  await temporal.withDeadline(Date.now() + DEADLINE_MS, async () => {
    const current = deletion.asked_at === null && needsWorkflow(task) ? await endCurrentRun(services, task) : [];
    for (const run of [...current, ...runs]) await deleteRun(services, run);
  });
  // An unfinished task goes on in a new run, which starts from the redacted row.
  await startWorkflow(services, task);
  await markAsked(db, deletion.id);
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

function holdsTexts(services: Services, run: Run, deletion: HistoryDeletion, task: Task): boolean {
  const { at, rechecked_from: from, rechecked_until: until } = deletion;
  if (run.workflowId === rechecksId(services)) {
    return Boolean(
      from && until && run.startTime <= new Date(until) && (run.closeTime ?? new Date()) >= new Date(from),
    );
  }
  const isOwn =
    run.workflowId === workflowId(task.id) || prefixesOf(task.id).some((prefix) => run.workflowId.startsWith(prefix));
  return isOwn && (task.redacted_at !== null || run.startTime <= new Date(at));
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
