import type { Feedback, Recollection } from '../../core/contract/responses.ts';
import { excerpt } from '../../core/text.ts';
import type { Services } from '../../runtime/services.ts';
import { describeMatches, findNearest, type Match, type UncomparedEscalation } from '../../store/search.ts';

const SHOWN = 3;
/** One piece of work can have many failed attempts, so far more are read than shown. */
const CANDIDATES = 30;
/** The cosine of two subjects. With the lexical embedder, two in five of their words are the same. */
const MIN_RELATEDNESS = 0.4;
/** A shorter observation, such as "0" or "not found", is the same for all checks of a type. */
const TELLING_LENGTH = 60;
const DEFAULT_CHECK_NAME = /^\S+ #\d+$/;

/**
 * The earlier failures that are related to an escalation's, one for each chain of corrections. The nearest vectors are
 * only candidates: any two failures share the wording of their checks, and something is always nearest.
 */
export async function findSimilarFailures(
  { db, embedder }: Services,
  escalation: UncomparedEscalation,
  signal: AbortSignal,
): Promise<Match[]> {
  if (!isAboutFailure(escalation)) return [];
  const [vector] = await embedder.embed([escalation.text], signal);
  if (!Array.isArray(vector)) return [];
  const options = { limit: CANDIDATES, onlyFailures: true, before: escalation };
  const nearest = await describeMatches(db, await findNearest(db, { model: embedder.model, vector }, options));
  const candidates = oncePerChain(nearest);
  if (candidates.length === 0) return [];

  const [own, ...others] = await embedder.embed([escalation, ...candidates].map(subjectOf), signal);
  const isRelated = (other: unknown): boolean =>
    Array.isArray(own) && Array.isArray(other) && cosine(own, other) >= MIN_RELATEDNESS;
  return candidates
    .filter((_, index) => isRelated(others[index]))
    .slice(0, SHOWN)
    .map(({ task_id, attempt, similarity }) => ({ task_id, attempt, similarity }));
}

/** Keeps the first failure of each chain of corrections. */
export function oncePerChain(failures: Recollection[]): Recollection[] {
  return failures.filter(
    ({ ended }, index) => failures.findIndex((other) => other.ended.task_id === ended.task_id) === index,
  );
}

function isAboutFailure({ reason, feedback }: UncomparedEscalation): boolean {
  if (reason === 'failed' || reason === 'regressed') return true;
  const afterChecks = ['attempts_exhausted', 'fixes_exhausted', 'stuck_correcting', 'redo_manual'];
  return afterChecks.includes(reason) && feedback.length > 0;
}

/** What a failure is about, without the words that Countersign adds to every failure. */
function subjectOf({ title, feedback }: { title: string; feedback: Feedback[] }): string {
  const telling = feedback.flatMap(({ name, observed }) => [
    DEFAULT_CHECK_NAME.test(name) ? '' : name,
    observed.length >= TELLING_LENGTH ? excerpt(observed, 200) : '',
  ]);
  return excerpt([excerpt(title, 300), ...telling].filter(Boolean).join('\n'), 800);
}

function cosine(a: number[], b: number[]): number {
  const product = a.reduce((sum, value, index) => sum + value * (b[index] ?? 0), 0);
  return product / (Math.hypot(...a) * Math.hypot(...b));
}
