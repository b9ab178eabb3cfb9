// A dry run of `amend`: the real rules and the real checks, on a copy of the task that is never stored.
import type { AmendPreview } from '../../core/contract/amendments.ts';
import type { ActionBody } from '../../core/contract/requests.ts';
import type { Check, DryRun } from '../../core/contract/responses.ts';
import { refuse } from '../../core/errors.ts';
import { transition } from '../../core/rules/transition.ts';
import { summary } from '../../core/task/captions.ts';
import { checkRequest } from '../../core/task/check-request.ts';
import type { Command } from '../../core/task/commands.ts';
import { withoutTraits } from '../../core/task/criteria.ts';
import { DRY_RUN_WORKFLOW, roundTimeoutMs } from '../../core/task/messages.ts';
import type { RequestIdentity } from '../../core/task/step.ts';
import type { Task } from '../../core/task/task.ts';
import { verdictOf } from '../../core/task/verdict.ts';
import { refuseCycle } from '../../store/dependencies.ts';
import { stableId } from '../../store/requests.ts';
import { requireResult } from '../../store/submissions.ts';
import { runForCaller } from '../commands/awaited-runs.ts';
import { type Call, identifyRequest } from '../commands/idempotency.ts';
import { prepareAmendment } from './decisions.ts';
import { requireTask } from './reads.ts';

export async function previewAmendment(call: Call, id: string, body: ActionBody<'amend'>): Promise<AmendPreview> {
  const { services } = call;
  const amendment = await prepareAmendment(call, id, body);
  const task = await requireTask(services, id);
  const amended = after(task, await amendment.commandFor(task));
  if (body.depends_on) await refuseCycle(services.db, task.root_id, body.depends_on);

  const { review, attempts: attempt, criteria_revision } = amended;
  const checks = review?.due_at ? await runChecks(call, amended, identifyRequest(call, 'amend', id, body)) : [];
  const decided = review?.due_at
    ? after(amended, { type: 'checked', actor: null, attempt, criteria_revision, round: review.round, checks })
    : amended;
  return {
    id: task.id,
    title: task.title,
    state: task.state,
    next_state: decided.state,
    verdict: verdictOf(checks),
    old_work: review?.old_work ?? false,
    criteria: amended.criteria.map(withoutTraits),
    checks,
    warnings: await amendment.warningsFor(amended),
  };
}

function after(task: Task, command: Command): Task {
  const decision = transition(task, command, Date.now());
  return 'refusal' in decision ? refuse(decision.refusal.code, decision.refusal.message) : decision.task;
}

async function runChecks(call: Call, task: Task, request: RequestIdentity): Promise<Check[]> {
  const { services } = call;
  const text = await requireResult(services.db, { task_id: task.id, attempt: task.attempts });
  const { checks } = await runForCaller<DryRun>(call, DRY_RUN_WORKFLOW, {
    quota: services.quotas.dryRuns,
    task,
    // A retry of the request joins the workflow that is already running.
    workflowId: `check:${task.id}:${stableId(request, request.fingerprint, task.revision).slice(0, 12)}`,
    // With `terms_id` a pass would be kept for the next revision of the criteria, which may turn out to be other ones.
    args: [{ ...checkRequest(task, 'dry run'), result: { text }, terms_id: undefined }],
    workflowExecutionTimeout: roundTimeoutMs(task),
    staticSummary: summary(`Dry run of an amendment: ${task.title}`),
  });
  return checks;
}
