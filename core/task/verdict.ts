import type { Verdict } from '../contract/enums.ts';
import type { Check, Feedback, Verification } from '../contract/responses.ts';

/** What a verdict is about. */
export type Scope = Pick<Verification, 'git' | 'folder' | 'folder_chosen_by_agent'>;

/** What one round of checks found, and where. */
export type RoundResult = Scope & { checks: Check[] };

/** Fills in what an earlier version did not record. */
export function scopeOf({ git = null, folder = null, folder_chosen_by_agent = false }: Partial<Scope>): Scope {
  return { git, folder, folder_chosen_by_agent };
}

/** Null when the checks allow no verdict: one broke, or nothing failed and one has yet to be judged. */
export function verdictOf(checks: readonly Check[]): Verdict | null {
  const failed = checks.filter((check) => check.status === 'fail');
  if (failed.some((check) => check.critical)) return 'FAIL';
  if (checks.length === 0 || hasError(checks)) return null;
  if (failed.length > 0) return failed.length === checks.length ? 'FAIL' : 'PARTIAL';
  return checks.every((check) => check.status === 'pass') ? 'PASS' : null;
}

export function hasError(checks: readonly Check[]): boolean {
  return checks.some((check) => check.status === 'error');
}

export function feedbackFrom(checks: readonly Check[]): Feedback[] {
  return checks
    .filter((check) => check.status === 'fail')
    .map(({ name, expected, observed }) => ({ name, expected, observed }));
}

export function describeChecks(checks: readonly Feedback[]): string {
  return checks.map(({ name, expected, observed }) => `${name}: expected ${expected}, observed ${observed}`).join('; ');
}

/** What makes a PASS worth less than it looks. */
export function caveats(verification: Verification | null): string {
  const remarks = [
    verification?.heuristic && 'heuristic',
    verification?.passed_before_work && 'the outside checks passed before any work was done',
    verification?.folder_chosen_by_agent && `in ${verification.folder}, a folder that the agent chose`,
  ].filter(Boolean);
  return remarks.length > 0 ? ` (${remarks.join('; ')})` : '';
}

/** Equal for the same failures, without the durations and times of day that make two runs of a test look different. */
export function failureOf(failed: readonly Feedback[]): string {
  return describeChecks(failed).replace(/[\d.]+ ?m?s\b|\d\d:\d\d:\d\d/g, '');
}
