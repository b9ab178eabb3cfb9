import type { State } from '../contract/enums.ts';
import type { TaskEvent } from '../contract/responses.ts';
import { refuse } from '../errors.ts';
import type { NewEvent } from '../task/events.ts';
import type { Policy } from '../task/policy.ts';
import { isFinal } from '../task/states.ts';
import type { Step } from '../task/step.ts';
import { excerpt } from '../text.ts';

/** A step being built. `task` is a shallow copy: rules may assign its fields, but must replace nested values whole. */
export interface StepBuilder extends Omit<Step, 'opened' | 'closed'> {
  /** Null when Countersign itself acts. */
  actor: string | null;
  now: number;
  policy: Policy;
}

type Data = TaskEvent['data'];

export function note(step: StepBuilder, type: NewEvent['type'], summary: string, data: Data = {}): void {
  moveTo(step, step.task.state, type, summary, data);
}

export function moveTo(step: StepBuilder, to: State, type: NewEvent['type'], summary: string, data: Data = {}): void {
  const { task, actor } = step;
  step.events.push({ type, actor, from_state: task.state, to_state: to, summary: excerpt(summary, 1000), data });
  task.state = to;
}

export function requireState({ task }: StepBuilder, verb: string, states: readonly State[]): void {
  if (states.includes(task.state)) return;
  const successor = task.correction_task_id === null ? '' : ` The work continues in ${task.correction_task_id}.`;
  const why = isFinal(task.state) ? 'which is final' : `and must be ${states.join(' or ')}`;
  refuse('wrong_state', `Cannot ${verb} ${task.id}: it is ${task.state}, ${why}.${successor}`);
}
