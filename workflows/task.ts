import { allHandlersFinished, CancellationScope, condition, continueAsNew, workflowInfo } from '@temporalio/workflow';
import { nextDeadline } from '../core/rules/transition.ts';
import { checkRequest, type TaskName } from '../core/task/messages.ts';
import { isFinal } from '../core/task/states.ts';
import type { Review, Task } from '../core/task/task.ts';
import { checkCriteria } from './checks.ts';
import { setHandlers } from './handlers.ts';
import { type Ledger, openLedger } from './task-state.ts';

const MAX_HISTORY_EVENTS = 500;
const MAX_HISTORY_BYTES = 4_000_000;

export type TaskOutcome = Pick<Task, 'title' | 'state' | 'attempts' | 'feedback' | 'correction_task_id'>;

/** One task, from wherever its row says it is to a final state. */
export async function task(named: TaskName): Promise<TaskOutcome> {
  let closing = false;
  const opening = openLedger(named.id);
  setHandlers(opening, () => closing);
  const ledger = await opening;

  const mustClose = (): boolean => isFinal(ledger.task.state) || historyIsLong();
  while (!mustClose()) {
    const deadline = nextDeadline(ledger.task, ledger.policy);
    if (deadline === null || deadline > Date.now()) await sleepUntil(ledger, deadline, mustClose);
    else if (ledger.task.review) await review(ledger, ledger.task.review);
    else await ledger.apply({ type: 'tick', actor: null });
  }

  closing = true;
  await condition(allHandlersFinished);
  if (!isFinal(ledger.task.state)) return continueAsNew<typeof task>(named);
  const { title, state, attempts, feedback, correction_task_id } = ledger.task;
  return { title, state, attempts, feedback, correction_task_id };
}

/** Runs the checks outside the ledger's mutex, and drops them if an operator steps in meanwhile. */
async function review(ledger: Ledger, { round }: Review): Promise<void> {
  const { id, attempts: attempt, criteria_revision } = ledger.task;
  const request = checkRequest(ledger.task, { task_id: id, attempt });
  const scope = new CancellationScope();
  const found = await Promise.race([
    scope.run(() => checkCriteria(request, `Check attempt ${attempt}`)),
    condition(() => ledger.task.review?.round !== round || ledger.task.attempts !== attempt),
  ]);
  if (found) await ledger.apply({ type: 'checked', actor: null, attempt, criteria_revision, round, ...found });
  else scope.cancel();
}

/** A heartbeat moves the deadline back without waking this, so it costs no new timer. */
async function sleepUntil(ledger: Ledger, deadline: number | null, mustClose: () => boolean): Promise<void> {
  const mustWake = (): boolean => {
    const current = nextDeadline(ledger.task, ledger.policy);
    return mustClose() || (current === null ? deadline !== null : deadline === null || current < deadline);
  };
  if (deadline === null) return condition(mustWake);
  const summary = ledger.task.review ? 'Pause before checking again' : `Lease of ${ledger.task.lease}`;
  await condition(mustWake, deadline - Date.now(), { summary });
}

function historyIsLong(): boolean {
  const { historyLength, historySize, continueAsNewSuggested } = workflowInfo();
  return continueAsNewSuggested || historyLength > MAX_HISTORY_EVENTS || historySize > MAX_HISTORY_BYTES;
}
