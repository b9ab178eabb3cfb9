import type { Finding } from '../../core/criteria.ts';
import type { SourceQuery, Sources } from '../../core/sources.ts';

/**
 * All that a checker may look at. It returns `error` for what will be just as broken in a second, and throws for what
 * is worth trying again at once.
 */
export interface CheckContext {
  /** Null in a dry run that was given none. */
  result: string | null;
  sources: Sources;
  placeholders: SourceQuery['values'];
  workspaceRoot: string;
  workspace: string | null;
  /** Aborts at the criterion's timeout. */
  signal: AbortSignal;
  /** Aborts when the whole round is dropped. */
  cancelled: AbortSignal;
}

export const NO_RESULT: Finding = { status: 'skipped', observed: 'no result was given' };
