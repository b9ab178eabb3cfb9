// A report's XML, and what one <testcase> says of its outcome.

import { XMLParser } from 'fast-xml-parser';

/** Attributes start with `@`. Children of one tag are always an array. */
export interface Element {
  [attribute: `@${string}`]: string | undefined;
  '#text'?: string;
  testsuites?: Element[];
  testsuite?: Element[];
  testcase?: Element[];
  properties?: Element[];
  property?: Element[];
  failure?: Element[];
  error?: Element[];
  skipped?: Element[];
  'system-out'?: Element[];
  'system-err'?: Element[];
}

const OPTIONS = { alwaysCreateTextNode: true, htmlEntities: true, parseTagValue: false };

const reportParser = new XMLParser({
  ...OPTIONS,
  ignoreAttributes: false,
  attributeNamePrefix: '@',
  isArray: (_tag, _path, _isLeaf, isAttribute) => !isAttribute,
  // A test's own output can be megabytes, and can look like anything.
  stopNodes: ['failure', 'error', 'system-out', 'system-err'].map((tag) => `*.${tag}`),
});

const textParser = new XMLParser(OPTIONS);

/** Throws if the XML is not well-formed, or is nested over 100 deep. */
export function parseXml(xml: string): Element {
  return reportParser.parse(xml, true);
}

/** Decodes the content of a failure or an output, which `parseXml` leaves as it was written. */
export function textOf(element: Element | undefined): string {
  return textParser.parse(`<text>${element?.['#text'] ?? ''}</text>`).text['#text'] ?? '';
}

function childTags(element: Element): string[] {
  return Object.keys(element).filter((key) => !/^[@#?]/.test(key));
}

export function propertyOf(element: Element, name: string): string | undefined {
  return element.properties?.[0]?.property?.find((property) => property['@name'] === name)?.['@value'];
}

/** The sum of some of a suite's totals, such as `failures`. One that is missing counts as 0. */
export function totalOf(suite: Element, ...totals: string[]): number {
  return totals.reduce((sum, total) => sum + (Number(suite[`@${total}`]) || 0), 0);
}

export type Outcome = 'passed' | 'failed' | 'skipped' | 'unknown';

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
