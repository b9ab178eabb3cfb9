import type { ActionBody } from '../../core/contract/requests.ts';
import type { DryRun } from '../../core/contract/responses.ts';
import { refuse } from '../../core/errors.ts';
import { isOversized } from '../../core/limits.ts';
import { summary } from '../../core/task/captions.ts';
import { checkRequest } from '../../core/task/check-request.ts';
import { DRY_RUN_WORKFLOW, roundTimeoutMs } from '../../core/task/messages.ts';
import { refuseIfRedacted } from '../../core/task/redaction.ts';
import { workspaceForDryRun } from '../../core/task/workspace.ts';
import { storable } from '../../core/text.ts';
import { stableId } from '../../store/requests.ts';
import { resultForChecks } from '../checks/masked-results.ts';
import { runForCaller } from '../commands/awaited-runs.ts';
import { answerOnce, type Call, identifyRequest } from '../commands/idempotency.ts';
import { sendSystemCommand } from '../commands/send.ts';
import { requireTask } from '../commands/task-lookup.ts';

export async function checkTask(call: Call, id: string, body: ActionBody<'check'>): Promise<DryRun> {
  const { result, workspace, claim_id } = body;
  if (result !== undefined && isOversized(result)) refuse('too_large', 'The result is over 256 KiB.');
  const request = identifyRequest(call, 'check', id, result, ...[workspace, claim_id && { claim_id }].filter(Boolean));
  // The stored answer names its task, so that a redaction finds it.
  const { task_id, ...dryRun } = await answerOnce(call, request, async () => {
    const task = await requireTask(call.services, id, { actor: call.caller.name, claim_id });
    refuseIfRedacted(task, 'check');
    const text = result === undefined ? null : await resultForChecks(call.services.settings, task, storable(result));
    const found = await runForCaller<DryRun>(call, DRY_RUN_WORKFLOW, {
      quota: call.services.quotas.dryRuns,
      task,
      // A retry of the request joins the workflow that is already running.
      workflowId: `check:${task.id}:${stableId(request).slice(0, 12)}`,
      args: [{ ...checkRequest(task, 'dry run'), result: { text }, ...workspaceForDryRun(task, workspace) }],
      workflowExecutionTimeout: roundTimeoutMs(task),
      staticSummary: summary(`Dry run: ${task.title}`),
    });
    // Otherwise each dry run could show the message of another test.
    const name = !task.tester?.shown && found.checks.find(({ shown_test }) => shown_test)?.shown_test;
    if (name) await sendSystemCommand(call.services, task, { type: 'show_test', actor: null, name });
    return { ...found, task_id: task.id };
  });
  return dryRun;
}
