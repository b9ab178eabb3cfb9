import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../core/errors.ts';
import { dispatch } from '../../operations/commands/send.ts';
import { requireTask } from '../../operations/tasks/reads.ts';
import type { Services } from '../../runtime/services.ts';
import { type QueuedCompletion, queuedCompletions, requestKeyOf } from '../../store/inbox.ts';
import type { BackgroundJob } from './background-jobs.ts';

const MAX_IN_FLIGHT = 32;
const PAUSE_AFTER_FAILURE_MS = 2000;
/** Where nobody completes in SQL, looking for it would be most of what an idle worker does. */
const [QUIET_AFTER_MS, QUIET_POLL_MS] = [60_000, 1000];

/** Takes what `complete_task()` has queued to the workflows. A slow delivery holds up no other. */
export function sqlCompletionJob(services: Services): BackgroundJob['run'] {
  const inFlight = new Set<string>();
  let [lastFound, lastLook] = [0, 0];
  return async () => {
    if (Date.now() - lastFound > QUIET_AFTER_MS && Date.now() - lastLook < QUIET_POLL_MS) return;
    lastLook = Date.now();
    for (const completion of await queuedCompletions(services.db, [...inFlight], MAX_IN_FLIGHT - inFlight.size)) {
      lastFound = lastLook;
      inFlight.add(completion.id);
      void deliver(services, completion).finally(() => inFlight.delete(completion.id));
    }
  };
}

/** The inbox row goes in the transaction that records the outcome, so two workers may both try. */
async function deliver(services: Services, completion: QueuedCompletion): Promise<void> {
  const { task_id, agent, result } = completion;
  try {
    await dispatch(services, await requireTask(services, task_id), {
      command: { type: 'complete', actor: agent, result, new_claim_id: randomUUID() },
      request: { actor: agent, key: requestKeyOf(completion), fingerprint: '', fleeting: true },
    });
  } catch (error) {
    services.log.warn(
      { task: task_id, cause: messageOf(error) },
      'a completion made in SQL could not be delivered yet',
    );
    await sleep(PAUSE_AFTER_FAILURE_MS, undefined, { ref: false });
  }
}
