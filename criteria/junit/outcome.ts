import type { Outcome } from './entry.ts';
import { childTags, type Element, propertyOf } from './xml.ts';

const SKIPPED = 'skipped skip disabled ignored notrun pending todo suppressed untested filtered';
const FAILED = 'failure error failed fail errored broken crashed aborted timeout timedout interrupted cancelled';
/** Tries that failed before the one that decides. */
const EARLIER_TRIES = 'flakyfailure flakyerror rerun';
const NOTES = 'systemout systemerr properties property attachments attachment description steps tags links warning';

const STATUSES = outcomesOf({
  passed: 'run completed passed pass success successful ok flaky',
  skipped: SKIPPED,
  failed: FAILED,
});

const CHILDREN = outcomesOf({
  passed: `${NOTES} ${EARLIER_TRIES}`,
  skipped: SKIPPED,
  // Surefire and nextest write these two only for a test that failed every try.
  failed: `${FAILED} rerunfailure rerunerror`,
});

/** CTest counts tests with these messages as failures, but writes them as skipped. */
const COULD_NOT_START = /^(Unable to find executable|Required Files Missing|Fixture dependency failed|Failed to start)/;

/** An attribute or child of a `<testcase>` that affects its outcome. */
interface Mark {
  text: string;
  outcome: Outcome;
}

export function outcomeOf(testcase: Element): Outcome {
  const skipped = testcase.skipped?.[0];
  // node --test runs a todo test, and ignores its failure.
  if (skipped?.['@type'] === 'todo') return 'skipped';
  if (testcase['@status'] === 'notrun' && COULD_NOT_START.test(skipped?.['@message'] ?? '')) return 'failed';
  const outcomes = marksOf(testcase).map(({ outcome }) => outcome);
  return (['failed', 'skipped', 'unknown'] as const).find((outcome) => outcomes.includes(outcome)) ?? 'passed';
}

/** What made the outcome unknown, such as `status="odd"`. */
export function unknownMark(testcase: Element): string | undefined {
  return marksOf(testcase).find(({ outcome }) => outcome === 'unknown')?.text;
}

export function wasRetried(testcase: Element): boolean {
  return childTags(testcase).some((tag) => EARLIER_TRIES.split(' ').includes(normalised(tag)));
}

function marksOf(testcase: Element): Mark[] {
  const statuses = [
    ['status', testcase['@status']],
    ['result', testcase['@result']],
    // Written by jest-status.cjs.
    ['status', propertyOf(testcase, 'jest.status')],
  ];
  return [
    ...statuses.flatMap(([key, value]) => (value ? mark(`${key}="${value}"`, STATUSES, value) : [])),
    ...childTags(testcase).map((tag) => mark(`<${tag}>`, CHILDREN, tag)),
    ...['skipped', 'disabled', 'ignored'].flatMap((flag) =>
      testcase[`@${flag}`] === 'true' ? mark(flag, STATUSES, flag) : [],
    ),
  ];
}

function mark(text: string, known: Map<string, Outcome>, word: string): Mark {
  return { text, outcome: known.get(normalised(word)) ?? 'unknown' };
}

function normalised(word: string): string {
  return word.toLowerCase().replace(/[-_ ]/g, '');
}

function outcomesOf(words: Partial<Record<Outcome, string>>): Map<string, Outcome> {
  return new Map(
    Object.entries(words).flatMap(([outcome, list]) => list.split(' ').map((word) => [word, outcome as Outcome])),
  );
}
