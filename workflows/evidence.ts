// A runner has no database, so it sends its evidence as the argument of a query, which no history records. A sink then
// takes it out of the workflow, and the worker stores it before the query is answered.
import { defineQuery, proxySinks, type Sinks, setHandler } from '@temporalio/workflow';
import { EVIDENCE_QUERY, type EvidencePiece } from '../core/task/evidence.ts';

const { evidence } = proxySinks<Sinks & { evidence: { store(piece: EvidencePiece): void } }>();
const keepEvidence = defineQuery<void, [EvidencePiece]>(EVIDENCE_QUERY);

export function acceptEvidence(): void {
  setHandler(keepEvidence, (piece) => evidence.store(piece), {
    description: "For runners only: a piece of a round's evidence.",
  });
}
