// The two ends of the way from a runner to the ledger. workflows/evidence.ts is the middle.
import { Context } from '@temporalio/activity';
import type { InjectedSinks } from '@temporalio/worker';
import { EVIDENCE_QUERY, type EvidencePiece } from '../core/task/evidence.ts';
import type { Database } from '../store/database.ts';
import { insertEvidence } from '../store/evidence.ts';

/** Queries the workflow that the current activity belongs to. */
export async function sendToWorker(piece: EvidencePiece, deadline: number): Promise<void> {
  const { client, info } = Context.current();
  const { workflowId = '', runId } = info.workflowExecution ?? {};
  await client.withDeadline(deadline, () => client.workflow.getHandle(workflowId, runId).query(EVIDENCE_QUERY, piece));
}

export function evidenceSinks(db: Database): InjectedSinks<{ evidence: { store(piece: EvidencePiece): void } }> {
  // The SDK counts a query as a replay. Only the query calls this sink, so a real replay stores nothing.
  return { evidence: { store: { fn: (_, piece) => insertEvidence(db, piece), callDuringReplay: true } } };
}
