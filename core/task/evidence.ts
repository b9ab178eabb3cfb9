// How a round refers to its evidence. Workflows pass only ids, so that no history holds the evidence itself.
import type { CheckEvidence, Patch } from '../contract/evidence.ts';

/** The query by which a runner hands a piece to a worker. Temporal records no query. */
export const EVIDENCE_QUERY = 'keepEvidence';

/** Whose evidence a round keeps. `attempt` is null for a dry run that a verdict may reuse. */
export interface EvidenceOwner {
  task_id: string;
  attempt: number | null;
}

/** What one activity stores under one id. */
export interface StoredEvidence {
  patch?: Patch;
  /** By the criterion's position. */
  checks?: Record<number, CheckEvidence>;
  /** Why none of the activity's checks could run, such as the output of a setup. */
  obstacle?: CheckEvidence;
  /** Hidden files were in the checkout. */
  hidden?: boolean;
  /** The evidence of `proof` is about the tester's tests. */
  has_acceptance_tests?: boolean;
}

export interface EvidencePiece extends EvidenceOwner {
  id: string;
  piece: number;
  /** A part of the packed evidence. */
  packed: string;
}

/** An id stays here even if its evidence could not be stored, so that a reader can be told. */
export interface EvidenceIds {
  patch: string | null;
  /** One for each criterion. */
  checks: (string | null)[];
}

/** For whoever wrote the code, who must not learn what hidden tests expect. */
export function withNamesOnly({ tests, not_kept }: CheckEvidence): CheckEvidence {
  return { tests: tests?.map(({ name }) => ({ name, message: '', output: '' })), not_kept };
}

export function listIds(ids: EvidenceIds | null | undefined): string[] {
  return [...new Set([ids?.patch, ...(ids?.checks ?? [])].flatMap((id) => id ?? []))];
}
