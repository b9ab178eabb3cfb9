import type { Logger } from 'pino';
import { messageOf } from '../../core/errors.ts';
import type { BackgroundJob } from './background-jobs.ts';

/** Poll less often while no agent uses SQL, or polling would be most of an idle worker's work. */
const [QUIET_AFTER_MS, QUIET_POLL_MS] = [60_000, 1000];

/** A job that polls four times a second for as long as `poll` finds something. */
export function pollingJob(name: string, poll: () => Promise<number>): BackgroundJob {
  let [lastFound, lastPoll] = [0, 0];
  return {
    name,
    everyMs: 250,
    async run() {
      if (Date.now() - lastFound > QUIET_AFTER_MS && Date.now() - lastPoll < QUIET_POLL_MS) return;
      lastPoll = Date.now();
      if ((await poll()) > 0) lastFound = lastPoll;
    },
  };
}

interface Queue<Item> {
  name: string;
  maxInFlight: number;
  take(limit: number, inFlight: string[]): Promise<Item[]>;
  /** An item whose delivery fails stays in the queue, and is taken again later. */
  deliver(item: Item): Promise<unknown>;
}

/** A job that delivers a queue's items side by side, so that a slow one holds up no other. */
export function deliveryJob<Item extends { id: string; task_id: string | null }>(
  log: Logger,
  { name, maxInFlight, take, deliver }: Queue<Item>,
): BackgroundJob {
  const inFlight = new Set<string>();
  return pollingJob(name, async () => {
    const items = await take(maxInFlight - inFlight.size, [...inFlight]);
    for (const item of items) {
      inFlight.add(item.id);
      void deliver(item)
        .catch((error) => log.warn({ task: item.task_id, cause: messageOf(error) }, `could not ${name} yet`))
        .finally(() => inFlight.delete(item.id));
    }
    return items.length;
  });
}
