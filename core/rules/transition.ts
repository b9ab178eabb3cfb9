import { CountersignError } from '../errors.ts';
import type { Command, CommandType } from '../task/commands.ts';
import { causesForEscalation, type Escalation } from '../task/escalations.ts';
import { closingEvent, openingEvent } from '../task/events.ts';
import { MAX_ENDED_LEASES, type Policy, SERVER_POLICY } from '../task/policy.ts';
import { isFinal } from '../task/states.ts';
import type { Decision, Step } from '../task/step.ts';
import type { Task } from '../task/task.ts';
import { timestamp } from '../time.ts';
import { addTests, showTest } from './acceptance.ts';
import { amend, approve, cancel, reassign, reject, reopen, retry } from './decisions.ts';
import { markIfOverdue } from './due.ts';
import { applyDeadlines, claimDeadline, endClaim } from './leases.ts';
import { extendDeadline } from './outages.ts';
import { checked } from './review.ts';
import type { StepBuilder } from './step-builder.ts';
import { supersede, sweep, updateIdleTime } from './surveillance.ts';
import { endWait } from './within.ts';
import { block, claim, complete, fail, heartbeat } from './work.ts';

const RULES: { [Type in CommandType]: (step: StepBuilder, command: Command<Type>) => void } = {
  claim,
  heartbeat,
  add_tests: addTests,
  show_test: showTest,
  complete,
  fail,
  block,
  approve,
  reject,
  retry,
  reassign,
  amend,
  cancel,
  reopen,
  checked,
  end_wait: endWait,
  tick: () => {},
  sweep,
  supersede,
};

/**
 * The whole lifecycle: what `command` does to `task` at `now`, or why it is refused. Pure. `unwatchedMs` is the length
 * of the outages since `countedSince`.
 */
export function transition(
  task: Task,
  command: Command,
  now: number,
  policy: Policy = SERVER_POLICY,
  unwatchedMs = 0,
): Decision {
  const step: StepBuilder = { task: { ...task }, events: [], actor: null, now, policy };
  extendDeadline(step, unwatchedMs);
  applyDeadlines(step);
  markIfOverdue(step);
  try {
    step.actor = command.actor;
    applyRule(step, command);
  } catch (error) {
    if (error instanceof CountersignError) return { refusal: error.refusal };
    throw error;
  }
  step.actor = null;
  return finish(task, step);
}

/** The task's next deadline, in epoch milliseconds: when its checks are due or its claim runs out. */
export function nextDeadline(task: Task, policy: Policy): number | null {
  return task.review?.due_at ? Date.parse(task.review.due_at) : claimDeadline(task, policy);
}

function applyRule<Type extends CommandType>(step: StepBuilder, command: Command<Type>): void {
  RULES[command.type](step, command);
}

function finish(before: Task, step: StepBuilder): Step {
  const { task } = step;
  if (task.state !== 'pending_review') task.review = null;
  if (isFinal(task.state)) endClaim(step);
  if (isFinal(task.state) && task.redo_cause) task.redo_cause = null;
  updateIdleTime(step);
  task.revision += 1;
  task.updated_at = timestamp(step.now);

  const [was, is] = [causesForEscalation(before), causesForEscalation(task)];
  const closed = without(was, is).map(({ reason }) => reason);
  // An operator may have closed `stalled` while the cause persists, so reopen it after every third expired lease.
  const stalledAgain = task.ended_leases > before.ended_leases && task.ended_leases % MAX_ENDED_LEASES === 0;
  const opened = without(is, stalledAgain ? was.filter(({ reason }) => reason !== 'stalled') : was);
  for (const reason of closed) step.events.push(closingEvent(task.state, reason));
  for (const cause of opened) step.events.push(openingEvent(task.state, cause));

  const { actor, now, policy, ...effects } = step;
  return { ...effects, opened, closed };
}

function without(causes: Escalation[], others: Escalation[]): Escalation[] {
  return causes.filter(({ reason }) => !others.some((other) => other.reason === reason));
}
