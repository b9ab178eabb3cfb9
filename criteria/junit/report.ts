import { withoutCheckoutPath } from '../workspace/checkouts.ts';
import { hasFailed, hasPassed, hasRun, nameOf, type ReportedEntry, relativeTo } from './entries.ts';
import { type Element, outcomeOf, parseXml, propertyOf, totalOf, wasRetried } from './testcase.ts';

const NODE_TEST_FILE = /^(?=\S*test)\S+\.[cm]?[jt]s$/;

export interface Report {
  entries: ReportedEntry[];
  /** How many entries look passed though their suite's totals say that they did not run. */
  unmarkedSkips: number;
  /** If the run failed, there may be tests that the report does not mention. */
  mayOmitTests: boolean;
}

/** A `<testsuite>`, or a `<testsuites>`, with the names of the suites that its own cases are in. */
interface Suite {
  element: Element;
  path: string[];
}

/** The runners whose reports need more than the common rules. */
type Runner = 'pytest' | 'gotestsum' | 'jest' | 'node' | 'other';

/** Null for XML that is not a JUnit report. Throws if the XML is malformed, as when its writer was interrupted. */
export function readJunitReport(xml: string, folder: string): Report | null {
  const suites = suitesIn(parseXml(xml), []);
  if (suites.length === 0) return null;
  const runner = runnerOf(suites, xml);
  const parts = suites.map((suite) => {
    const cases = suite.element.testcase ?? [];
    const entries = cases.map((element) => toEntry(element, suite, runner, folder));
    const merged = mergeTries(entries, suite.element, runner);
    const unmarkedSkips = unmarkedSkipsIn(suite.element, merged, runner);
    const marked = merged.map((entry) =>
      unmarkedSkips && hasPassed(entry) ? { ...entry, mayBeSkipped: true } : entry,
    );
    return { entries: marked, unmarkedSkips };
  });
  const entries = parts.flatMap((part) => part.entries);
  // A panic ends the tests of a Go package, and jest-junit's defaults leave out a file that does not load.
  const mayOmitTests = entries.some((entry) => hasPanicked(entry) || (runner === 'jest' && entry.file === undefined));
  return {
    entries: [...entries, ...failuresOutsideCases(suites, entries, runner)].map((entry) =>
      withStableName(entry, folder),
    ),
    unmarkedSkips: parts.reduce((sum, part) => sum + part.unmarkedSkips, 0),
    mayOmitTests,
  };
}

export function joinReports(reports: Report[]): Report {
  return {
    entries: reports.flatMap(({ entries }) => entries),
    unmarkedSkips: reports.reduce((sum, { unmarkedSkips }) => sum + unmarkedSkips, 0),
    mayOmitTests: reports.some(({ mayOmitTests }) => mayOmitTests),
  };
}

function suitesIn(parent: Element, outerPath: string[]): Suite[] {
  return [...(parent.testsuites ?? []), ...(parent.testsuite ?? [])].flatMap((element) => {
    const path = [...outerPath, element['@name'] ?? ''];
    return [{ element, path }, ...suitesIn(element, path)];
  });
}

function runnerOf(suites: Suite[], xml: string): Runner {
  const elements = suites.map(({ element }) => element);
  const isNamed = (name: string): boolean => elements.some((suite) => suite['@name'] === name);
  if (xml.slice(-200).includes('<!-- duration_ms ')) return 'node';
  if (isNamed('jest tests')) return 'jest';
  if (isNamed('pytest tests') || isNamed('pytest')) return 'pytest';
  // go-junit-report, which retries nothing, numbers its suites.
  if (elements.some((suite) => propertyOf(suite, 'go.version') && !suite['@id'])) return 'gotestsum';
  return 'other';
}

function toEntry(element: Element, { path }: Suite, runner: Runner, folder: string): ReportedEntry {
  const parent = path.at(-1) ?? '';
  const { '@classname': suite = parent, '@name': name = '', '@file': file } = element;
  const entry: ReportedEntry = {
    suite,
    name,
    outcome: outcomeOf(element),
    file: file && relativeTo(folder, file),
    element,
    groups: runner === 'node' ? path : [],
  };
  if (runner === 'node') return withNodeFile(entry, folder);
  if (entry.outcome === 'passed') return entry;
  if (runner === 'gotestsum' && suite === '') return { ...entry, suite: parent };
  // How pytest, vitest and Surefire 2 report a whole file or class.
  const isWholeSuite = runner === 'pytest' ? suite === '' : suite === name && name === parent;
  return isWholeSuite ? { ...entry, suite: name, name: '' } : entry;
}

/** node --test lists a file that fails or has no tests under its path, which is absolute in Node 20. */
function withNodeFile(entry: ReportedEntry, folder: string): ReportedEntry {
  const name = relativeTo(folder, entry.name);
  const isFile = name !== entry.name || (entry.file === undefined && NODE_TEST_FILE.test(name));
  return isFile ? { ...entry, name, file: name } : entry;
}

/** A name may hold an absolute path, as when a test is made for each file of a folder. */
function withStableName(entry: ReportedEntry, folder: string): ReportedEntry {
  const stable = (text: string): string => withoutCheckoutPath(text, folder);
  const { suite, name, file, groups } = entry;
  return { ...entry, suite: stable(suite), name: stable(name), file: file && stable(file), groups: groups.map(stable) };
}

/** Merges a test's entries, for runners that write one for each try, or an extra one for a failed teardown. */
function mergeTries(entries: ReportedEntry[], suite: Element, runner: Runner): ReportedEntry[] {
  const merged = new Map<string, ReportedEntry>();
  for (const entry of entries) {
    const earlier = merged.get(nameOf(entry));
    // gotestsum lists failures first, whatever their order. pytest writes a try that it repeats as if it had passed.
    const isDecided = earlier?.outcome === (runner === 'gotestsum' ? 'passed' : 'failed');
    if (!isDecided) merged.set(nameOf(entry), { ...entry, hasUniqueName: true });
  }
  const repeatsAreTries =
    runner === 'pytest' ||
    runner === 'gotestsum' ||
    (runner === 'other' && merged.size < entries.length && merged.size === totalOf(suite, 'tests'));
  return repeatsAreTries ? [...merged.values()] : entries;
}

/** Failures that a suite has, or counts, but that none of the cases shows. */
function failuresOutsideCases(suites: Suite[], entries: ReportedEntry[], runner: Runner): ReportedEntry[] {
  // The totals of some runners count the failed tries of a test that passed in the end.
  const explainsTotals =
    entries.some(hasFailed) ||
    suites.some(({ element }) => element.testcase?.some((found) => found.failure || wasRetried(found)));
  // gotestsum counts as an error whatever the compiler prints, even a warning.
  const totals = runner === 'gotestsum' ? ['failures'] : ['failures', 'errors'];
  const elements = suites.map(({ element }) => element);
  const shown = elements.filter(({ failure, error }) => failure || error);
  const counted = explainsTotals ? [] : elements.filter((suite) => totalOf(suite, ...totals) > 0).slice(-1);
  return (shown.length > 0 ? shown : counted).map((element) => ({
    suite: element['@name'] ?? '',
    name: '[outside any test]',
    outcome: 'failed',
    element,
    groups: [],
  }));
}

function unmarkedSkipsIn(suite: Element, entries: ReportedEntry[], runner: Runner): number {
  if (suite.testsuite || suite['@tests'] === undefined) return 0;
  const passed = entries.filter(({ outcome }) => outcome === 'passed').length;
  const tests = totalOf(suite, 'tests');
  // jest-junit leaves a todo out of its totals.
  if (runner === 'jest') return Math.max(passed - (tests - totalOf(suite, 'failures', 'skipped')), 0);
  // pytest lists a test that it only set up, as with --setup-only, but does not count it.
  if (runner === 'pytest') return Math.max(passed - (tests - totalOf(suite, 'skipped')), 0);
  // Other runners' totals can be trusted only if they count the cases.
  if (tests !== entries.length) return 0;
  const marked = entries.length - entries.filter(hasRun).length;
  const counted = Math.max(totalOf(suite, 'skipped'), totalOf(suite, 'disabled'));
  return Math.min(Math.max(counted - marked, 0), passed);
}

export function hasPanicked({ element }: ReportedEntry): boolean {
  return /goroutine \d+ \[running\]/.test((element.failure ?? element.error)?.[0]?.['#text'] ?? '');
}
