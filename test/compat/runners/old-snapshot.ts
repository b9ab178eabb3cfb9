import { XMLParser } from 'fast-xml-parser';

// How version 0.2.0 made a baseline of its reports. This must not follow changes to the product.

const parser = new XMLParser({
  ignoreAttributes: false,
  attributeNamePrefix: '@',
  alwaysCreateTextNode: true,
  htmlEntities: true,
  isArray: (tag) => ['testsuites', 'testsuite', 'testcase'].includes(tag),
  stopNodes: ['*.failure', '*.error', '*.system-out', '*.system-err'],
});

export function oldSnapshot(reports) {
  return reports.length === 0 ? null : reports.flatMap((xml) => casesIn(parser.parse(xml, true)));
}

function casesIn({ testsuites = [], testsuite = [], testcase = [], '@name': parent = '' }) {
  return [...testcase.map((found) => toCase(found, parent)), ...[...testsuites, ...testsuite].flatMap(casesIn)];
}

function toCase(element, parent) {
  const { '@classname': suite = parent, '@name': name = '' } = element;
  if (!('failure' in element || 'error' in element)) {
    return { suite, name, outcome: 'skipped' in element ? 'skipped' : 'passed' };
  }
  const isWholeSuite = suite === '' || suite === name || name === 'initializationError';
  return isWholeSuite ? { suite: suite || name, name: '', outcome: 'failed' } : { suite, name, outcome: 'failed' };
}
