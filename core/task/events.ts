import type { State } from '../contract/enums.ts';
import type { TaskEvent } from '../contract/responses.ts';
import type { Refusal } from '../errors.ts';
import { withoutTraits } from './criteria.ts';
import type { Escalation } from './escalations.ts';
import type { Job, Task } from './task.ts';

export type NewEvent = Omit<TaskEvent, 'id' | 'at'>;

export function creationEvent(actor: string | null, job: Job, by = actor): NewEvent {
  return {
    type: 'created',
    actor,
    from_state: null,
    to_state: 'pending',
    summary: `Created by ${by}`,
    data: { spec: { ...job, criteria: job.criteria.map(withoutTraits) } },
  };
}

export function correctionEvent(corrected: Task): NewEvent {
  const summary = `Created to correct ${corrected.id}`;
  const data = { corrects: corrected.id, feedback: corrected.feedback };
  return { type: 'created', actor: null, from_state: null, to_state: 'pending', summary, data };
}

export function refusalEvent(state: State, actor: string | null, refusal: Refusal): NewEvent {
  const summary = `Refused a completion${actor === null ? '' : ` by ${actor}`}: ${refusal.message}`;
  return inSameState(state, { type: 'completion_refused', actor, summary, data: { ...refusal } });
}

export function openingEvent(state: State, { reason, detail }: Escalation): NewEvent {
  return inSameState(state, {
    type: 'escalated',
    actor: null,
    summary: `Escalated as ${reason}`,
    data: { reason, detail },
  });
}

export function closingEvent(
  state: State,
  reason: Escalation['reason'],
  by?: { actor: string; resolution: string },
): NewEvent {
  const summary = by ? `${by.actor} resolved ${reason}: ${by.resolution}` : `No longer escalated as ${reason}`;
  return inSameState(state, { type: 'escalation_closed', actor: by?.actor ?? null, summary, data: { reason } });
}

function inSameState(state: State, event: Omit<NewEvent, 'from_state' | 'to_state'>): NewEvent {
  return { ...event, from_state: state, to_state: state };
}
