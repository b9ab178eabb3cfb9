import { randomUUID } from 'node:crypto';
import type { ActionBody } from '../../core/contract/requests.ts';
import type { TaskView } from '../../core/contract/responses.ts';
import { type Call, identifyRequest, recordedAnswer } from '../commands/idempotency.ts';
import { runCommand } from '../commands/send.ts';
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
    // The request's stored outcome is updated during this attempt's review, and is frozen at its verdict.
    read: (earlier) =>
      earlier ? recordedAnswer(services.db, request) : runCommand(call, id, request, () => command, command),
    keepWaiting: ({ review }, until) =>
      Boolean(review?.waiting || (review?.due_at && Date.parse(review.due_at) < until)),
  });
  return taskView(services, task);
}
