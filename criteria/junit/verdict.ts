import type { Finding } from '../../core/task/criteria.ts';
import type { CommandExit } from '../command/shell-faults.ts';
import { type Before, type CheckResult, isFinding } from '../define.ts';
import { NO_REPORT, openBaseline, type StoredBaseline, takeBaseline, warningOf } from './baseline.ts';
import { compare } from './comparison.ts';
import { findingOf } from './feedback.ts';
import type { Report } from './report.ts';

export interface Run {
  ending: CommandExit;
  /** Null if the run wrote no report. */
  report: Report | null;
}

/** Takes the baseline from a run of the tests, or compares the run with `before`. */
export async function judgeRun(
  criterion: { run: string; report: string; min_tests?: number | undefined },
  run: Run | Finding,
  before: Before<StoredBaseline>,
  folder: string,
  signal: AbortSignal,
): Promise<CheckResult<StoredBaseline>> {
  async function withoutReport(finding: Finding): Promise<CheckResult<StoredBaseline>> {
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

  const baseline =
    before === undefined
      ? await takeBaseline(report, ending.exitCode !== 0, criterion.run, folder, signal)
      : openBaseline(before, report, folder);
  const comparison = await compare(baseline, report, folder, signal);
  const finding = findingOf(comparison, { ending, minTests: criterion.min_tests ?? 1, folder, baseline });
  if (before !== undefined) return finding;
  // An unknown outcome does not refuse the claim, since it may be a failure that the work will fix.
  const status = finding.status === 'pass' ? 'pass' : 'fail';
  return { status, observed: finding.observed, snapshot: baseline, warning: warningOf(baseline) };
}
