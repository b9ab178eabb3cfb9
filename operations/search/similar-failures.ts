import type { Feedback, SearchMatch } from '../../core/contract/responses.ts';
import { excerpt } from '../../core/text.ts';
import type { Services } from '../../runtime/services.ts';
import { describeMatches, findNearest, type Neighbour, type UncomparedEscalation } from '../../store/search.ts';

const SHOWN = 3;
/** One piece of work can have many failed attempts, so far more are read than shown. */
const CANDIDATES = 30;
/** A shorter observation, such as "0" or "not found", is the same for all checks of a type. */
const MIN_SPECIFIC_LENGTH = 60;
const DEFAULT_CHECK_NAME = /^\S+ #\d+$/;

type Failure = { title: string; feedback: Feedback[] };

/** Two failures are related if either of these texts reaches its cosine. Both leave out Countersign's own wording. */
const ASPECTS = [
  // With the lexical embedder, two in five of the words are the same.
  { textOf: subjectOf, minimum: 0.4 },
  // Any two outputs of one tool are much alike.
  { textOf: symptomOf, minimum: 0.8 },
];

/**
 * The earlier failures that are related to an escalation's, one for each chain of corrections. The nearest vectors are
 * only candidates: any two failures share the wording of their checks, and something is always nearest.
 */
export async function findSimilarFailures(
  { db, embedder }: Services,
  escalation: UncomparedEscalation,
  signal: AbortSignal,
): Promise<Neighbour[]> {
  if (!isAboutFailure(escalation)) return [];
  const [vector] = await embedder.embed([escalation.text], signal);
  if (!Array.isArray(vector)) return [];
  const options = { limit: CANDIDATES, onlyFailures: true, before: escalation };
  const nearest = await describeMatches(db, await findNearest(db, { model: embedder.model, vector }, options));
  const candidates = oncePerChain(nearest);

  const related = new Set<SearchMatch>();
  for (const { textOf, minimum } of ASPECTS) {
    const compared = candidates.filter(textOf);
    if (compared.length === 0 || !textOf(escalation)) continue;
    const [own, ...others] = await embedder.embed([escalation, ...compared].map(textOf), signal);
    for (const [index, candidate] of compared.entries()) {
      const other = others[index];
      if (Array.isArray(own) && Array.isArray(other) && cosine(own, other) >= minimum) related.add(candidate);
    }
  }
  return candidates
    .filter((candidate) => related.has(candidate))
    .slice(0, SHOWN)
    .map(({ task_id, attempt, similarity }) => ({ task_id, attempt, similarity }));
}

/** Keeps the first failure of each chain of corrections. */
export function oncePerChain(failures: SearchMatch[]): SearchMatch[] {
  return failures.filter(
    ({ ended }, index) => failures.findIndex((other) => other.ended.task_id === ended.task_id) === index,
  );
}

function isAboutFailure({ reason, feedback }: UncomparedEscalation): boolean {
  if (reason === 'failed' || reason === 'regressed') return true;
  const afterChecks = ['attempts_exhausted', 'fixes_exhausted', 'stuck_correcting', 'redo_manual'];
  return afterChecks.includes(reason) && feedback.length > 0;
}

/** The title, and the names that the author gave the failed checks. */
function subjectOf({ title, feedback }: Failure): string {
  const names = feedback.map(({ name }) => name).filter((name) => !DEFAULT_CHECK_NAME.test(name));
  return excerpt([excerpt(title, 300), ...names].join('\n'), 500);
}

/** What the failed checks observed, such as a command's error. */
function symptomOf({ feedback }: Failure): string {
  const specific = feedback.map(({ observed }) => observed).filter(({ length }) => length >= MIN_SPECIFIC_LENGTH);
  return excerpt(specific.join('\n'), 500);
}

function cosine(a: number[], b: number[]): number {
  const product = a.reduce((sum, value, index) => sum + value * (b[index] ?? 0), 0);
  return product / (Math.hypot(...a) * Math.hypot(...b));
}
