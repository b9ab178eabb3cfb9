import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  ApplicationFailure,
  WithStartWorkflowOperation,
  WorkflowExecutionAlreadyStartedError,
  WorkflowUpdateFailedError,
} from '@temporalio/client';
import { refuse } from '../../core/errors.ts';
import { isOversized } from '../../core/limits.ts';
import { SYSTEM } from '../../core/names.ts';
import { transition } from '../../core/rules/transition.ts';
import type { SentCommand } from '../../core/task/commands.ts';
import { COMMAND_FAILED, type CommandMessage, commandUpdate, TASK_WORKFLOW } from '../../core/task/messages.ts';
import type { CommitResult, PendingDecision, RequestIdentity } from '../../core/task/step.ts';
import { needsWorkflow, type Task } from '../../core/task/task.ts';
import { timestamp } from '../../core/time.ts';
import { GRPC, grpcCode, isTimeout, retryAfterPause } from '../../runtime/failures.ts';
import { maskAtIntake } from '../../runtime/masking.ts';
import type { Services } from '../../runtime/services.ts';
import { requireWritable } from '../../runtime/setup.ts';
import { stableId } from '../../store/requests.ts';
import { writeDecision } from '../../store/steps.ts';
import type { Claimant } from '../../store/tasks.ts';
import { resultForChecks, withMaskedSubmission } from '../checks/masked-results.ts';
import { answerOf, type Call, earlierOutcome, recordedAnswer } from './idempotency.ts';
import { withTaskLock } from './task-lock.ts';
import { requireTask } from './task-lookup.ts';
import {
  ACCEPT_WITHIN_MS,
  reasonToStopSending,
  reloadWorkflow,
  startOptions,
  startQueued,
  startWorkflow,
} from './workflows.ts';

/** How much longer than `ACCEPT_WITHIN_MS` a worker has to record a command. */
const RECORD_WITHIN_MS = 2000;
const RESEND_AFTER_MS = 25;

type CommandRequest = Omit<CommandMessage, 'expires_at'>;

/** Runs a command once for each request, and returns the task as it was right after the command. */
export function runCommand(
  call: Call,
  taskId: string,
  request: RequestIdentity,
  makeCommand: (task: Task) => SentCommand | Promise<SentCommand>,
  claimant?: Claimant,
): Promise<Task> {
  const send = async (task: Task): Promise<CommitResult> =>
    sendCommand(call.services, task, { command: await makeCommand(task), request });
  return sendOnce(call, taskId, request, send, claimant);
}

/** As `runCommand`, for a caller that sends the command itself. */
export async function sendOnce(
  call: Call,
  taskId: string,
  request: RequestIdentity,
  send: (task: Task) => Promise<CommitResult>,
  claimant?: Claimant,
): Promise<Task> {
  const { services } = call;
  const earlier = await earlierOutcome<Task>(call, request);
  if (earlier) {
    const task = answerOf(earlier);
    await reloadWorkflow(services, task.id);
    return task;
  }
  const result = await send(await requireTask(services, taskId, claimant));
  if (result.status === 'refused') refuse(result.refusal.code, result.refusal.message);
  return recordedAnswer(services.db, request);
}

/** Sends a command to be decided and recorded. Resending is safe, because the ledger stores each request's key. */
export function sendCommand(services: Services, found: Task, request: CommandRequest): Promise<CommitResult> {
  const send = async (): Promise<CommitResult> => {
    const command = await masked(services, found, request.command);
    const sentAt = Date.now();
    let expiry = sentAt + ACCEPT_WITHIN_MS;
    for (let task = found; ; task = await requireTask(services, task.id)) {
      const message = { ...request, command, expires_at: timestamp(expiry) };
      // Only at the first try: after a lost answer, the submission under review may be this very request.
      const isRefused = task === found && isSecondCompletion(task, command);
      const result =
        goesToWorkflow(task, request.command) && !isRefused
          ? await updateWorkflow(services, task, message)
          : await decideWithoutWorkflow(services, task, message);
      if (result && result.status !== 'stale') return result;
      await sleep(RESEND_AFTER_MS);
      if (Date.now() < expiry) continue;

      await requireWritable(services.db);
      const reason = await reasonToStopSending(services, sentAt);
      if (reason) refuse('unavailable', reason);
      expiry = Date.now() + ACCEPT_WITHIN_MS;
    }
  };
  return retryAfterPause(() => withTaskLock(services, found.id, send));
}

/** Sends a command that Countersign issues itself. Such commands are safe to apply twice. */
export function sendSystemCommand(services: Services, task: Task, command: SentCommand): Promise<CommitResult> {
  const request = { actor: SYSTEM, key: randomUUID(), fingerprint: '', fleeting: true };
  return sendCommand(services, task, { command, request, tentative: true });
}

/** Records a decision, and starts any workflows that it requires. */
export async function commitDecision(services: Services, pending: PendingDecision): Promise<CommitResult> {
  const decision =
    'refusal' in pending.decision ? pending.decision : await withMaskedSubmission(services.settings, pending.decision);
  const result = await writeDecision(services.db, { ...pending, decision });
  if (result.status !== 'recorded' || 'refusal' in pending.decision) return result;
  const { task, correction, correctionStep, verification } = pending.decision;
  if (verification) services.reporter.report(task, verification);
  if (correction) await startQueued(services, correctionStep?.task ?? correction);
  if (needsWorkflow(task) && !needsWorkflow(pending.before)) await startQueued(services, task);
  return result;
}

async function masked({ settings }: Services, task: Task, given: SentCommand): Promise<SentCommand> {
  const command = maskAtIntake(settings, given);
  if (command.type !== 'complete') return command;
  return { ...command, result: await resultForChecks(settings, task, command.result) };
}

/** False for a final or `done` task, which has no workflow, and for a result that may be too big for Temporal. */
function goesToWorkflow(task: Task, command: SentCommand): boolean {
  return needsWorkflow(task) && !(command.type === 'complete' && isOversized(command.result));
}

/** A completion during a review is refused without the workflow, whose history would keep each result. */
function isSecondCompletion(task: Task, command: SentCommand): boolean {
  if (command.type !== 'complete' || task.state !== 'pending_review') return false;
  return 'refusal' in transition(task, command, Date.now());
}

function decideWithoutWorkflow(
  services: Services,
  before: Task,
  { command, request, tentative }: CommandMessage,
): Promise<CommitResult> {
  const completion = command.type === 'complete' ? { agent: command.actor } : undefined;
  return commitDecision(services, {
    before,
    decision: transition(before, command, Date.now()),
    request,
    completion,
    tentative,
  });
}

/** Sends the command as an update, starting the workflow if needed. Undefined means not accepted: send it again. */
async function updateWorkflow(
  services: Services,
  task: Task,
  message: CommandMessage,
): Promise<CommitResult | undefined> {
  const { temporal } = services;
  const startWorkflowOperation = new WithStartWorkflowOperation(TASK_WORKFLOW, startOptions(services, task));
  // The same id for every resend within one call. A later call gets a new id, so it never sees an expired outcome.
  const updateId = stableId(message.request, message.expires_at);
  try {
    return await temporal.withDeadline(Date.parse(message.expires_at) + RECORD_WITHIN_MS, () =>
      temporal.workflow.executeUpdateWithStart(commandUpdate(message.command.type), {
        args: [message],
        updateId,
        startWorkflowOperation,
      }),
    );
  } catch (error) {
    // The workflow has completed. Either the task has just ended, or the ledger was restored and needs a new run.
    if (error instanceof WorkflowExecutionAlreadyStartedError) await startWorkflow(services, task);
    // The workflow task with the update failed, as when a signal hits a closing workflow. The step may be recorded.
    else if (grpcCode(error) === GRPC.failedPrecondition) await reloadWorkflow(services, task.id);
    else if (!isTimeout(error) && grpcCode(error) !== GRPC.resourceExhausted && !wasNotAccepted(error)) {
      throw error instanceof WorkflowUpdateFailedError ? error.cause : error;
    }
    return undefined;
  }
}

/** Whether the update failed before the command ran, for example because the workflow was closing or terminated. */
function wasNotAccepted(error: unknown): boolean {
  if (!(error instanceof WorkflowUpdateFailedError)) return false;
  return !(error.cause instanceof ApplicationFailure && error.cause.type === COMMAND_FAILED);
}
