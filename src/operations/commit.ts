import type { Entry, Receipt } from '../core/step.ts';
import { recordEntry } from '../store/ledger.ts';
import type { Services } from './services.ts';
import { startQueued } from './workflows.ts';

/** Records a decision, and starts the correction task that came with it. */
export async function commitEntry(services: Services, entry: Entry): Promise<Receipt> {
  const receipt = await recordEntry(services.db, entry);
  const correction = 'task' in entry.decision && entry.decision.correction;
  if (receipt.status === 'recorded' && correction) await startQueued(services, correction);
  return receipt;
}
