import { ApiError, type ClientOptions, send, sleep } from './transport.ts';
import { type AwaitedTask, withTypedCriteria } from './types.ts';

/** Short enough for a proxy's usual timeout of a minute. */
const REQUEST_SECONDS = 30;
/** A request ends early only if the task does, so `onWaiting` needs short ones to see a question soon. */
const WATCHED_REQUEST_SECONDS = 2;
/** With the retries within each request, an outage of about ten minutes. */
const MAX_FAILURES = 300;
const OUTAGE_PAUSE_MS = 1000;

export interface WaitOptions<Custom = never> {
  /** In seconds. By default there is no limit. */
  timeout?: number | undefined;
  signal?: AbortSignal | undefined;
  /** Called at the start and then about every two seconds, while the task has not ended. */
  onWaiting?: ((task: AwaitedTask<Custom>) => void) | undefined;
}

/** Repeats `GET /v1/tasks/{id}?wait=`. Only the first request fails at once: later ones outlast a server's restart. */
export async function waitForOutcome<Custom>(
  client: ClientOptions,
  id: string,
  { timeout = Number.POSITIVE_INFINITY, signal, onWaiting }: WaitOptions<Custom> = {},
): Promise<AwaitedTask<Custom>> {
  if (!(timeout >= 0)) throw new TypeError('timeout has to be a number of seconds, 0 or more.');
  const until = Date.now() + timeout * 1000;
  const ask = async (taskId: string, wait: number): Promise<AwaitedTask<Custom>> => {
    const request = { id: taskId, input: { wait }, signal, busyForMs: until - Date.now() };
    const { ended = false, ...task } = await send(client, 'GET /v1/tasks/{id}', request);
    return { ...withTypedCriteria<typeof task, Custom>(task), ended };
  };

  const seconds = onWaiting ? WATCHED_REQUEST_SECONDS : REQUEST_SECONDS;
  let task = await ask(id, 0);
  // Counted, since the clock would take a sleeping machine for an outage.
  let failures = 0;
  while (!task.ended && Date.now() < until) {
    onWaiting?.(task);
    try {
      // By the task's own id, since a routine's id may come to mean a later run.
      task = await ask(task.id, Math.max(0, Math.min(seconds, (until - Date.now()) / 1000)));
      failures = 0;
    } catch (error) {
      if (error instanceof ApiError && error.status === 429) {
        // `send` gives up on a 429 only when its Retry-After ends later than this wait does.
        await sleep(until - Date.now(), signal);
        break;
      }
      const isOutage = error instanceof ApiError && error.code === 'unavailable';
      if (!isOutage || Date.now() + OUTAGE_PAUSE_MS >= until || ++failures > MAX_FAILURES) throw error;
      await sleep(OUTAGE_PAUSE_MS, signal);
    }
  }
  return task;
}
