import { randomUUID } from 'node:crypto';
import type { ActionBody, TaskSelection } from '../../core/contract/requests.ts';
import type { BulkOutcome, TaskView } from '../../core/contract/responses.ts';
import { CountersignError, type ErrorCode, refuse } from '../../core/errors.ts';
import type { Resubmission } from '../../core/task/commands.ts';
import { isFinal } from '../../core/task/states.ts';
import type { Task } from '../../core/task/task.ts';
import { feedbackFrom } from '../../core/task/verdict.ts';
import type { Services } from '../../runtime/services.ts';
import { findRechecks } from '../../store/rechecks.ts';
import { findLastSubmission } from '../../store/submissions.ts';
import { selectTaskIds } from '../../store/task-lists.ts';
import { type Call, identifyRequest, partOf } from '../commands/idempotency.ts';
import { runCommand } from '../commands/send.ts';
import { requireTask } from '../commands/task-lookup.ts';
import { taskView } from './views.ts';

export const REFUSALS_OF_ONE_TASK: ErrorCode[] = ['wrong_state', 'not_ready', 'forbidden'];

type PlainDecision = { [Type in 'reassign' | 'cancel']: { type: Type } & ActionBody<Type> };

/** The decision applies to the attempt and criteria revision that the operator names, or else to the current ones. */
export async function approveOrReject(
  call: Call,
  id: string,
  type: 'approve' | 'reject',
  body: ActionBody<'approve' | 'reject'>,
): Promise<TaskView> {
  const task = await runCommand(call, id, identifyRequest(call, type, id, body), (current) => ({
    ...body,
    type,
    actor: call.caller.name,
    attempt: body.attempt ?? current.attempts,
    criteria_revision: body.criteria_revision ?? current.criteria_revision,
  }));
  return taskView(call.services, task);
}

export async function reassignOrCancel(
  call: Call,
  id: string,
  decision: PlainDecision[keyof PlainDecision],
): Promise<TaskView> {
  const task = await runCommand(call, id, identifyRequest(call, id, decision), () => ({
    ...decision,
    actor: call.caller.name,
  }));
  return taskView(call.services, task);
}

/** Answers with the task that was named, whose `correction_task_id` says where the result of an ended task is checked again. */
export async function retryTask(call: Call, id: string, body: ActionBody<'retry'>): Promise<TaskView> {
  const { services, caller } = call;
  const request = identifyRequest(call, id, { type: 'retry', ...body });
  const { recheck, ...decision } = body;
  const command = { type: 'retry', actor: caller.name, ...decision } as const;
  if (!recheck) return taskView(services, await runCommand(call, id, request, () => command));

  const named = await requireTask(services, id);
  const target = await taskToResubmitTo(services, named);
  const changed = await runCommand(call, target.id, request, async (task) => {
    const earlier = await findResubmission(services, task);
    return earlier
      ? { ...command, resubmission: earlier }
      : refuse(
          'wrong_state',
          `Nothing has been submitted for ${task.root_id}, or it has been redacted, so there is no result to check again.`,
        );
  });
  return taskView(services, changed.id === named.id ? changed : named);
}

/** The last result of this task or of those that it corrects. */
export async function findResubmission({ db }: Services, task: Task): Promise<Resubmission | undefined> {
  const last = await findLastSubmission(db, task);
  return last && { ...last, new_claim_id: randomUUID() };
}

/** A FAIL has usually created the correction task already. The result then goes there, unless that has its own. */
async function taskToResubmitTo(services: Services, named: Task): Promise<Task> {
  if (named.correction_task_id === null) return named;
  const correction = await requireTask(services, named.correction_task_id);
  return correction.attempts === 0 && !isFinal(correction.state) ? correction : named;
}

/** Creates the next correction task of a verified task, with what its rechecks found as the feedback. */
export async function reopenTask(call: Call, id: string, body: ActionBody<'reopen'>): Promise<TaskView> {
  const { services, caller } = call;
  const task = await runCommand(call, id, identifyRequest(call, 'reopen', id, body), async (current) => {
    const { failures = {} } = (await findRechecks(services.db, current.id)) ?? {};
    return { type: 'reopen', actor: caller.name, ...body, regressions: feedbackFrom(Object.values(failures)) };
  });
  return taskView(services, task);
}

/** Applies one decision to every matching task, oldest first. If one task refuses it, the others still get it. */
export async function decideMany(
  call: Call,
  selection: TaskSelection,
  decide: (call: Call, id: string) => Promise<TaskView>,
): Promise<BulkOutcome> {
  const outcome: BulkOutcome = { items: [], refused: [] };
  // List the ids first, since deciding a task may remove it from the selection, or add another task.
  for (const id of await selectTaskIds(call.services.db, selection)) {
    try {
      outcome.items.push(await decide(partOf(call, id), id));
    } catch (error) {
      if (!(error instanceof CountersignError) || !REFUSALS_OF_ONE_TASK.includes(error.code)) throw error;
      outcome.refused.push({ id, code: error.code, detail: error.message });
    }
  }
  return outcome;
}
