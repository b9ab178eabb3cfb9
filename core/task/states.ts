import type { State } from '../contract/enums.ts';
/** The allowed transitions. The SQL schema has the same table, and a test keeps the two equal. */
export const NEXT_STATES: Record<State, readonly State[]> = {
  pending: ['in_progress', 'cancelled'],
  in_progress: ['done', 'pending', 'correcting', 'failed', 'cancelled'],
  done: ['pending_review', 'cancelled'],
  pending_review: ['verified', 'correcting', 'rejected', 'cancelled'],
  correcting: ['in_progress', 'verified', 'rejected', 'cancelled'],
  verified: [],
  rejected: [],
  failed: [],
  cancelled: [],
};

export function isFinal(state: State): boolean {
  return NEXT_STATES[state].length === 0;
}
