import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from '../core/commands.ts';
import type { ActionBody } from '../core/contract/requests.ts';
import type { ClaimedTask, TaskView } from '../core/contract/responses.ts';
import type { RequestIdentity } from '../core/step.ts';
import type { Task } from '../core/task.ts';
import { claimableTaskIds } from '../store/tasks.ts';
import { dispatch, execute } from './dispatch.ts';
import { answerOf, type Call, commitOnce, earlierOutcome, identify, recordedAnswer } from './idempotency.ts';
import { requireTask } from './reads.ts';
import { claimedView, taskView } from './views.ts';
import { remindWorkflow } from './workflows.ts';

export async function claimTask(call: Call, id: string, body: ActionBody<'claim'>): Promise<ClaimedTask> {
  const task = await execute(call, id, identify(call, 'claim', id, body), () => claimCommand(call, body));
  return claimedView(call.services, task);
}

/** Claims the oldest task that is ready for the caller. Null when there is none. */
export async function claimNext(call: Call, body: ActionBody<'claim'>): Promise<ClaimedTask | null> {
  const request = identify(call, 'next', body);
  const earlier = await earlierOutcome<Task | null>(call, request);
  const task = earlier ? answerOf(earlier) : await claimFirstReady(call, request, body);
  if (earlier && task) await remindWorkflow(call.services, task.id);
  return task && claimedView(call.services, task);
}

export async function heartbeatTask(call: Call, id: string, { claim_id }: ActionBody<'heartbeat'>): Promise<TaskView> {
  const command = { type: 'heartbeat', actor: call.caller.name, claim_id } as const;
  const request = { ...identify(call, id, command), fleeting: true };
  return taskView(call.services, await execute(call, id, request, () => command, command));
}

export async function stopTask(
  call: Call,
  id: string,
  type: 'fail' | 'block',
  body: ActionBody<'fail'>,
): Promise<TaskView> {
  const command = { type, actor: call.caller.name, ...body };
  return taskView(call.services, await execute(call, id, identify(call, id, command), () => command, command));
}

/** Returns the task after its verdict, or still in `pending_review` if none comes within `wait`. */
export async function completeTask(
  call: Call,
  id: string,
  { wait, ...body }: ActionBody<'complete'>,
): Promise<TaskView> {
  const giveUpAt = Date.now() + wait * 1000;
  // A repeat may wait for longer, and is the same request.
  const request = identify(call, 'complete', id, body);
  const command = { type: 'complete', actor: call.caller.name, new_claim_id: randomUUID(), ...body } as const;
  let task = await execute(call, id, request, () => command, command);

  // Polling the ledger works across workers, restarts and connection poolers alike.
  for (let pause = 10; verdictMayComeBefore(task, giveUpAt); pause = Math.min(pause * 1.25, 500)) {
    await sleep(Math.min(pause, giveUpAt - Date.now()));
    task = await recordedAnswer(call.services.db, request);
  }
  return taskView(call.services, task);
}

function verdictMayComeBefore({ review }: Task, time: number): boolean {
  return Date.now() < time && Boolean(review?.due_at && Date.parse(review.due_at) < time);
}

function claimCommand({ caller }: Call, { workspace }: ActionBody<'claim'>): Command<'claim'> {
  return { type: 'claim', actor: caller.name, new_claim_id: randomUUID(), workspace };
}

async function claimFirstReady(call: Call, request: RequestIdentity, body: ActionBody<'claim'>): Promise<Task | null> {
  const { services, caller } = call;
  const { db, offered } = services;
  const tried: string[] = [];
  for (;;) {
    const ready = await claimableTaskIds(db, caller.name, [...tried, ...offered], 32);
    if (ready.length === 0) return commitOnce(call, { ...request, fleeting: true }, async () => null);
    const id = ready.find((candidate) => !offered.has(candidate));
    if (id === undefined) continue;

    offered.add(id);
    try {
      const order = { command: claimCommand(call, body), request, tentative: true };
      const receipt = await dispatch(services, await requireTask(services, id), order);
      if (receipt.status !== 'refused') return await recordedAnswer(db, request);
      tried.push(id);
    } finally {
      offered.delete(id);
    }
  }
}
