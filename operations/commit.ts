import type { Entry, Receipt } from '../core/step.ts';
import { needsWorkflow } from '../core/task.ts';
import { recordEntry } from '../store/ledger.ts';
import type { Services } from './services.ts';
import { startQueued } from './workflows.ts';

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
