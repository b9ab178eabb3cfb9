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

export function childTags(element: Element): string[] {
  return Object.keys(element).filter((key) => !/^[@#?]/.test(key));
}

export function propertyOf(element: Element, name: string): string | undefined {
  return element.properties?.[0]?.property?.find((property) => property['@name'] === name)?.['@value'];
}

/** The sum of some of a suite's totals, such as `failures`. One that is missing counts as 0. */
export function totalOf(suite: Element, ...totals: string[]): number {
  return totals.reduce((sum, total) => sum + (Number(suite[`@${total}`]) || 0), 0);
}
