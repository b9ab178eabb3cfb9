// Turns a run of the tests into a finding, with feedback for the agent.

import type { CheckEvidence, FailedTest } from '../../core/contract/evidence.ts';
import { LIMITS } from '../../core/limits.ts';
import type { Mask } from '../../core/secrets.ts';
import type { Finding } from '../../core/task/criteria.ts';
import { count, excerpt, listSome, printable } from '../../core/text.ts';
import type { CommandExit } from '../command/shell-faults.ts';
import { type CheckResult, isFinding } from '../define.ts';
import { type Baseline, NO_REPORT, takeBaseline, warningOf } from './baseline.ts';
import { type Comparison, compare, isExitCodeOfFailures, NOT_ALLOWED, notAllowedWarning } from './comparison.ts';
import { type Entry, hasFailed, hasRun, lacking, nameOf, scopeOf } from './entries.ts';
import { readFailures } from './failures.ts';
import type { Fields } from './fields.ts';
import type { Report } from './report.ts';
import type { Run } from './run.ts';
import { unknownMark } from './testcase.ts';

const FAILURES_KEPT = 500;
const FAILURES_SHOWN = 3;
/** The fewest characters in which a failure's name, message and location are still useful. */
const ROOM_PER_FAILURE = 250;
const NAMES_SHOWN = 10;
const NAME_LENGTH = 100;
const PLACE_LENGTH = 80;

const RESTORE = 'Restore the tests as they were at the claim, under the same names, and make them pass.';
const IF_RENAMED = 'If their names change on every run, ask an operator to give them fixed names and to rebaseline.';
const LET_RUN = 'Remove what skips, filters or ends these tests. If that was there at the claim, ask an operator.';
const FIX = 'Fix the cause of each failure; the command prints them in full.';
const FIX_HIDDEN = 'Fix the cause of each failure. Only names are given, since the task has hidden files.';
const MUST_PASS = 'Each name in must_pass has to match a test that runs and passes.';

interface Fault {
  /** `room` is the number of characters that the text may take. */
  describe(room: number): string;
  advice: string | string[];
}

interface Rules extends Fields {
  mask: Mask;
  /** Give the names of tests, and nothing else from the report. */
  hidesOutput?: boolean | undefined;
}

interface RunDetails {
  rules: Rules;
  ending: CommandExit;
  report: Report;
  failures: FailedTest[];
  baseline: Baseline;
}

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
  const evidence = { output: ending.output };
  if (ending.exitCode === null) {
    // An interrupted run lists too few tests to be a baseline.
    if (before === undefined) return { status: 'error', observed: ending.account, evidence };
    return withoutReport({ status: 'fail', observed: ending.account, evidence });
  }
  if (!report) {
    return withoutReport({
      status: 'fail',
      observed: `this run wrote no ${criterion.report}; ${ending.account}`,
      evidence,
    });
  }

  const { exitCode } = ending;
  const baseline = before ?? {
    ...(await takeBaseline(report, exitCode !== 0, criterion.run, folder, signal)),
    exitCode,
  };
  const comparison = await compare(criterion, baseline, report, folder, signal);
  const failed = withoutRepeatedStandIns(comparison.failed);
  const failures = await readFailures(failed.slice(0, FAILURES_KEPT), { ...criterion, folder }, signal);
  const finding = {
    ...findingOf(comparison, { rules: criterion, ending, report, failures, baseline }),
    evidence: { ...evidence, ...evidenceOf(failures, failed.length) },
  };
  if (before !== undefined) return finding;
  // An unknown outcome does not refuse the claim, since it may be a failure that the work will fix.
  const status = finding.status === 'pass' ? 'pass' : 'fail';
  const warnings = [warningOf(baseline), criterion.allow_failing_before && notAllowedWarning(baseline, report.entries)];
  const warning = warnings.filter(Boolean).join('. ') || undefined;
  return { status, observed: finding.observed, evidence: finding.evidence, snapshot: baseline, warning };
}

function evidenceOf(tests: FailedTest[], total: number): CheckEvidence {
  if (total === 0) return {};
  const places = new Map(
    tests.flatMap(({ place }) => (place ? [[`${place.path}:${place.line}`, place] as const] : [])),
  );
  return { tests, places: [...places.values()], ...(total > tests.length && { not_kept: total - tests.length }) };
}

function findingOf(comparison: Comparison, details: RunDetails): Finding {
  const { rules, ending, baseline } = details;
  const { min_tests: minTests = 1 } = rules;
  const { allowed } = comparison;
  const passed = `${count(comparison.passed, 'test')} passed`;
  const faults = faultsOf(comparison, details);
  const isExitAllowed =
    ending.exitCode === 0 || (allowed.length > 0 && isExitCodeOfFailures(baseline, ending.exitCode));
  if (faults.length === 0 && !isExitAllowed) {
    faults.push({ describe: () => `but ${ending.account}`, advice: 'Run the command, and fix what makes it fail.' });
  }
  const inconclusive = faults.length === 0 && inconclusiveReason(comparison, details);
  if (inconclusive) return { status: 'error', observed: `${passed}; ${inconclusive}`, lasting: true };
  if (faults.length === 0 && comparison.passed < minTests) {
    faults.push({ describe: () => `the least is ${minTests}`, advice: 'Add tests, or enable those that are skipped.' });
  }
  if (faults.length === 0) {
    const asBefore =
      allowed.length > 0 ? [`${allowed.length} failed as at the claim (${listSome(allowed.map(nameOf))})`] : [];
    return { status: 'pass', observed: [passed, ...asBefore, ...caveatsOf(baseline)].join('; ') };
  }

  // Each fault gets a share of the room, so that a long one cuts off neither the others nor the advice.
  const advice = [...new Set(faults.flatMap((fault) => fault.advice))].join(' ');
  const room = Math.floor((LIMITS.observedLength - passed.length - advice.length - 2) / faults.length) - 2;
  const texts = faults.map((fault) => excerpt(fault.describe(room), room));
  return { status: 'fail', observed: `${[passed, ...texts].join('; ')}. ${advice}` };
}

function faultsOf(comparison: Comparison, details: RunDetails): Fault[] {
  const { rules } = details;
  const { failed, gone, mayBeRenamed, newlySkipped, newlyUnmarked, reducedFiles, notRun, required } = comparison;
  const failures = withoutRepeatedStandIns(failed);
  const skipped = lacking(
    required.tests.filter((test) => !hasRun(test)),
    newlySkipped,
  );
  const listed = (names: string[], what: string, advice: Fault['advice'] = RESTORE): Fault | false =>
    names.length > 0 && { describe: () => `${names.length} ${what} (${listSome(names)})`, advice };
  const faults = [
    failed.length > 0 && {
      describe: (room: number) =>
        rules.hidesOutput ? nameFailures(failures, room) : describeFailures(failures, details.failures, room),
      advice: [rules.hidesOutput ? FIX_HIDDEN : FIX, ...whyNotAllowed(comparison, details)],
    },
    listed(required.unmatched, 'of must_pass matched no test', MUST_PASS),
    listed(skipped.map(nameOf), 'of must_pass skipped', MUST_PASS),
    listed(withoutRepeatedStandIns(gone).map(nameOf), 'gone', mayBeRenamed ? [RESTORE, IF_RENAMED] : RESTORE),
    listed(newlySkipped.map(nameOf), 'newly skipped'),
    listed(reducedFiles, `test file${reducedFiles.length === 1 ? '' : 's'} deleted or with fewer tests enabled`),
    listed(notRun, 'not run in full', LET_RUN),
    newlyUnmarked > 0 && {
      describe: () => `${newlyUnmarked} more skipped or todo than at the claim, by the report's totals`,
      advice: 'Leave no test skipped or todo that was not so at the claim.',
    },
  ];
  return faults.filter((fault) => fault !== false);
}

/** Explains a failure that counts although it was there at the baseline. */
function whyNotAllowed({ failed, required }: Comparison, { rules, baseline }: RunDetails): string[] {
  if (!rules.allow_failing_before) return [];
  const failedBefore = new Set(baseline.entries.filter(hasFailed).map(nameOf));
  const isRequired = new Set(required.tests);
  const old = failed.filter((entry) => failedBefore.has(nameOf(entry)));
  return old.map((entry) => (isRequired.has(entry) ? MUST_PASS : `${NOT_ALLOWED}.`));
}

/** jest-junit has two entries for a file that does not load. */
function withoutRepeatedStandIns<Listed extends Entry>(entries: Listed[]): Listed[] {
  return entries.filter((entry, index) => {
    const previous = entries[index - 1];
    return !(previous && nameOf(previous) === nameOf(entry) && scopeOf(entry));
  });
}

function nameFailures(failed: Entry[], room: number): string {
  const describe = (shown: number): string => `${failed.length} failed (${listSome(failed.map(nameOf), shown)})`;
  let shown = NAMES_SHOWN;
  while (shown > 1 && describe(shown).length > room) shown--;
  return describe(shown);
}

function describeFailures(failed: Entry[], tests: FailedTest[], room: number): string {
  const shown = Math.min(failed.length, FAILURES_SHOWN, Math.max(Math.floor(room / ROOM_PER_FAILURE), 1));
  const more = failed.length > shown ? ` and ${failed.length - shown} more` : '';
  const frame = (text: string): string => `${failed.length} failed (${text}${more})`;
  const share = Math.floor((room - frame('').length) / shown) - 2;
  const texts = tests
    .map(({ name, message, place }) => ({
      name: excerpt(name, NAME_LENGTH),
      message: printable(message),
      place: place && [place.path, place.line].filter(Boolean).join(':'),
    }))
    // A Go test fails with no message of its own when one of its subtests does.
    .sort((a, b) => Number(a.message === '') - Number(b.message === ''))
    .slice(0, shown)
    .map(({ name, message, place }) => {
      const cut = excerpt(message, Math.max(share - name.length - Math.min(place?.length ?? 0, PLACE_LENGTH) - 6, 20));
      const at = place && !cut.includes(place) && !name.includes(place) ? ` at ${place.slice(-PLACE_LENGTH)}` : '';
      return `${name}${at}${cut && `: ${cut}`}`;
    });
  return frame(texts.join('; '));
}

/** Why a run with no failures still cannot pass. The agent cannot fix these causes. */
function inconclusiveReason(comparison: Comparison, { rules, ending, report }: RunDetails): string | undefined {
  const { unknown, required } = comparison;
  if (unknown[0]) {
    const mark = rules.hidesOutput ? '' : `, ${excerpt(unknownMark(unknown[0].element) ?? '', NAME_LENGTH)}`;
    const tests = `${unknown.length} with an outcome that is not known${mark} (${listSome(unknown.map(nameOf))})`;
    return `${tests}. Amend the task to use a reporter that writes <failure> and <skipped>, or a command criterion.`;
  }
  const unsure = required.tests.filter(({ mayBeSkipped }) => mayBeSkipped).map(nameOf);
  if (unsure.length > 0) {
    const cause = `the report counts tests as not run without saying which, and must_pass needs ${listSome(unsure)}`;
    return `${cause}. Amend the task to use a reporter that writes <skipped>.`;
  }
  if (ending.exitCode !== 0 && report.mayOmitTests) {
    const cause = 'the run failed, and its report leaves out files that do not load';
    return `${cause}, so allow_failing_before cannot tell why. Let the JEST_JUNIT_* variables reach jest.`;
  }
  return undefined;
}

function caveatsOf({ entries, files, isIncomplete }: Baseline): string[] {
  if (entries.length === 0 && files.length === 0) return ['there was no test at the baseline'];
  if (!isIncomplete && files.length === 0) return [];
  const guard = files.length > 0 ? `were only counted, in ${count(files.length, 'test file')}` : 'are not guarded';
  return [`tests that the baseline's run did not report ${guard}`];
}
