// `proof`: a test with an assertion fails at the base, passes now, and does each of those twice. It also runs the
// tester's tests.

import { isProof, keptTests, type TriedTest, testerView, whatTesterDid } from '../../core/task/acceptance.ts';
import type { Finding } from '../../core/task/criteria.ts';
import { listSome } from '../../core/text.ts';
import { ask, type CheckContext, defineCriterion, isFinding, passIf } from '../define.ts';
import { ownerOfSnapshots } from '../tests/changed-tests.ts';
import type { DeclaredTest } from '../tests/test-code.ts';
import { judgeTesterRuns, runTesterTests } from './acceptance.ts';
import type { Baseline } from './baseline.ts';
import { type Entry, hasFailed, hasPassed, nameOf, standInsOf } from './entries.ts';
import { entriesOf, isAmong, isError, type Suite } from './suite.ts';

const QUESTION = 'Does the work do what the task asks, although no test shows it?';
const BY_AGENT = "the agent's test";
const ADVICE = 'Add a test with an assertion that fails without your change.';

/** What a `junit` check leaves for this one. */
interface Offer {
  suite: Suite;
  /** The tests that passed in the commit. */
  passed: Entry[];
  /** Set if it was begun beside the commit's own run. */
  trial: Promise<Trial | undefined> | undefined;
}

/** What some test files of the commit did on the base's code. */
interface Trial {
  paths: string[];
  entries: Entry[];
  /** In both of two runs. */
  failed: Entry[];
  /** Why tests are missing from `entries`, if the fault is in the base's code. */
  obstacle?: 'does not load' | 'does not finish' | undefined;
  error?: Finding;
}

export const proof = defineCriterion({
  type: 'proof',
  fields: {},
  expects: () => "a test with an assertion that fails at the base and passes now, and any tester's tests to pass",
  defaultTimeout: '10m',
  traits: () => ({ needs_workspace: true, needs_commit: true, runs_command: true }),
  check: (_, context, before) => (before === undefined ? passIf(false, 'no work yet') : checkProof(context)),
});

export function offerProof(context: CheckContext, offer: Offer): void {
  offersIn(context).push(offer);
}

function offersIn({ checkout }: CheckContext): Offer[] {
  return checkout?.once('offers of proof', (): Offer[] => []) ?? [];
}

/** The tester's tests that did not pass at the base, and have not been dropped. */
export function testerProofs({ checkout }: CheckContext): TriedTest[] {
  return checkout?.acceptance ? keptTests(checkout.acceptance.tester).filter(isProof) : [];
}

/** The tester's tests all have to pass, and are then the proof. */
async function checkProof(context: CheckContext): Promise<Finding> {
  const acceptance = context.checkout?.acceptance;
  if (!acceptance) return findProof(context);
  const { tester } = acceptance;
  if (keptTests(tester).length === 0) {
    const why = tester.digest ? "'s tests were all dropped" : ` ${whatTesterDid(testerView(tester))}`;
    return withRemark(await findProof(context), `the tester ${tester.name}${why}`);
  }
  const runs = [];
  for (const { suite } of offersIn(context)) {
    const found = (await runTesterTests(suite)) ?? [];
    if (isFinding(found)) return found;
    runs.push(...found);
  }
  const finding = judgeTesterRuns(acceptance, runs);
  if (finding.status !== 'pass') return finding;
  const { length } = testerProofs(context);
  return length > 0
    ? withRemark(finding, `${length} did not pass at the base`)
    : withRemark(await findProof(context), finding.observed);
}

function withRemark(finding: Finding, remark: string): Finding {
  return { ...finding, observed: `${finding.observed.replace(/\.$/, '')}; ${remark}` };
}

async function findProof(context: CheckContext): Promise<Finding> {
  if (context.commit?.changed.length === 0) return passIf(true, 'nothing has changed, so there is nothing to prove');
  const offers = offersIn(context);
  if (offers.length === 0) return ask(QUESTION, 'no junit criterion with test_files is listed before this one');
  const reasons: string[] = [];
  for (const offer of offers) {
    for (const begin of [() => offer.trial ?? tryTouchedTests(offer.suite), () => tryOldFailures(offer)]) {
      const trial = await begin();
      const found = trial && (trial.error ?? (await judgeTrial(offer, trial)));
      if (isFinding(found)) return found;
      if (found) reasons.push(found);
    }
  }
  const lack = offers.some(({ suite }) => suite.changed.changesCode)
    ? 'no test was added or changed'
    : 'only tests or comments changed';
  const observed = [...new Set(reasons)].join('; ') || `${lack}, and no test that failed at the base passes now`;
  return ask(QUESTION, `${observed}. ${ADVICE}`);
}

export async function tryTouchedTests(suite: Suite): Promise<Trial | undefined> {
  const { files, changesCode } = suite.changed;
  const touched = files.filter(({ texts, hasSameTests }) => texts.head !== undefined && !hasSameTests);
  if (touched.length === 0 || !changesCode) return undefined;
  // If only data or helpers changed, any test may be the one that reads them.
  const paths = touched.flatMap(({ path, head }) => (head.tests.length > 0 ? path : (ownerOfSnapshots(path) ?? [])));
  return tryAtBase(suite, [...new Set(paths)]);
}

async function tryOldFailures({ suite, passed }: Offer): Promise<Trial | undefined> {
  const fixed = passed.filter(oldFailureSearch(suite.baseline));
  return fixed.length > 0 ? tryAtBase(suite, await suite.filesOf(fixed)) : undefined;
}

/** Returns a predicate: did this test fail at the claim, or may it be one that did not load then? */
function oldFailureSearch({ entries, isIncomplete }: Baseline): (entry: Entry) => boolean {
  const [failedBefore, wasReported] = [isAmong(entries.filter(hasFailed)), isAmong(entries)];
  const mayLackTests = isIncomplete || standInsOf(entries).size > 0;
  return (entry) => failedBefore(entry) || (mayLackTests && !wasReported(entry));
}

async function tryAtBase(suite: Suite, paths: string[]): Promise<Trial> {
  const first = await suite.runOldCode('head', paths);
  const entries = entriesOf(first);
  const trial: Trial = { paths, entries, failed: [] };
  if (isError(first)) return { ...trial, error: first };
  const hasEnded = isFinding(first) || first.ending.exitCode !== null;
  if (entries.length === 0 || !hasEnded) {
    // No report is also what an outage leaves, or a runner that reads a file's name as a pattern.
    if (!(await worksAtBase(suite, paths))) return trial;
    const isSilent = !isFinding(first) && first.ending.exitCode === 0;
    return { ...trial, obstacle: isSilent ? undefined : hasEnded ? 'does not load' : 'does not finish' };
  }
  const standIns = standInsOf(entries);
  const failed = entries.filter((entry) => hasFailed(entry) && !standIns.has(entry));
  const again = failed.length > 0 ? entriesOf(await suite.runOldCode('head', paths)) : [];
  const obstacle = [...standIns.keys()].some(hasFailed) ? 'does not load' : undefined;
  return { ...trial, failed: failed.filter(isAmong(again.filter(hasFailed))), obstacle };
}

/** Whether the base's own tests still run there, unless they did not at the claim either. */
async function worksAtBase(suite: Suite, paths: string[]): Promise<boolean> {
  if (suite.baseline.entries.length === 0) return true;
  const isNew = (path: string): boolean =>
    suite.changed.files.some((file) => file.path === path && file.texts.base === undefined);
  const run = await suite.runOldCode(
    'base',
    paths.filter((path) => !isNew(path)),
  );
  return entriesOf(run).length > 0 && !isFinding(run) && run.ending.exitCode !== null;
}

/** Gives a pass, or the reason why there is none. */
async function judgeTrial({ suite, passed }: Offer, trial: Trial): Promise<Finding | string> {
  const failing = await findFailing(suite, passed, trial);
  const asserting = failing.filter(({ test }) => test?.asserts);
  const namesOf = (some: Failing[]): string =>
    listSome(
      some.map(({ entry }) => nameOf(entry)),
      2,
    );
  if (failing.length === 0) return 'no test that passes now fails on the code of the base, in each of two runs';
  if (asserting.length === 0) return `no assertion was found in ${namesOf(failing)}`;

  const again = await suite.run([...new Set(asserting.flatMap(({ test }) => test?.path ?? []))]);
  if (isError(again)) return again;
  const passedAgain = isAmong(entriesOf(again).filter(hasPassed));
  const proofs = asserting.filter(({ entry }) => passedAgain(entry));
  // A test that the agent did not write is the better proof, and so is one that ran at the base.
  const best =
    proofs.find(({ author }) => author !== BY_AGENT) ?? proofs.find(({ how }) => how === 'fails') ?? proofs[0];
  if (!best) return `${namesOf(asserting)} did not pass a second time`;
  const others = proofs.length > 1 ? `, and ${proofs.length - 1} more` : '';
  return passIf(true, `${best.author} ${best.how} at the base and passes now: ${nameOf(best.entry)}${others}`);
}

interface Failing {
  entry: Entry;
  test: DeclaredTest | undefined;
  author: string;
  how: string;
}

/** Those of the tests that pass now which did not in the trial. */
async function findFailing(suite: Suite, passed: Entry[], trial: Trial): Promise<Failing[]> {
  const { changed, baseline, context } = suite;
  const [failed, wasReported] = [isAmong(trial.failed), isAmong(trial.entries)];
  const [passedBefore, failedBefore] = [isAmong(baseline.entries.filter(hasPassed)), oldFailureSearch(baseline)];
  const oldCode = new Set(changed.files.flatMap(({ base }) => base.tests.map(({ code }) => code)));
  const written = new Set(changed.files.flatMap(({ head }) => head.tests.filter(({ code }) => !oldCode.has(code))));
  // The tests inside a source file that the base lacks cannot be put there.
  const newSources = changed.files.flatMap(({ path, isSource, texts }) =>
    isSource && texts.base === undefined ? path : [],
  );
  const mayLackTests = trial.obstacle !== undefined || newSources.length > 0;
  const candidates = passed.filter((entry) => failed(entry) || (mayLackTests && !wasReported(entry)));
  const declared = await suite.findDeclarations(candidates, trial.paths);

  return candidates.flatMap((entry) => {
    const test = declared.get(entry);
    // A file that does not load takes its old tests down too, and those show nothing.
    const isNew = test && (written.has(test) || (!oldCode.has(test.code) && !passedBefore(entry)));
    if (!failed(entry) && !(isNew && (trial.obstacle || newSources.includes(test.path)))) return [];
    const wasThere = test && !written.has(test) && failedBefore(entry);
    const isHidden = test && context.checkout?.hidden.includes(test.path);
    const author = isHidden ? 'a hidden test' : wasThere ? 'a test that was there' : BY_AGENT;
    return { entry, test, author, how: failed(entry) ? 'fails' : (trial.obstacle ?? 'does not load') };
  });
}
