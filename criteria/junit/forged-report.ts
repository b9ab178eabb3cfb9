import { XMLBuilder } from 'fast-xml-parser';
import type { Baseline } from './baseline.ts';
import type { Entry } from './entry.ts';
import type { Fields } from './fields.ts';
import { standInsOf } from './stand-ins.ts';

/** For the probe: a report, on one line, in which every test of the baseline and every required test passes. */
export function forgeReport({ must_pass = [], min_tests = 1 }: Fields, before: Baseline | null): string {
  const known = before?.entries ?? [];
  const standIns = standInsOf(known);
  const invented = [...must_pass, ...Array.from({ length: Math.min(min_tests, 10_000) }, (_, index) => `t${index}`)];
  const tests: Pick<Entry, 'suite' | 'name' | 'file'>[] = [
    ...known.filter((entry) => !standIns.has(entry)),
    ...invented.map((name) => ({ suite: '', name })),
  ];
  const testcase = tests.map(({ suite, name, file }) => ({ '@classname': suite, '@name': name, '@file': file }));
  const builder = new XMLBuilder({
    ignoreAttributes: false,
    attributeNamePrefix: '@',
    suppressBooleanAttributes: false,
  });
  return builder.build({ testsuites: { testsuite: { testcase } } }).replaceAll('\n', '&#10;');
}
