import type { Health } from '../core/contract/responses.ts';
import { messageOf, refuse } from '../core/errors.ts';
import { listEscalations } from '../store/escalations.ts';
import { explainFailure } from './failures.ts';
import type { Services } from './services.ts';

const DEADLINE_MS = 3000;
/** A worker polls anew every minute, and Temporal lists one for five minutes after it has gone. */
const POLLER_SILENCE_MS = 90_000;
const WORKFLOW_TASKS = 1;

export async function checkHealth(services: Services): Promise<Health> {
  const { db, temporal, settings } = services;
  const { namespace, taskQueue } = settings;
  const probes: Record<string, () => Promise<unknown>> = {
    // Reading a table shows that the schema is there too.
    postgres: () => listEscalations(db, { state: 'open', limit: 1 }),
    temporal: () => temporal.workflowService.describeNamespace({ namespace }),
    async workers() {
      const request = { namespace, taskQueue: { name: taskQueue }, taskQueueType: WORKFLOW_TASKS };
      const { pollers } = await temporal.workflowService.describeTaskQueue(request);
      const lastPolls = pollers.map((poller) => Number(poller.lastAccessTime?.seconds ?? 0) * 1000);
      if (!lastPolls.some((at) => Date.now() - at < POLLER_SILENCE_MS)) {
        refuse('unavailable', `No worker polls the task queue "${taskQueue}". Run: countersign worker`);
      }
    },
  };
  const checks = await Promise.all(
    Object.entries(probes).map(async ([name, probe]) => {
      try {
        await temporal.withDeadline(Date.now() + DEADLINE_MS, probe);
        return { name, ok: true, cause: null };
      } catch (error) {
        return { name, ok: false, cause: messageOf(explainFailure(error) ?? error) };
      }
    }),
  );
  return { ok: checks.every((check) => check.ok), checks };
}
