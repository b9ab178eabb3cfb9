import { randomUUID } from 'node:crypto';
import { WorkflowFailedError } from '@temporalio/client';
import type { ActionBody } from '../core/contract/requests.ts';
import type { DryRun } from '../core/contract/responses.ts';
import { checksBudgetMs } from '../core/criteria.ts';
import { refuse } from '../core/errors.ts';
import { isOversized } from '../core/rules/work.ts';
import { startOfWork, type Task } from '../core/task.ts';
import { storable } from '../core/text.ts';
import { summary } from '../workflows/captions.ts';
import { DRY_RUN_WORKFLOW, type DryRunArguments } from '../workflows/messages.ts';
import { ACCEPT_WITHIN_MS, NO_WORKER } from './dispatch.ts';
import { GRPC, grpcCode } from './failures.ts';
import { answerOf, type Call, commitOnce, earlierOutcome, identify } from './idempotency.ts';
import { requireTask } from './reads.ts';
import type { Services } from './services.ts';

/** The start, and a workflow task that nobody has taken. */
const UNTOUCHED_HISTORY_LENGTH = 2;

export async function checkTask(call: Call, id: string, { result }: ActionBody<'check'>): Promise<DryRun> {
  if (result !== undefined && isOversized(result)) refuse('too_large', 'The result is over 256 KiB.');
  const request = identify(call, 'check', id, result);
  const earlier = await earlierOutcome<DryRun>(call, request);
  if (earlier) return answerOf(earlier);
  const text = result === undefined ? null : storable(result);
  const dryRun = await runOnWorker(call.services, await requireTask(call.services, id), text);
  return commitOnce(call, request, async () => dryRun);
}

async function runOnWorker({ temporal, settings }: Services, task: Task, text: string | null): Promise<DryRun> {
  const { criteria, root_id, workspace } = task;
  const started_at = startOfWork(task);
  const budgetMs = checksBudgetMs(criteria) + ACCEPT_WITHIN_MS;
  const within = <Value>(ms: number, call: () => Promise<Value>): Promise<Value> =>
    temporal.withDeadline(Date.now() + ms, call);
  const handle = await within(ACCEPT_WITHIN_MS, () =>
    temporal.workflow.start<(...args: DryRunArguments) => Promise<DryRun>>(DRY_RUN_WORKFLOW, {
      workflowId: `check:${task.id}:${randomUUID()}`,
      args: [{ criteria, root_id, workspace, started_at, result: { text } }],
      taskQueue: settings.taskQueue,
      workflowExecutionTimeout: budgetMs,
      staticSummary: summary(`Dry run: ${task.title}`),
    }),
  );

  // Checks may be slow, but a worker that is there takes the workflow up at once.
  for (;;) {
    try {
      return await within(ACCEPT_WITHIN_MS, () => handle.result());
    } catch (error) {
      if (error instanceof WorkflowFailedError)
        refuse('unavailable', 'The dry run did not finish. Is a worker running?');
      if (grpcCode(error) !== GRPC.deadlineExceeded) throw error;
    }
    const { historyLength } = await within(ACCEPT_WITHIN_MS, () => handle.describe());
    if (historyLength <= UNTOUCHED_HISTORY_LENGTH) {
      await within(ACCEPT_WITHIN_MS, () => handle.terminate(NO_WORKER));
      refuse('unavailable', NO_WORKER);
    }
  }
}
