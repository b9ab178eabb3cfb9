import { randomUUID } from 'node:crypto';
import { messageOf } from '../../core/errors.ts';
import { sendCommand } from '../../operations/commands/send.ts';
import { requireTask } from '../../operations/tasks/reads.ts';
import type { Services } from '../../runtime/services.ts';
import { type QueuedCompletion, requestKeyOf, takeQueuedCompletions } from '../../store/inbox.ts';
import type { BackgroundJob } from './background-jobs.ts';

const MAX_IN_FLIGHT = 32;
/** Poll less often while no SQL completions arrive, or polling would be most of an idle worker's work. */
const [QUIET_AFTER_MS, QUIET_POLL_MS] = [60_000, 1000];

/** Sends what `complete_task()` has queued to the workflows. A slow delivery holds up no other. */
export function sqlCompletionJob(services: Services): BackgroundJob {
  const inFlight = new Set<string>();
  let [lastFound, lastPoll] = [0, 0];
  return {
    name: 'deliver completions made in SQL',
    everyMs: 250,
    async run() {
      if (Date.now() - lastFound > QUIET_AFTER_MS && Date.now() - lastPoll < QUIET_POLL_MS) return;
      lastPoll = Date.now();
      for (const completion of await takeQueuedCompletions(services.db, MAX_IN_FLIGHT - inFlight.size, [...inFlight])) {
        lastFound = lastPoll;
        inFlight.add(completion.id);
        void deliver(services, completion).finally(() => inFlight.delete(completion.id));
      }
    },
  };
}

/** The transaction that records the outcome deletes the inbox row. After a failure, the row is retried later. */
async function deliver(services: Services, completion: QueuedCompletion): Promise<void> {
  const { task_id, agent, result } = completion;
  try {
    await sendCommand(services, await requireTask(services, task_id), {
      command: { type: 'complete', actor: agent, result, new_claim_id: randomUUID() },
      request: { actor: agent, key: requestKeyOf(completion), fingerprint: '', fleeting: true },
    });
  } catch (error) {
    services.log.warn(
      { task: task_id, cause: messageOf(error) },
      'a completion made in SQL could not be delivered yet',
    );
  }
}
