// Periodic jobs that notice from Postgres alone that Temporal, a worker or a workflow has stopped doing its part.
import type { Escalation } from '../../core/task/escalations.ts';
import { wasDisturbed } from '../../runtime/pauses.ts';
import type { Services } from '../../runtime/services.ts';
import { setEscalation } from '../../store/escalations.ts';
import { type HealthName, readHealth } from '../../store/health.ts';
import { overdueReviews } from '../../store/tasks.ts';
import { reloadWorkflow } from '../commands/workflows.ts';

const OVERDUE_AFTER_SECONDS = 10;

/** Each failure here also explains the later ones, so only the first failing check raises an alert. */
const REASONS: [HealthName, Escalation['reason']][] = [
  ['workers', 'no_workers'],
  ['canaries', 'canary_failed'],
  ['surveillance', 'surveillance_late'],
];

/** Opening an escalation sends the alert, and closing it sends the recovery. */
export function createWatchdog(): (services: Services) => Promise<void> {
  let suspected: HealthName | undefined;
  return async ({ db }) => {
    // The workers may have been paused with the server, and need a moment to report.
    if (wasDisturbed()) return;
    const causes = new Map((await readHealth(db)).map(({ name, cause }) => [name, cause]));
    const [failing] = REASONS.find(([name]) => causes.get(name)) ?? [];
    for (const [name, reason] of REASONS) {
      const cause = causes.get(name) ?? null;
      // Alert only after two failures in a row, so that restarting a worker raises no alert.
      if (cause === null || (name === failing && failing === suspected))
        await setEscalation(db, 'surveillance', reason, cause);
    }
    suspected = failing;
  };
}

/**
 * If Temporal dies, a committed submission can be lost from the workflow's history, and stays lost unless the request
 * is retried. So signal each workflow with overdue checks to reread the ledger, but only once: they may just be slow.
 */
export function createReviewReminder(): (services: Services, stopping: AbortSignal) => Promise<void> {
  let signalled = new Set<string>();
  return async (services, stopping) => {
    const stillOverdue = new Set<string>();
    for (const { id, revision } of await overdueReviews(services.db, OVERDUE_AFTER_SECONDS)) {
      if (stopping.aborted) return;
      const step = `${id} ${revision}`;
      if (signalled.has(step) || (await reloadWorkflow(services, id))) stillOverdue.add(step);
    }
    signalled = stillOverdue;
  };
}
