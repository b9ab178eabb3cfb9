import { randomUUID } from 'node:crypto';
import { sendCommand } from '../../operations/commands/send.ts';
import { requireTask } from '../../operations/tasks/reads.ts';
import type { Services } from '../../runtime/services.ts';
import { type QueuedCompletion, requestKeyOf, takeQueuedCompletions } from '../../store/inbox.ts';
import type { BackgroundJob } from './background-jobs.ts';
import { deliveryJob } from './polling.ts';

/** Sends what `complete_task()` has queued to the workflows. */
export function sqlCompletionJob(services: Services): BackgroundJob {
  return deliveryJob(services.log, {
    name: 'deliver completions made in SQL',
    maxInFlight: 32,
    take: (limit, inFlight) => takeQueuedCompletions(services.db, limit, inFlight),
    deliver: (completion) => deliver(services, completion),
  });
}

/** The transaction that records the outcome deletes the inbox row. */
async function deliver(services: Services, completion: QueuedCompletion): Promise<void> {
  const { task_id, agent, result } = completion;
  await sendCommand(services, await requireTask(services, task_id), {
    command: { type: 'complete', actor: agent, result, new_claim_id: randomUUID() },
    request: { actor: agent, key: requestKeyOf(completion), fingerprint: '', fleeting: true },
  });
}
