import { refuse } from '../errors.ts';
import type { NewEvent } from './events.ts';
import { isFinal } from './states.ts';
import type { Task } from './task.ts';

/** Null as the actor means that retention redacts. */
export interface Redactor {
  actor: string | null;
  reason: string;
}

/** A redacted task has lost its criteria, so nothing can check it again or carry its work on. */
export function refuseIfRedacted({ id, redacted_at }: Task, verb: string): void {
  if (redacted_at) refuse('wrong_state', `Cannot ${verb} ${id}: it has been redacted. Create a new task instead.`);
}

export function redactionEvent({ state }: Task, { actor, reason }: Redactor): NewEvent {
  const kept_terms = !isFinal(state);
  const summary = `Redacted${actor ? ` by ${actor}` : ''}${kept_terms ? ', except for what the work needs until it ends' : ''}: ${reason}`;
  return { type: 'redacted', actor, from_state: state, to_state: state, summary, data: { reason, kept_terms } };
}

export function historyDeletedEvent({ state }: Task): NewEvent {
  const summary = 'Temporal has deleted the histories from before the redaction';
  return { type: 'history_deleted', actor: null, from_state: state, to_state: state, summary, data: {} };
}
