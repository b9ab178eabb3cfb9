import { CountersignError } from '../errors.ts';
import type { Command, CommandType } from '../task/commands.ts';
import { causesForEscalation, type Escalation } from '../task/escalations.ts';
import { closingEvent, openingEvent } from '../task/events.ts';
import { MAX_ENDED_LEASES, type Policy, SERVER_POLICY } from '../task/policy.ts';
import { isFinal } from '../task/states.ts';
import type { Decision, Step } from '../task/step.ts';
import type { Task } from '../task/task.ts';
import { timestamp } from '../time.ts';
import { amend, approve, cancel, reassign, reject, retry } from './decisions.ts';
import { claimDeadline, endClaim, passTime } from './leases.ts';
import { checked } from './review.ts';
import type { Draft } from './step-builder.ts';
import { noteProgress, supersede, sweep } from './surveillance.ts';
import { block, claim, complete, fail, heartbeat } from './work.ts';

const RULES: { [Type in CommandType]: (draft: Draft, command: Command<Type>) => void } = {
  claim,
  heartbeat,
  complete,
  fail,
  block,
  approve,
  reject,
  retry,
  reassign,
  amend,
  cancel,
  checked,
  tick: () => {},
  sweep,
  supersede,
};

/** The whole lifecycle: what `command` does to `task` at `now`, or why it is refused. Pure. */
export function transition(task: Task, command: Command, now: number, policy: Policy = SERVER_POLICY): Decision {
  const draft: Draft = { task: { ...task }, events: [], actor: null, now, policy };
  passTime(draft);
  try {
    draft.actor = command.actor;
    applyRule(draft, command);
  } catch (error) {
    if (error instanceof CountersignError) return { refusal: error.refusal };
    throw error;
  }
  draft.actor = null;
  return finish(task, draft);
}

/** When the task moves by itself, in epoch milliseconds: its checks fall due, or its claim runs out. */
export function nextDeadline(task: Task, policy: Policy): number | null {
  return task.review?.due_at ? Date.parse(task.review.due_at) : claimDeadline(task, policy);
}

function applyRule<Type extends CommandType>(draft: Draft, command: Command<Type>): void {
  RULES[command.type](draft, command);
}

function finish(before: Task, draft: Draft): Step {
  const { task } = draft;
  if (task.state !== 'pending_review') task.review = null;
  if (isFinal(task.state)) endClaim(draft);
  noteProgress(draft);
  task.revision += 1;
  task.updated_at = timestamp(draft.now);

  const [was, is] = [causesForEscalation(before), causesForEscalation(task)];
  const closed = missingFrom(is, was).map(({ reason }) => reason);
  // An operator may have closed `stalled` while its cause went on, so each further three leases raise it anew.
  const stalledAnew = task.ended_leases > before.ended_leases && task.ended_leases % MAX_ENDED_LEASES === 0;
  const opened = missingFrom(stalledAnew ? was.filter(({ reason }) => reason !== 'stalled') : was, is);
  for (const reason of closed) draft.events.push(closingEvent(task.state, reason));
  for (const cause of opened) draft.events.push(openingEvent(task.state, cause));

  const { actor, now, policy, ...effects } = draft;
  return { ...effects, opened, closed };
}

function missingFrom(these: Escalation[], those: Escalation[]): Escalation[] {
  return those.filter(({ reason }) => !these.some((cause) => cause.reason === reason));
}
