// How evidence reaches the ledger: from a worker directly, and from a runner through workflows/evidence.ts.
import { setTimeout as sleep } from 'node:timers/promises';
import { Context } from '@temporalio/activity';
import type { InjectedSinks } from '@temporalio/worker';
import { EVIDENCE_QUERY, type EvidencePiece } from '../core/task/evidence.ts';
import { type Database, isConnectionFailure } from '../store/database.ts';
import { insertEvidence } from '../store/evidence.ts';

const RETRY_AFTER_MS = 500;
/** A sink holds up its workflow's task, which Temporal gives ten seconds. */
const SINK_RETRIES_MS = 3000;

/** Waits for a ledger that is restarting, as the verdict's own step would. */
export async function writeToLedger(db: Database, piece: EvidencePiece, deadline: number): Promise<void> {
  try {
    await insertEvidence(db, piece);
  } catch (error) {
    if (!isConnectionFailure(error) || Date.now() + RETRY_AFTER_MS > deadline) throw error;
    await sleep(RETRY_AFTER_MS, undefined, { ref: false });
    return writeToLedger(db, piece, deadline);
  }
}

/** Queries the workflow that the current activity belongs to. */
export async function sendToWorker(piece: EvidencePiece, deadline: number): Promise<void> {
  const { client, info } = Context.current();
  const { workflowId = '', runId } = info.workflowExecution ?? {};
  await client.withDeadline(deadline, () => client.workflow.getHandle(workflowId, runId).query(EVIDENCE_QUERY, piece));
}

export function evidenceSinks(db: Database): InjectedSinks<{ evidence: { store(piece: EvidencePiece): void } }> {
  const fn = (_: unknown, piece: EvidencePiece): Promise<void> =>
    writeToLedger(db, piece, Date.now() + SINK_RETRIES_MS);
  // The SDK counts a query as a replay. Only the query calls this sink, so a real replay stores nothing.
  return { evidence: { store: { fn, callDuringReplay: true } } };
}
