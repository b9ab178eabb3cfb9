import type { VerdictQuery } from '../../core/contract/requests.ts';
import type { VerdictStatus } from '../../core/contract/responses.ts';
import type { Task } from '../../core/task/task.ts';
import type { Services } from '../../runtime/services.ts';
import type { Call } from '../commands/idempotency.ts';
import { requireTask, showTask } from './reads.ts';

/** Also poll: a Postgres notification can be missed, and none arrives through a connection pooler. */
const POLL_MS = 500;

interface Wait {
  seconds: number;
  /** `earlier` is undefined at the first call. */
  read(earlier: Task | undefined): Promise<Task>;
  /** `until` is when the wait ends, in epoch milliseconds. */
  keepWaiting(task: Task, until: number): boolean;
}

/** Rereads a task whenever its review changes, until `keepWaiting` returns false or the time is up. */
export async function waitForVerdict({ verdictListener }: Services, id: string, wait: Wait): Promise<Task> {
  const until = Date.now() + wait.seconds * 1000;
  for (let task: Task | undefined; ; ) {
    // Subscribes before it reads, so that a verdict right after the read is not missed.
    const changed = verdictListener.nextChange(task?.id ?? id, Math.min(POLL_MS, until - Date.now()));
    task = await wait.read(task);
    if (Date.now() >= until || !wait.keepWaiting(task, until)) return task;
    await changed;
  }
}

/** Returns the task once its checks end, `within` included. With `rechecks`, also waits for the rechecks after a check's error. */
export async function showVerdict(
  { services, caller }: Call,
  id: string,
  { wait, rechecks }: VerdictQuery,
): Promise<VerdictStatus> {
  const isChecking = ({ state, verification, review }: Task): boolean =>
    state === 'pending_review' &&
    (verification === null ||
      review?.waiting !== undefined ||
      (rechecks && Boolean(review?.due_at) && !review?.gave_up));
  const task = await waitForVerdict(services, id, {
    seconds: wait,
    read: (earlier) => requireTask(services, earlier?.id ?? id, { actor: caller.name }),
    keepWaiting: isChecking,
  });
  return { ...(await showTask(services, task.id)), checking: isChecking(task) };
}
