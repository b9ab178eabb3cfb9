import type { ActionBody } from '../../core/contract/requests.ts';
import type { TaskView } from '../../core/contract/responses.ts';
import { refuse } from '../../core/errors.ts';
import { requireHolder } from '../../core/rules/work.ts';
import { turnBackEvent } from '../../core/task/events.ts';
import { maskToStore } from '../../runtime/masking.ts';
import { appendEvents } from '../../store/events.ts';
import { findTask, LOCK_TIMEOUT, lockTask } from '../../store/tasks.ts';
import { type Call, commitOnce, identifyRequest } from '../commands/idempotency.ts';
import { requireTask } from './reads.ts';
import { taskView } from './views.ts';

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
