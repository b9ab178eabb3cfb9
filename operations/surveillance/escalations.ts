import { type EscalationFilter, type EscalationSelection, serialId } from '../../core/contract/requests.ts';
import type { EscalationView, Page } from '../../core/contract/responses.ts';
import { refuse } from '../../core/errors.ts';
import { closingEvent } from '../../core/task/events.ts';
import { excerpt } from '../../core/text.ts';
import type { Timestamp } from '../../core/time.ts';
import type { Services } from '../../runtime/services.ts';
import type { Slice } from '../../store/database.ts';
import {
  acknowledgeSelected,
  type Backlog,
  closeSelected,
  countOpenEscalations,
  type EscalationGroup,
  escalationsNear,
  groupEscalations,
  listEscalations,
  type OpenEscalations,
  readBacklog,
  sliceEscalations,
} from '../../store/escalations.ts';
import { appendEvents } from '../../store/events.ts';
import { findTask } from '../../store/tasks.ts';
import { type Call, commitOnce, identifyRequest } from '../commands/idempotency.ts';

export type { EscalationGroup, OpenEscalations };

interface Escalations {
  items: EscalationView[];
}

export function showEscalations({ db }: Services, filter: EscalationFilter): Promise<Page<EscalationView>> {
  return listEscalations(db, filter);
}

export function showEscalationGroups({ db }: Services, filter: OpenEscalations): Promise<EscalationGroup[]> {
  return groupEscalations(db, filter);
}

export function showOpenEscalations(
  { db }: Services,
  filter: OpenEscalations,
  slice: Slice,
): Promise<EscalationView[]> {
  return sliceEscalations(db, filter, slice);
}

export function showOpenCount({ db }: Services): Promise<number> {
  return countOpenEscalations(db);
}

export function showBacklog({ db }: Services): Promise<Backlog> {
  return readBacklog(db);
}

/** Why these tasks were escalated at about `time`. */
export function showCauses(
  { db }: Services,
  taskIds: string[],
  time: Timestamp,
  reason?: EscalationView['reason'],
): Promise<EscalationView[]> {
  return escalationsNear(db, taskIds, time, reason);
}

export function acknowledgeEscalations(call: Call, filter: EscalationSelection): Promise<Escalations> {
  return commitOnce(call, identifyRequest(call, 'acknowledge', filter), async (tx) => ({
    items: await acknowledgeSelected(tx, filter, call.caller.name),
  }));
}

/** Closes the escalations and leaves their tasks unchanged. */
export function resolveEscalations(call: Call, filter: EscalationSelection, resolution: string): Promise<Escalations> {
  const by = { actor: call.caller.name, resolution };
  return commitOnce(call, identifyRequest(call, 'resolve', filter, resolution), async (tx) => {
    const items = await closeSelected(tx, filter, by);
    for (const { task_id, reason } of items) {
      const task = task_id && (await findTask(tx, task_id));
      if (task) await appendEvents(tx, task.id, [closingEvent(task.state, reason, by)]);
    }
    return { items };
  });
}

export async function actOnOneEscalation(
  id: string,
  act: (filter: EscalationSelection) => Promise<Escalations>,
): Promise<EscalationView> {
  const escalation = serialId.safeParse(id).success && (await act({ ids: [id] })).items[0];
  return escalation || refuse('not_found', `There is no open escalation ${excerpt(id, 20)}.`);
}
