// Runs a tester's new tests at the base, with the commands of the task's suites.
import type { TrialOutcome, TriedTest } from '../../core/task/acceptance.ts';
import type { CheckRequest } from '../../core/task/check-request.ts';
import { NO_COMMIT } from '../../core/task/commit.ts';
import { type Finding, withoutTraits } from '../../core/task/criteria.ts';
import { isFinding, passIf } from '../../criteria/define.ts';
import { judgeTesterTests, tryWithSuite } from '../../criteria/junit/acceptance-trial.ts';
import type { Baseline } from '../../criteria/junit/baseline.ts';
import type { Fields } from '../../criteria/junit/fields.ts';
import type { Registry } from '../../criteria/registry.ts';
import { afterChecks } from './check-commit.ts';
import type { Checker } from './run-checks.ts';

/** A file goes to the first suite that can run it. */
export async function tryAcceptanceTests(
  checker: Checker,
  request: CheckRequest,
  words: string,
): Promise<TrialOutcome | Finding> {
  if (!request.base || !request.commit) return NO_COMMIT;
  const tests: TriedTest[] = [];
  const objections = new Map<string, string>();
  const check: Registry['check'] = async (criterion, context, before) => {
    const suite = withoutTraits(criterion) as unknown as Fields;
    const found = await tryWithSuite(suite, context, { baseline: before as Baseline, words, taken: tests });
    if (isFinding(found)) return found;
    for (const [path, outcome] of found) {
      if ('objection' in outcome) objections.set(path, outcome.objection);
      else tests.push(...outcome.tests);
    }
    return passIf(true, 'tried');
  };
  // The tester's code must not read the hidden files, since it is told why its tests fail.
  const atBase = { ...request, commit: { ...request.commit, hidden_files: null } };
  const trying = { ...checker, criteria: { ...checker.criteria, check } };
  return afterChecks(trying, atBase, request.base.commit, async (_, readings): Promise<TrialOutcome | Finding> => {
    const broken = readings.find((reading) => reading.check.status !== 'pass');
    if (broken) return { status: 'error', observed: broken.check.observed };
    const [, objection] = [...objections].find(([path]) => !tests.some((test) => test.path === path)) ?? [];
    return objection ? { objection } : judgeTesterTests(tests);
  });
}
