import type { ActionBody } from '../../core/contract/requests.ts';
import type { RedactedTask } from '../../core/contract/responses.ts';
import { refuse } from '../../core/errors.ts';
import { holdsUntil } from '../../core/task/holds-for.ts';
import { type Redactor, redactionEvent } from '../../core/task/redaction.ts';
import { isFinal } from '../../core/task/states.ts';
import type { Task } from '../../core/task/task.ts';
import { durationMs, timestamp } from '../../core/time.ts';
import { maskCredentials } from '../../runtime/masking.ts';
import type { Services } from '../../runtime/services.ts';
import { type Queryable, transaction } from '../../store/database.ts';
import { appendEvents } from '../../store/events.ts';
import type { HistoryDeletion } from '../../store/job-payloads.ts';
import { endRechecks } from '../../store/rechecks.ts';
import {
  addPendingRedaction,
  deletePendingRedactions,
  listDueRedactions,
  lockChains,
  removeInheritedFeedback,
  removeTexts,
} from '../../store/redactions.ts';
import { queuedCompletionOf } from '../../store/sql-requests.ts';
import { LOCK_TIMEOUT } from '../../store/tasks.ts';
import { type Call, commitOnce, identifyRequest } from '../commands/idempotency.ts';
import { requireTask } from '../commands/task-lookup.ts';
import { taskView } from '../tasks/views.ts';
import { queueHistoryDeletion } from './histories.ts';

/** A sweep that began before `holds_for` ended may recheck the task this much later. */
const LATE_RECHECK_MS = durationMs('1d');
/** A redaction removes the stored answers, so an agent that waits for its verdict gets this long to read it. */
const VERDICT_READ_WITHIN_MS = durationMs('10s');

/**
 * Redacts a task together with the task that it corrects and all correction tasks, since they copy each other's texts.
 * It needs only Postgres: a worker deletes the histories afterwards.
 */
export async function redactTask(call: Call, id: string, body: ActionBody<'redact'>): Promise<RedactedTask> {
  const { services, caller } = call;
  const named = await requireTask(services, id);
  if (named.id !== id) refuse('invalid', `${id} is a routine. Name one of its runs, such as ${named.id}.`);
  if (named.hidden) refuse('wrong_state', `Cannot redact ${id}: it belongs to a sweep.`);

  const outcome = await commitOnce(call, identifyRequest(call, 'redact', id, body), async (tx) => {
    await tx.query(LOCK_TIMEOUT);
    const chain = await lockChains(tx, [named.root_id]);
    for (const task of chain) await refuseWhileResultIsNeeded(tx, task);
    // No later redaction removes this reason.
    await redactLocked(tx, chain, { actor: caller.name, reason: maskCredentials(body.reason) });
    const unfinished = chain.filter(({ state }) => !isFinal(state)).map((task) => task.id);
    if (unfinished.length > 0) await addPendingRedaction(tx, named.root_id, caller.name);
    return { redacted: chain.map((task) => task.id), unfinished };
  });
  return { ...(await taskView(services, await requireTask(services, id))), ...outcome };
}

/** Removes the rest of the work that was redacted while it was unfinished, once it has ended. */
export async function finishRedactions({ db }: Services): Promise<void> {
  for (const { root_id, actor } of await listDueRedactions(db, VERDICT_READ_WITHIN_MS)) {
    const finish = async (tx: Queryable): Promise<void> => {
      const chain = await lockChains(tx, [root_id]);
      // Since the work was listed, an operator may have retried it, or another worker redacted it.
      if (!chain.every(({ state }) => isFinal(state)) || !(await deletePendingRedactions(tx, [root_id]))) return;
      await redactLocked(tx, chain, { actor, reason: 'The work has ended, so the rest is removed too.' });
    };
    await transaction(db, finish, LOCK_TIMEOUT);
  }
}

/** `tasks` are whole chains of corrections, from `lockChains`. */
export async function redactLocked(tx: Queryable, tasks: Task[], by: Redactor): Promise<void> {
  const withInheritedFeedback = new Set<string>();
  for (const task of tasks) {
    if (holdsUntil(task)) await endRechecks(tx, task);
    await appendEvents(tx, task.id, [redactionEvent(task, by)]);
    for (const id of await removeInheritedFeedback(tx, task)) withInheritedFeedback.add(id);
  }
  await removeTexts(tx, tasks);
  await deletePendingRedactions(
    tx,
    tasks.map(({ root_id }) => root_id),
  );
  for (const { id } of tasks) withInheritedFeedback.delete(id);
  for (const task of tasks) await queueHistoryDeletion(tx, historyDeletionOf(task));
  for (const task_id of withInheritedFeedback) await queueHistoryDeletion(tx, { task_id });
}

/** The checks, or the operator who approves, would otherwise judge the word "[redacted]". */
async function refuseWhileResultIsNeeded(tx: Queryable, { id, state }: Task): Promise<void> {
  if (state === 'pending_review' || state === 'done' || (await queuedCompletionOf(tx, id))) {
    refuse(
      'wrong_state',
      `The result of ${id} has no verdict yet. Wait for that, or approve, reject or cancel the task, and then redact it.`,
    );
  }
}

function historyDeletionOf(task: Task): HistoryDeletion {
  const until = holdsUntil(task);
  if (!until) return { task_id: task.id };
  const rechecked_until = timestamp(Math.min(Date.now(), Date.parse(until) + LATE_RECHECK_MS));
  return { task_id: task.id, rechecked_from: task.verification?.at, rechecked_until };
}
