import { randomUUID } from 'node:crypto';
import type { ActionBody } from '../../core/contract/requests.ts';
import type { TaskView } from '../../core/contract/responses.ts';
import { refuse } from '../../core/errors.ts';
import { requireHolder } from '../../core/rules/work.ts';
import { turnBackEvent } from '../../core/task/events.ts';
import { maskToStore } from '../../runtime/masking.ts';
import { appendEvents } from '../../store/events.ts';
import { findTask, LOCK_TIMEOUT, lockTask } from '../../store/tasks.ts';
import { type Call, commitOnce, identifyRequest, recordedAnswer } from '../commands/idempotency.ts';
import { runCommand } from '../commands/send.ts';
import { requireTask } from '../commands/task-lookup.ts';
import { waitForVerdict } from './verdicts.ts';
import { taskView } from './views.ts';

const TRACEPARENT = /^[\da-f]{2}-[\da-f]{32}-[\da-f]{16}-[\da-f]{2}/;

export async function heartbeatTask(call: Call, id: string, { claim_id }: ActionBody<'heartbeat'>): Promise<TaskView> {
  const command = { type: 'heartbeat', actor: call.caller.name, claim_id } as const;
  const request = { ...identifyRequest(call, id, command), fleeting: true };
  return taskView(call.services, await runCommand(call, id, request, () => command, command));
}

export async function stopTask(
  call: Call,
  id: string,
  type: 'fail' | 'block',
  body: ActionBody<'fail'>,
): Promise<TaskView> {
  const command = { type, actor: call.caller.name, ...body };
  return taskView(
    call.services,
    await runCommand(call, id, identifyRequest(call, id, command), () => command, command),
  );
}

/** Returns the task after its verdict, or still in `pending_review` if none comes within `wait`. */
export async function completeTask(
  call: Call,
  id: string,
  { wait, ...body }: ActionBody<'complete'>,
): Promise<TaskView> {
  // `wait` is not part of the fingerprint: a retry may wait longer and is still the same request.
  const request = identifyRequest(call, 'complete', id, body);
  // A malformed traceparent is ignored, as the W3C standard requires.
  const traceparent = TRACEPARENT.exec(call.traceparent ?? '')?.[0];
  const command = {
    type: 'complete',
    actor: call.caller.name,
    new_claim_id: randomUUID(),
    traceparent,
    ...body,
  } as const;
  const { services } = call;
  const task = await waitForVerdict(call, id, {
    seconds: wait,
    // The first read sends the command, so that the wait is already listening when the verdict comes. Later reads get
    // the request's stored outcome, which follows this attempt's review and is frozen at its verdict.
    read: (earlier) =>
      earlier ? recordedAnswer(services.db, request) : runCommand(call, id, request, () => command, command),
    // A retry of broken checks is waited for only if it starts in time.
    keepWaiting: ({ review }, until) =>
      Boolean(review?.waiting || (review?.due_at && Date.parse(review.due_at) < until)),
  });
  return taskView(services, task);
}

/**
 * Records a "done" that was sent back without a submission. The task does not change, so its workflow is not involved.
 * Only the holder may record one, since it counts against the caller.
 */
export async function recordTurnBack(call: Call, id: string, body: ActionBody<'turn-back'>): Promise<TaskView> {
  const { services, caller } = call;
  const claimant = { actor: caller.name, claim_id: body.claim_id };
  const found = await requireTask(services, id, claimant);
  return commitOnce(call, identifyRequest(call, 'turn-back', id, body), async (tx) => {
    // The lock orders this event with a submission, so that only one of them is the first try.
    await tx.query(LOCK_TIMEOUT);
    await lockTask(tx, found.id);
    const task = (await findTask(tx, found.id)) ?? found;
    if (task.state !== 'in_progress' && task.state !== 'correcting')
      refuse('wrong_state', `Cannot turn back work on ${task.id}: it is ${task.state}.`);
    requireHolder(task, claimant);
    const result = maskToStore(services.settings, body.result);
    await appendEvents(tx, task.id, [turnBackEvent(task, caller.name, result, body.failed)]);
    return taskView(services, task, tx);
  });
}
