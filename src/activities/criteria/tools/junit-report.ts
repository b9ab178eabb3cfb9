import { XMLParser } from 'fast-xml-parser';

export interface TestCase {
  /** The class or the file. */
  suite: string;
  /** Empty where a suite that could not be loaded stands in for its tests. */
  name: string;
  outcome: 'passed' | 'failed' | 'skipped';
}

interface Element {
  '@name'?: string;
  '@classname'?: string;
  testsuites?: Element[];
  testsuite?: Element[];
  testcase?: Element[];
}

const NESTED = ['testsuites', 'testsuite', 'testcase'];

const parser = new XMLParser({
  ignoreAttributes: false,
  attributeNamePrefix: '@',
  alwaysCreateTextNode: true,
  htmlEntities: true,
  isArray: (tag) => NESTED.includes(tag),
  // A test's own output can be megabytes, and can look like anything.
  stopNodes: ['failure', 'error', 'system-out', 'system-err'].map((tag) => `*.${tag}`),
});

/** Null for XML that is no JUnit report. Throws if it is not well-formed, as when its writer was cut short. */
export function readJunitReport(xml: string): TestCase[] | null {
  const document: Element = parser.parse(xml, true);
  return document.testsuites || document.testsuite ? casesIn(document) : null;
}

function casesIn(element: Element): TestCase[] {
  const { testsuites = [], testsuite = [], testcase = [] } = element;
  return [
    ...testcase.map((found) => toCase(found, element['@name'] ?? '')),
    ...[...testsuites, ...testsuite].flatMap(casesIn),
  ];
}

function toCase(element: Element, parent: string): TestCase {
  const { '@classname': suite = parent, '@name': name = '' } = element;
  if (!('failure' in element || 'error' in element)) {
    return { suite, name, outcome: 'skipped' in element ? 'skipped' : 'passed' };
  }
  // How pytest, vitest and JUnit 4 report a file that did not load.
  const isWholeSuite = suite === '' || suite === name || name === 'initializationError';
  return isWholeSuite ? { suite: suite || name, name: '', outcome: 'failed' } : { suite, name, outcome: 'failed' };
}
