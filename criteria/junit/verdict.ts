import type { Finding } from '../../core/task/criteria.ts';
import { type CheckResult, isFinding } from '../define.ts';
import { notAllowedWarning } from './allowed-failures.ts';
import { type Baseline, NO_REPORT, takeBaseline, warningOf } from './baseline.ts';
import { compare } from './comparison.ts';
import { findingOf, type Rules } from './feedback.ts';
import type { Run } from './run.ts';

/** Takes the baseline from a run of the tests, or compares the run with `before`. */
export async function judgeRun(
  criterion: Rules,
  run: Run | Finding,
  before: Baseline | undefined,
  folder: string,
  signal: AbortSignal,
): Promise<CheckResult<Baseline>> {
  async function withoutReport(finding: Finding): Promise<CheckResult<Baseline>> {
    if (finding.status === 'error') return finding;
    const observed = `${finding.observed}. Run the command, and fix what keeps it from writing a whole report.`;
    if (before !== undefined) return { ...finding, observed };
    const snapshot = await takeBaseline(NO_REPORT, true, criterion.run, folder, signal);
    const warning = `${finding.observed}. If the tests ran, correct \`report\` or \`run\`. Otherwise: ${warningOf(snapshot)}`;
    return { ...finding, observed, snapshot, warning };
  }

  if (isFinding(run)) return withoutReport(run);
  const { ending, report } = run;
  if (ending.exitCode === null) {
    // An interrupted run lists too few tests to be a baseline.
    if (before === undefined) return { status: 'error', observed: ending.account };
    return withoutReport({ status: 'fail', observed: ending.account });
  }
  if (!report) {
    return withoutReport({ status: 'fail', observed: `this run wrote no ${criterion.report}; ${ending.account}` });
  }

  const { exitCode } = ending;
  const baseline = before ?? {
    ...(await takeBaseline(report, exitCode !== 0, criterion.run, folder, signal)),
    exitCode,
  };
  const comparison = await compare(criterion, baseline, report, folder, signal);
  const finding = findingOf(comparison, { rules: criterion, ending, report, folder, baseline });
  if (before !== undefined) return finding;
  // An unknown outcome does not refuse the claim, since it may be a failure that the work will fix.
  const status = finding.status === 'pass' ? 'pass' : 'fail';
  const warnings = [warningOf(baseline), criterion.allow_failing_before && notAllowedWarning(baseline, report.entries)];
  const warning = warnings.filter(Boolean).join('. ') || undefined;
  return { status, observed: finding.observed, snapshot: baseline, warning };
}
