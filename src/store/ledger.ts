import { CountersignError, type Refusal } from '../core/errors.ts';
import { correctionEvent, type NewEvent, refusalEvent } from '../core/events.ts';
import { isFinal } from '../core/states.ts';
import type { Entry, Receipt, Step } from '../core/step.ts';
import { isDeadEnd, type Task } from '../core/task.ts';
import { type Database, type Queryable, transaction } from './database.ts';
import { lockDependencies, reconcileDependencyEscalations, refuseCycle } from './dependencies.ts';
import { closeEscalations, openEscalations } from './escalations.ts';
import { appendEvents } from './events.ts';
import { insertSubmission, insertVerification } from './evidence.ts';
import { queueStart } from './inbox.ts';
import { findOutcome, followReview, saveOutcome } from './requests.ts';
import { insertTask, lockTask, updateTask } from './tasks.ts';

/** Adds a task with all that follows from it. False when the id is taken. */
export async function recordCreation(tx: Queryable, task: Task, created: NewEvent): Promise<boolean> {
  if (!(await insertTask(tx, task))) return false;
  await appendEvents(tx, task.id, [created]);
  await queueStart(tx, task.id);
  if (task.waiting_for.length > 0) {
    await lockDependencies(tx);
    await reconcileDependencyEscalations(tx, task.root_id);
  }
  return true;
}

/** One transaction, which takes effect only if the task is as the decision saw it and the request is new. */
export async function recordEntry(db: Database, entry: Entry): Promise<Receipt> {
  const { before, decision, request } = entry;
  return transaction(db, async (tx): Promise<Receipt> => {
    const revision = await lockTask(tx, before.id);
    try {
      if (request && (await findOutcome(tx, request))) return { status: 'repeated' };
      if (revision !== before.revision) return { status: 'stale' };
      if ('refusal' in decision) return await recordRefusal(tx, entry, decision.refusal);
      return await recordStep(tx, entry, decision);
    } catch (error) {
      // Two refusals take the ledger to see, a reused key and a cycle. Both come before the first write.
      if (error instanceof CountersignError) return recordRefusal(tx, { ...entry, tentative: true }, error.refusal);
      throw error;
    }
  });
}

async function recordRefusal(tx: Queryable, entry: Entry, refusal: Refusal): Promise<Receipt> {
  const { before, request, completion } = entry;
  if (request && !entry.tentative && !(await saveOutcome(tx, request, { refusal }))) return { status: 'repeated' };
  if (completion) await appendEvents(tx, before.id, [refusalEvent(before.state, completion.agent, refusal)]);
  return { status: 'refused', refusal };
}

async function recordStep(tx: Queryable, { before, request }: Entry, step: Step): Promise<Receipt> {
  const { task, events, submission, verification, correction } = step;
  const rewired = String(task.depends_on) !== String(before.depends_on);
  const changesGraph =
    rewired || isDeadEnd(task) !== isDeadEnd(before) || (isFinal(task.state) && task.depends_on.length > 0);
  if (changesGraph) await lockDependencies(tx);
  if (rewired) await refuseCycle(tx, task.root_id, task.depends_on);

  if (request && !(await saveOutcome(tx, request, { answer: task }, submission && task.id)))
    return { status: 'repeated' };
  if (submission) await insertSubmission(tx, task.id, submission);
  if (verification) await insertVerification(tx, task.id, verification);
  if (correction) await recordCreation(tx, correction, correctionEvent(task));

  const path = events.filter((event) => event.from_state !== event.to_state).map((event) => event.to_state);
  await updateTask(tx, task, path);
  await appendEvents(tx, task.id, events);
  await closeEscalations(tx, task.id, step.closed);
  await openEscalations(tx, task.id, step.opened);
  if (changesGraph) await reconcileDependencyEscalations(tx, task.root_id);
  if (before.state === 'pending_review') await followReview(tx, task);
  return { status: 'recorded', events };
}
