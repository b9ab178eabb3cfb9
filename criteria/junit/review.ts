// `test_files`: judges a commit's tests by what they do, so that they may be added to, moved and renamed.
import type { Finding } from '../../core/task/criteria.ts';
import { listSome } from '../../core/text.ts';
import { type CheckContext, isFinding } from '../define.ts';
import { runTesterTests } from './acceptance.ts';
import type { Baseline } from './baseline.ts';
import { entrySearch, mayBeIn } from './declarations.ts';
import { type Entry, hasFailed, hasPassed, lacking, nameOf, type ReportedEntry, standInsOf } from './entries.ts';
import type { Fields } from './fields.ts';
import { rerunFailures, steadyAtBase } from './flakiness.ts';
import { compareWithOldTests } from './old-tests.ts';
import { offerProof, testerProofs, tryTouchedTests } from './proof.ts';
import { type Doubt, namesInQuestion } from './questions.ts';
import type { Run } from './run.ts';
import { entriesOf, isAmong, openSuite, type Suite } from './suite.ts';
import type { Review } from './verdict.ts';

interface ReviewedRun {
  run: Run | Finding;
  review?: Review;
  baseline?: Baseline;
}

export async function runForReview(
  criterion: Fields,
  context: CheckContext,
  baseline: Baseline,
  runAll: () => Promise<Run | Finding>,
): Promise<ReviewedRun | Finding> {
  const suite = await openSuite(criterion, context, baseline);
  if (isFinding(suite)) return suite;
  // The runs that `proof` needs have a checkout of their own, and so cost no waiting.
  const startsEarly = context.sandbox?.isolates && context.checkout?.criteria.some(({ type }) => type === 'proof');
  const trial = startsEarly && testerProofs(context).length === 0 ? tryTouchedTests(suite) : undefined;
  const first = runAll();
  await Promise.allSettled([trial, startsEarly && runTesterTests(suite), first]);

  const { run, flaky } = await rerunFailures(suite, await first);
  const entries = entriesOf(run);
  const isHidden = await hiddenSearch(suite, [...baseline.entries, ...entries]);
  const [isFlaky, failedBefore] = [isAmong(flaky), isAmong(baseline.entries.filter(hasFailed))];
  offerProof(context, { suite, passed: entries.filter((entry) => hasPassed(entry) && !isFlaky(entry)), trial });
  const sharesName = isAmong(lacking(entries.filter(hasFailed), baseline.entries.filter(hasFailed)));
  const isOld = (entry: Entry): boolean =>
    failedBefore(entry) && !sharesName(entry) && !isHidden(entry) && !isFlaky(entry);

  const review: Review = {
    excuse(comparison) {
      const isRequired = isAmong(comparison.required.tests);
      const failures = [...comparison.failed, ...comparison.allowed];
      const hasEnough = comparison.passed >= (criterion.min_tests ?? 1);
      const isExcused = (entry: Entry): boolean => hasEnough && !isRequired(entry) && (isOld(entry) || isFlaky(entry));
      return {
        ...comparison,
        failed: failures.filter((entry) => !isExcused(entry)),
        allowed: failures.filter(isExcused),
        gone: comparison.gone.filter(isHidden),
        newlySkipped: comparison.newlySkipped.filter(isHidden),
        notRun: context.commit?.hidesOutput ? comparison.notRun : [],
        newlyUnmarked: 0,
        reducedFiles: [],
      };
    },
    async findDoubts(comparison) {
      const changes = await compareWithOldTests(suite, comparison, entries);
      if (isFinding(changes)) return changes;
      const doubts = [
        ...changes,
        await oldFailures(suite, comparison.failed.filter(isOld)),
        await newlyFlaky(suite, flaky, entries),
      ];
      return doubts.filter((doubt) => doubt !== undefined);
    },
  };
  // A flaky test may fail a command that did not fail at the base.
  return {
    run,
    review,
    baseline: flaky.length > 0 && !baseline.exitCode ? { ...baseline, exitCode: undefined } : baseline,
  };
}

/** Returns a predicate: may this entry be from a hidden file? Such a test has to pass, whatever it did at the base. */
async function hiddenSearch({ context, changed }: Suite, entries: Entry[]): Promise<(entry: Entry) => boolean> {
  const hidden = context.checkout?.hidden ?? [];
  if (hidden.length === 0) return () => false;
  const tests = await changed.findTests((path) => hidden.includes(path));
  const isDeclared = isAmong((tests ?? []).flatMap(entrySearch(entries)));
  const standIns = standInsOf(entries);
  return (entry) =>
    isDeclared(entry) || ((!tests?.length || standIns.has(entry)) && hidden.some((path) => mayBeIn(entry, path)));
}

async function oldFailures(suite: Suite, failed: ReportedEntry[]): Promise<Doubt | undefined> {
  if (failed.length === 0) return undefined;
  const { tests, observed } = await suite.describe(failed);
  return {
    question: `Is the task done although ${namesInQuestion(failed)} still fails, as at the base?`,
    observed: `These failed at the base too:\n${observed}`,
    evidence: { tests },
  };
}

async function newlyFlaky(suite: Suite, flaky: Entry[], entries: Entry[]): Promise<Doubt | undefined> {
  // The exit code of a run in which a flaky test failed could hide another cause.
  const unsure = [
    ...new Set([...(await steadyAtBase(suite, flaky)), ...flaky.filter(isAmong(entries.filter(hasFailed)))]),
  ];
  if (unsure.length === 0) return undefined;
  return {
    question: `Is it no fault of the work that ${namesInQuestion(unsure)} fails only now and then?`,
    observed: `These failed in one run and passed in another: ${listSome(unsure.map(nameOf), 10)}`,
  };
}
