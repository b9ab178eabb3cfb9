import type { Verdict } from '../contract/enums.ts';
import type { Check, Feedback, Verification } from '../contract/responses.ts';
import { oneLine, withoutVolatile } from '../shortening.ts';

const CHECKS_IN_SUMMARY = 3;
const SUMMARY_LENGTH = 200;

/** The folder and git state that a verdict applies to. */
export type CheckedLocation = Pick<Verification, 'git' | 'folder' | 'folder_chosen_by_agent'>;

/** The results of one round of checks, and where they ran. */
export type RoundResult = CheckedLocation & { checks: Check[] };

/** The location alone. A check that reads no folder has none. */
export function checkedLocationOf({
  git = null,
  folder = null,
  folder_chosen_by_agent = false,
}: Partial<CheckedLocation>): CheckedLocation {
  return { git, folder, folder_chosen_by_agent };
}

/** Null if there is no verdict yet: a check had an error, or none failed and a check asks or has not run. */
export function verdictOf(checks: readonly Check[]): Verdict | null {
  const failed = checks.filter((check) => check.status === 'fail');
  if (failed.some((check) => check.critical)) return 'FAIL';
  if (checks.length === 0 || hasError(checks)) return null;
  if (failed.length > 0) return failed.length === checks.length ? 'FAIL' : 'PARTIAL';
  return checks.every((check) => check.status === 'pass') ? 'PASS' : null;
}

/** Old work has failed a check, and waits for an operator's decision. */
export function failedAsOldWork({ verification }: { verification: Verification | null }): boolean {
  if (!verification?.old_work || verification.verdict !== null) return false;
  const verdict = verdictOf(verification.checks);
  return verdict === 'FAIL' || verdict === 'PARTIAL';
}

/** An operator verified the task although its checks had not passed. */
export function isOverridden({ verdict, decided_by, imported, checks }: Verification): boolean {
  return verdict === 'PASS' && decided_by !== null && !imported && checks.some(({ status }) => status !== 'pass');
}

export function hasError(checks: readonly Check[]): boolean {
  return checks.some((check) => check.status === 'error');
}

/** Whether a check has an error that no retry will fix. */
export function needsOperator(checks: readonly Check[]): boolean {
  return checks.some(({ lasting }) => lasting);
}

export function feedbackFrom(checks: readonly Check[]): Feedback[] {
  return checks
    .filter((check) => check.status === 'fail')
    .map(({ name, expected, observed, question, answered_by }) => ({
      name,
      expected,
      observed: answered_by ? `${answered_by} answered no: ${question}\n${observed}` : observed,
    }));
}

/** One short line, for events, escalations and lists. feedback.ts prints checks in full. */
export function describeChecks(checks: readonly Feedback[]): string {
  const shown = checks.slice(0, CHECKS_IN_SUMMARY).map(({ name, expected, observed }) => {
    // What was observed in several lines explains itself.
    const wanted = observed.includes('\n') ? '' : `expected ${oneLine(expected, SUMMARY_LENGTH / 2)}, observed `;
    return `${name}: ${wanted}${oneLine(observed, SUMMARY_LENGTH)}`;
  });
  return [...shown, ...(checks.length > shown.length ? [`and ${checks.length - shown.length} more`] : [])].join('; ');
}

export const UNSANDBOXED = 'commands ran outside the sandbox';

export function ranUnsandboxed(checks: readonly Check[]): boolean {
  return checks.some(({ unsandboxed }) => unsandboxed);
}

/** The reasons to trust a PASS less, in parentheses. Empty if there are none. */
export function caveats(verification: Verification | null): string {
  const remarks = [
    verification?.heuristic && 'heuristic',
    verification?.passed_before_work && 'the outside checks passed before any work was done',
    verification?.checked_by_author && 'checked by its own author',
    verification?.folder_chosen_by_agent && `in ${verification.folder}, a folder that the agent chose`,
    ranUnsandboxed(verification?.checks ?? []) && UNSANDBOXED,
  ].filter(Boolean);
  return remarks.length > 0 ? ` (${remarks.join('; ')})` : '';
}

/** Undefined if nobody amended the terms. */
export function describeAmendment(amendedBy: readonly string[] = []): string | undefined {
  if (amendedBy.length === 0) return undefined;
  return `terms were amended after the work began, by ${amendedBy.join(', ')}`;
}

/** A key for comparing failures. It leaves out what differs between runs of the same test, such as durations. */
export function failureKey(failed: readonly Feedback[]): string {
  return withoutVolatile(failed.flatMap(({ name, expected, observed }) => [name, expected, observed]).join('\n'));
}
