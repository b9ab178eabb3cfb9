import type { Entry, Receipt } from '../core/task/step.ts';
import { needsWorkflow } from '../core/task/task.ts';
import type { Services } from '../runtime/services.ts';
import { recordEntry } from '../store/steps.ts';
import { startQueued } from './commands/workflows.ts';

/** Records a decision, and starts the workflows that it calls for. */
export async function commitEntry(services: Services, entry: Entry): Promise<Receipt> {
  const receipt = await recordEntry(services.db, entry);
  if (receipt.status !== 'recorded' || 'refusal' in entry.decision) return receipt;
  const { task, correction, verification } = entry.decision;
  if (verification) services.reporter.report(task, verification);
  if (correction) await startQueued(services, correction);
  if (needsWorkflow(task) && !needsWorkflow(entry.before)) await startQueued(services, task);
  return receipt;
}
