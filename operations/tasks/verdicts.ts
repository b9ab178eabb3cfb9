import type { VerdictQuery } from '../../core/contract/requests.ts';
import type { AwaitedTask, VerdictStatus } from '../../core/contract/responses.ts';
import { isFinal } from '../../core/task/states.ts';
import type { Task } from '../../core/task/task.ts';
import type { Quota, Release } from '../../runtime/quotas.ts';
import type { Call } from '../commands/idempotency.ts';
import { requireTask } from '../commands/task-lookup.ts';
import { showTask } from './reads.ts';

/** Also poll: a Postgres notification can be missed, and none arrives through a connection pooler. */
const POLL_MS = 500;

interface Wait {
  seconds: number;
  /** Taken only if there is something to wait for, so a caller past the quota still learns of a task that has ended. */
  quota?: Quota;
  /** `earlier` is undefined at the first call. */
  read(earlier: Task | undefined): Promise<Task>;
  /** `until` is when the wait ends, in epoch milliseconds. */
  keepWaiting(task: Task, until: number): boolean;
}

/** Rereads a task whenever its review changes, until `keepWaiting` returns false, the time is up, or the caller hangs up. */
export async function waitForVerdict({ services, caller, hungUp }: Call, id: string, wait: Wait): Promise<Task> {
  const until = Date.now() + wait.seconds * 1000;
  let release: Release | undefined;
  try {
    for (let task: Task | undefined; ; ) {
      // Subscribes before it reads, so that a verdict right after the read is not missed.
      const changed = services.verdictListener.nextChange(task?.id ?? id, Math.min(POLL_MS, until - Date.now()));
      task = await wait.read(task);
      if (Date.now() >= until || hungUp?.aborted || !wait.keepWaiting(task, until)) return task;
      release ??= await wait.quota?.take(caller.name);
      await changed;
    }
  } finally {
    release?.();
  }
}

/** Returns the task once its checks end, after any wait under `within`. With `rechecks`, also waits while broken checks are retried. */
export async function showVerdict(call: Call, id: string, { wait, rechecks }: VerdictQuery): Promise<VerdictStatus> {
  const { services, caller } = call;
  const isChecking = ({ state, verification, review }: Task): boolean =>
    state === 'pending_review' &&
    (verification === null ||
      review?.waiting !== undefined ||
      (rechecks && Boolean(review?.due_at) && !review?.gave_up));
  const task = await waitForVerdict(call, id, {
    seconds: wait,
    quota: services.quotas.waits,
    read: (earlier) => requireTask(services, earlier?.id ?? id, { actor: caller.name }),
    keepWaiting: isChecking,
  });
  return { ...(await showTask(services, task.id)), checking: isChecking(task) };
}

/** Returns the task or its last correction task, once that has ended or the time is up. */
export async function waitForOutcome(call: Call, id: string, seconds: number): Promise<AwaitedTask> {
  const { services, caller } = call;
  const lastFix = async (taskId: string): Promise<Task> => {
    const task = await requireTask(services, taskId, { actor: caller.name });
    return task.correction_task_id === null ? task : lastFix(task.correction_task_id);
  };
  const last = await waitForVerdict(call, id, {
    seconds,
    quota: services.quotas.waits,
    read: (earlier) => lastFix(earlier?.id ?? id),
    keepWaiting: ({ state }) => !isFinal(state),
  });
  // The task is read again for its details, and may have moved on by then.
  const task = await showTask(services, last.id);
  return { ...task, ended: isFinal(task.state) && task.correction_task_id === null };
}
