// The engine's questions about a criterion. They are answered from its traits, never from its type's name.

import type { Criterion } from '../contract/criteria.ts';
import type { CheckEvidence } from '../contract/evidence.ts';
import type { Check, Expectation } from '../contract/responses.ts';
import { LIMITS } from '../limits.ts';
import { shortenToBytes } from '../shortening.ts';
import { excerpt } from '../text.ts';
import { durationMs } from '../time.ts';
import type { StoredCriterion, Traits } from './traits.ts';

/** The result of checking one criterion. */
export type Finding = Pick<
  Check,
  | 'status'
  | 'observed'
  | 'question'
  | 'duration_ms'
  | 'judge'
  | 'changes'
  | 'shown_test'
  | 'lasting'
  | 'permanent'
  | 'retry_after_ms'
> & {
  /** What the check saw. It is stored apart from the check, and must stay out of workflow histories. */
  evidence?: CheckEvidence | undefined;
  /** Takes the place of `evidence` once that is stored. */
  evidence_id?: string | undefined;
};

const DEFAULT_TIMEOUT = '30s';
/** A command may have to wait for a free slot, or for another command that writes the same report. */
const COMMAND_QUEUEING_MS = durationMs('1h');

/** The criterion as its author wrote it. */
export function withoutTraits({ traits, ...criterion }: Criterion): Criterion {
  return criterion;
}

const has =
  (trait: keyof Traits) =>
  (criterion: StoredCriterion): boolean =>
    Boolean(criterion.traits[trait]);

export const needsBaseline = has('baseline');
export const needsWorkspace = has('needs_workspace');
export const runsCommand = has('runs_command');
export const isGuard = has('is_guard');
export const waitsForPerson = has('waits_for_person');

export function checksOutsideWorld(criterion: StoredCriterion): boolean {
  const { reads_only_result, waits_for_person } = criterion.traits;
  return !reads_only_result && !waits_for_person;
}

export function usesStartTime(criterion: StoredCriterion): boolean {
  return /\{\{ *started_at *\}\}|COUNTERSIGN_STARTED_AT/.test(JSON.stringify(criterion));
}

/** Equal for two criteria that measure the same thing at the baseline. Null if it needs no baseline. */
export function baselineKey(criterion: StoredCriterion): string | null {
  const fields = criterion.traits.baseline;
  return fields ? JSON.stringify([criterion.type, ...fields.map((field) => criterion[field])], withSortedKeys) : null;
}

/** Equal for two criteria that were written the same. */
export function criterionKey(criterion: Criterion): string {
  return JSON.stringify(withoutTraits(criterion), withSortedKeys);
}

/** Equal for two criteria that pass and fail alike. */
export function conditionKey({ name, critical, timeout, within, holds_for, ...condition }: Criterion): string {
  return criterionKey(condition);
}

/** Postgres does not keep the order of a JSON object's keys. */
function withSortedKeys(_key: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

export function timeoutMs(criterion: StoredCriterion): number {
  return durationMs(criterion.timeout ?? criterion.traits.default_timeout ?? DEFAULT_TIMEOUT);
}

/** Long enough for every criterion to use up its own timeout. */
export function checksBudgetMs(criteria: readonly StoredCriterion[]): number {
  const slack = criteria.some(runsCommand) ? COMMAND_QUEUEING_MS : 15_000;
  return criteria.reduce((total, criterion) => total + timeoutMs(criterion), slack);
}

export function criterionName(criterion: Criterion, index: number): string {
  return criterion.name ?? `${criterion.type} #${index + 1}`;
}

export function expectationOf(criterion: StoredCriterion, index: number): Expectation {
  const { expected, detail_field } = criterion.traits;
  const detail = detail_field && criterion[detail_field];
  return {
    name: criterionName(criterion, index),
    critical: criterion.critical ?? false,
    expected,
    detail: detail === undefined ? null : excerpt(typeof detail === 'string' ? detail : JSON.stringify(detail), 2000),
    needs_baseline: needsBaseline(criterion),
  };
}

export function toCheck(criterion: StoredCriterion, index: number, found: Finding): Check {
  const { observed, question, evidence, evidence_id, ...finding } = found;
  return {
    name: criterionName(criterion, index),
    type: criterion.type,
    critical: criterion.critical ?? false,
    ...finding,
    ...(question && finding.status === 'skipped' && { question: excerpt(question, LIMITS.sentenceLength) }),
    expected: excerpt(criterion.traits.expected, LIMITS.sentenceLength),
    observed: shortenToBytes(observed, LIMITS.observedBytes),
  };
}
