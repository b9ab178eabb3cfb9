/** Names go into Temporal's search attributes, which must not hold free text. */
export const ACTOR_NAME = /^[\p{L}\p{N}_][\p{L}\p{N}_ .@:/-]{0,127}$/u;
export const ACTOR_NAME_RULE = 'letters, digits, spaces and . _ - @ : /, starting with a letter or digit, at most 128';

/** The name under which Countersign makes requests of its own. No token can have it. */
export const SYSTEM = '(countersign)';

/** The agent of canaries, and of the task by which a sweep is verified. */
export const SWEEP_AGENT = 'surveillance';

/** Used as the model name when the judge is the built-in heuristic. */
export const HEURISTIC = 'heuristic';

/** The built-in embedder, which matches words, not meanings. */
export const LEXICAL = 'lexical';

/** What a redaction leaves in place of a text. */
export const REDACTED = '[redacted]';

/** Starts an idempotency key that a client made up. Nobody else knows such a key, so it is kept only for a day. */
export const GENERATED_KEY = 'countersign-auto-';

export function generateKey(): string {
  return GENERATED_KEY + crypto.randomUUID();
}

export const FIX_SUFFIX = /\.fix-\d+$/;

export function fixId(rootId: string, fixNumber: number): string {
  return `${rootId}.fix-${fixNumber}`;
}

export function workflowId(taskId: string): string {
  return `task:${taskId}`;
}

export const OCCURRENCE_ID = /\.run-\d+$/;

export function occurrenceId(routineId: string, occurrence: number): string {
  return `${routineId}.run-${occurrence}`;
}
