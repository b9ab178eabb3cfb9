import { randomUUID } from 'node:crypto';
import type { ActionBody } from '../core/contract/requests.ts';
import type { DryRun } from '../core/contract/responses.ts';
import { checksBudgetMs } from '../core/criteria.ts';
import { refuse } from '../core/errors.ts';
import { isOversized } from '../core/rules/work.ts';
import { startOfWork, type Task } from '../core/task.ts';
import { storable } from '../core/text.ts';
import { summary } from '../workflows/captions.ts';
import { DRY_RUN_WORKFLOW, type DryRunArguments } from '../workflows/messages.ts';
import { ACCEPT_WITHIN_MS } from './dispatch.ts';
import { answerOnce, type Call, identify } from './idempotency.ts';
import { requireTask } from './reads.ts';
import { runOnWorker } from './run-on-worker.ts';
import type { Services } from './services.ts';

export async function checkTask(call: Call, id: string, { result }: ActionBody<'check'>): Promise<DryRun> {
  if (result !== undefined && isOversized(result)) refuse('too_large', 'The result is over 256 KiB.');
  const request = identify(call, 'check', id, result);
  const text = result === undefined ? null : storable(result);
  return answerOnce(call, request, async () => runDry(call.services, await requireTask(call.services, id), text));
}

function runDry(services: Services, task: Task, text: string | null): Promise<DryRun> {
  const { criteria, root_id, workspace } = task;
  const request = { criteria, root_id, workspace, started_at: startOfWork(task), result: { text } };
  return runOnWorker(services, DRY_RUN_WORKFLOW, {
    workflowId: `check:${task.id}:${randomUUID()}`,
    args: [request] satisfies DryRunArguments,
    workflowExecutionTimeout: checksBudgetMs(criteria) + ACCEPT_WITHIN_MS,
    staticSummary: summary(`Dry run: ${task.title}`),
  });
}
