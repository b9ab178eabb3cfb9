import { type EscalationFilter, serialId } from '../core/contract/requests.ts';
import type { EscalationView, Page } from '../core/contract/responses.ts';
import { refuse } from '../core/errors.ts';
import { closingEvent } from '../core/events.ts';
import { excerpt } from '../core/text.ts';
import { closeEscalationByHand, listEscalations } from '../store/escalations.ts';
import { appendEvents } from '../store/events.ts';
import { findTask } from '../store/tasks.ts';
import { type Call, commitOnce, identify } from './idempotency.ts';
import type { Services } from './services.ts';

export function showEscalations({ db }: Services, filter: EscalationFilter): Promise<Page<EscalationView>> {
  return listEscalations(db, filter);
}

/** Closes the record and leaves the task as it is. */
export function resolveEscalation(call: Call, id: string, resolution: string): Promise<EscalationView> {
  const by = { actor: call.caller.name, resolution };
  return commitOnce(call, identify(call, 'resolve', id, resolution), async (tx) => {
    const escalation = serialId.safeParse(id).success && (await closeEscalationByHand(tx, id, by));
    if (!escalation) refuse('not_found', `There is no open escalation ${excerpt(id, 20)}.`);
    const task = await findTask(tx, escalation.task_id);
    if (task) await appendEvents(tx, task.id, [closingEvent(task.state, escalation.reason, by)]);
    return escalation;
  });
}
