import { refuse } from '../core/errors.ts';
import { summary } from '../core/task/captions.ts';
import type { OfferedBaseline } from '../core/task/commands.ts';
import { looksOutside } from '../core/task/criteria.ts';
import { BASELINE_WORKFLOW, type BaselineOutcome, checkRequest, roundTimeoutMs } from '../core/task/messages.ts';
import type { Task } from '../core/task/task.ts';
import type { Services } from '../runtime/services.ts';
import { stableName } from './commands/idempotency.ts';
import { runOnWorker } from './run-on-worker.ts';

/** Thrown when it is this task that cannot be measured, and not the whole service that is away. */
export class NoBaseline extends Error {}

/**
 * A workflow of its own, since running the tests can take far longer than a command may. Simultaneous claims from one
 * place, and the repeats of a claim, share it. Undefined if the task has nothing outside to look at.
 */
export async function measureBaseline(services: Services, task: Task): Promise<OfferedBaseline | undefined> {
  const { id, title, criteria, criteria_revision, runner, workspace, worktree } = task;
  if (!criteria.some(looksOutside)) return undefined;
  const outcome = await runOnWorker<BaselineOutcome>(services, BASELINE_WORKFLOW, {
    workflowId: `baseline:${id}:${stableName(criteria, runner, workspace, worktree).slice(0, 8)}`,
    args: [{ ...checkRequest(task, { text: null }), baseline: 'take' }],
    workflowExecutionTimeout: roundTimeoutMs(task),
    staticSummary: summary(`Baseline: ${title}`),
  });
  if (!('refusal' in outcome)) return { ...outcome, criteria_revision };
  const { code, message } = outcome.refusal;
  const advice =
    code === 'invalid'
      ? 'Claim it from a folder that the worker can see, or name one as the workspace.'
      : 'Mend that first, or have an operator amend the task.';
  return refuse(code, `No baseline of ${id} could be taken: ${message}. ${advice}`, { cause: new NoBaseline() });
}
