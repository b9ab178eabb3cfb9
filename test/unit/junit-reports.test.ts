import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readJunitReport } from '../../criteria/junit/report.ts';
import { pack } from '../../runtime/packing.ts';
import { checkReports, newFolder } from '../compat/runners/scenarios.ts';
import { writeFiles } from '../support/files.ts';
import { scratchFolder } from '../support/product.ts';

const workspace = await scratchFolder();

// Written by vitest 4.1, pytest 9.0 and Maven Surefire 2.22. Absolute paths and Java's properties are taken out.
const saved = (tool) => readFileSync(new URL(`../compat/runners/reports/${tool}.xml`, import.meta.url), 'utf8');
const outcomes = (xml) =>
  readJunitReport(xml, '/project').entries.map(({ suite, name, outcome }) => `${outcome} ${suite} ${name}`.trim());

describe('a report', () => {
  test('of vitest', () =>
    expect(outcomes(saved('vitest'))).toEqual([
      'failed broken.test.js',
      'passed cart.test.js cart > adds',
      'failed cart.test.js cart > rounds',
      'skipped cart.test.js cart > discounts',
      'skipped cart.test.js cart > ships',
      'passed cart.test.js cart > a<b & "c" größe',
    ]));

  test('of pytest', () =>
    expect(outcomes(saved('pytest'))).toEqual([
      'failed tests.test_broken',
      'passed tests.test_cart test_adds',
      'failed tests.test_cart test_rounds',
      'failed tests.test_cart test_crashes',
      'skipped tests.test_cart test_discounts',
      'skipped tests.test_cart test_known',
      'passed tests.test_cart test_escapes[a<b & "c"]',
    ]));

  test('of Maven', () =>
    expect(outcomes(saved('surefire-2'))).toEqual([
      'failed shop.CartTest rounds',
      'skipped shop.CartTest discounts',
      'passed shop.CartTest adds',
      'passed shop.CartTest flaky',
      'failed shop.CartTest crashes',
    ]));

  test('may be large, and a test may print what looks like XML', () => {
    const testcase =
      '<testcase classname="c" name="a &gt; b"><system-out><![CDATA[</system-out><failure/>]]></system-out></testcase>';
    const found = outcomes(`<testsuite>${testcase.repeat(20_000)}</testsuite>`);
    expect([found.length, ...new Set(found)]).toEqual([20_000, 'passed c a > b']);
  });
});

const testcase = (name, inside = '', attributes = '', suite = 'shop') =>
  `<testcase classname="${suite}" name="${name}" ${attributes}>${inside}</testcase>`;
const suite = (cases, attributes = '') => `<testsuite ${attributes}>${cases.join('')}</testsuite>`;
const node = (...cases) => `<testsuites>${cases.join('')}<!-- duration_ms 1 --></testsuites>`;
const nodeCase = (name, inside) => testcase(name, inside, '', 'test');
const FAILURE = '<failure/>';
const GOOD = testcase('good');

const run = (xml, exitCode = /<failure|<error/.test(xml) ? 1 : 0) => ({ exitCode, reports: xml ? [xml] : [] });

/** `files` are there at the claim. Those in `changes` are written after it, or deleted if null. */
async function judge(before, after, files = {}, changes = {}) {
  const folder = newFolder(workspace);
  writeFiles(folder, files);
  const { snapshot, warning } = await checkReports(folder, before);
  for (const [path, text] of Object.entries(changes)) {
    if (text === null) rmSync(join(folder, path));
    else writeFiles(folder, { [path]: text });
  }
  const { status, observed } = await checkReports(folder, after, snapshot);
  return { status, observed, warning, snapshot };
}

const finding = (status, text = '') => ({ status, observed: expect.stringContaining(text) });

describe('a failing test that then has', () => {
  test.each([
    ['status="run" result="completed"', '', 'pass'],
    ['status="PASSED"', '<system-out/><properties/>', 'pass'],
    ['', '<flakyFailure/><flakyError/>', 'pass'],
    ['', '<rerun/>', 'pass'],
    ['status="notrun" result="suppressed"', '', 'fail', 'newly skipped'],
    ['status="run" result="skipped"', '', 'fail', 'newly skipped'],
    ['status="todo"', '', 'fail', 'newly skipped'],
    ['ignored="true"', '', 'fail', 'newly skipped'],
    ['', '<todo/>', 'fail', 'newly skipped'],
    ['', '<skipped type="todo"/><failure/>', 'fail', 'newly skipped'],
    ['status="failed"', '', 'fail', '1 failed'],
    ['', '<rerunFailure/>', 'fail', '1 failed'],
    ['', '<skipped/><error/>', 'fail', '1 failed'],
    ['status="notrun"', '<skipped message="Unable to find executable"/>', 'fail', 'Unable to find executable'],
    ['status="quarantined"', '', 'error', '1 test passed; 1 with an outcome that is not known, status="quarantined"'],
    ['status="constructor"', '', 'error', 'not known'],
    ['', '<inconclusive/>', 'error', '<inconclusive> (shop > hard)'],
  ])('%s %s is a %s, even with exit code 0', async (attributes, inside, status, text) => {
    const after = suite([GOOD, testcase('hard', inside, attributes)]);
    expect(await judge(run(suite([GOOD, testcase('hard', FAILURE)])), run(after, 0))).toMatchObject(
      finding(status, text),
    );
  });
});

test('an unknown outcome at the claim is a warning, and the test is guarded', async () => {
  const before = run(suite([GOOD, testcase('hard', '', 'status="odd"')]));
  expect(await judge(before, run(suite([GOOD])))).toMatchObject({
    ...finding('fail', '1 gone'),
    warning: expect.stringContaining('shop > hard is not known'),
  });
});

describe('a suite, with exit code 0,', () => {
  const gotestsum = `<properties><property name="go.version" value="go1.26"/></properties>`;
  test.each([
    ['that counts a failure', suite([GOOD], 'name="s" failures="1"'), 'fail', 's > [outside any test]'],
    ['whose root counts an error', `<testsuites errors="1">${suite([GOOD])}</testsuites>`, 'fail', '1 failed'],
    ['that has an error', suite([GOOD, '<error message="no database"/>']), 'fail', 'no database'],
    ['that counts a disabled test', suite([GOOD, testcase('b')], 'tests="2" disabled="1"'), 'fail', '1 more skipped'],
    ['that counts a failed try', suite([testcase('good', '<flakyFailure/>')], 'tests="2" failures="1"'), 'pass'],
    ['that counts subtests', suite([GOOD], 'tests="9" skipped="2"'), 'pass'],
    ['that counts no tests', suite([GOOD], 'tests="0"'), 'pass'],
    ["that counts a linker's warning", `<testsuites errors="1">${suite([gotestsum, GOOD])}</testsuites>`, 'pass'],
  ])('%s', async (_, xml, status, text) => {
    expect(await judge(run(suite([GOOD])), run(xml, 0))).toMatchObject(finding(status, text));
  });
});

describe('an entry of the baseline may leave the report', () => {
  const SKIPPED = '<skipped/>';
  const group = suite([nodeCase('a')], 'name="tax"');
  test.each([
    ['a describe that threw in node', node(nodeCase('tax', FAILURE)), node(group)],
    ['a skipped describe in node', node(nodeCase('tax', SKIPPED)), node(group)],
    ['a file with no tests in node', node(nodeCase('tax.test.js')), node(group)],
    ['a module that pytest skipped', suite([testcase('shop', SKIPPED, '', '')], 'name="pytest"'), suite([GOOD])],
    ['a test whose parameters failed', suite([testcase('t(int)', FAILURE)]), suite([testcase('t(int)[1]')])],
    ['a class that JUnit 4 could not run', suite([testcase('initializationError', FAILURE)]), suite([GOOD])],
    ['a GoogleTest program', suite([testcase('tax_NOT_BUILT', SKIPPED, '', 'tax_NOT_BUILT')]), suite([GOOD])],
    ['an unhandled error', suite([GOOD, testcase('Error: x', FAILURE, '', 'vitest unhandled errors')]), suite([GOOD])],
    ['a Go package with no tests', suite([GOOD, testcase('[build failed]', FAILURE, '', 'shop/cmd')]), suite([GOOD])],
    ["mocha's root hook", suite([testcase('&quot;before all&quot; hook in root', FAILURE, '', '')]), suite([GOOD])],
  ])('if it stood for %s', async (_, before, after) => {
    expect(await judge(run(before), run(after))).toMatchObject(finding('pass'));
  });

  const jestCase = (name, inside) => testcase(name, inside, '', name);
  test.each([
    ['has a namesake', suite([testcase('t', FAILURE), testcase('t', FAILURE)]), suite([testcase('t')])],
    ["starts another's name", suite([jestCase('v1', FAILURE), jestCase('v1.2')]), suite([jestCase('v1.2')])],
    ["has a describe's name", node(nodeCase('tax', FAILURE), group), node(group)],
  ])('but not if it is a test that %s', async (_, before, after) => {
    expect(await judge(run(before), run(after))).toMatchObject(finding('fail', '1 gone'));
  });
});

describe('a test file that the baseline could not list', () => {
  const TWO = "it('a', () => {});\nit('b', () => {});";
  const FILES = { 'test/tax.test.js': TWO, 'test/helper.js': '', 'dist/old.test.js': TWO, '.cache/x.test.js': TWO };

  test.each([
    ['may gain a test', { 'test/tax.test.js': `${TWO}\nit('c', () => {});` }, 'pass'],
    ['may move', { 'test/tax.test.js': null, 'src/tax.test.mjs': TWO }, 'pass'],
    ['may not move out of the run', { 'test/tax.test.js': null, 'old/tax.test.js': TWO }, 'fail'],
    ['is no helper or output', { 'test/helper.js': null, 'dist/old.test.js': null, '.cache/x.test.js': null }, 'pass'],
    ['may not lose a test', { 'test/tax.test.js': "it('a', () => {});" }, 'fail'],
    ['may not have one commented out', { 'test/tax.test.js': `// ${TWO}` }, 'fail'],
    ['may not be one long comment', { 'test/tax.test.js': `/*\n${TWO}\n*/` }, 'fail'],
    ['may not have one skipped', { 'test/tax.test.js': TWO.replace('it', 'it.skip') }, 'fail'],
    ['may not give way to another', { 'test/tax.test.js': null, 'test/easy.test.js': TWO }, 'fail'],
  ])('%s', async (_, changes, status) => {
    const ran = status === 'pass' ? [testcase('a'), testcase('b')] : [GOOD];
    expect(await judge(run('', 1), run(suite(ran)), FILES, changes)).toMatchObject(
      finding(status, status === 'pass' ? 'only counted, in 1 test file' : '(test/tax.test.js)\nRestore'),
    );
  });

  const panic = testcase('hard', '<failure>panic: x\ngoroutine 7 [running]:</failure>');
  test.each([
    ['failed with no failed test', run(suite([GOOD]), 1), 'fail'],
    ['ended in a panic', run(suite([GOOD, panic])), 'fail'],
    ['only had a failing test', run(suite([GOOD, testcase('hard', FAILURE)])), 'pass'],
  ])('is deleted after a run that %s', async (_, before, status) => {
    const after = run(suite([GOOD, testcase('hard')]));
    expect((await judge(before, after, FILES, { 'test/tax.test.js': null })).status).toBe(status);
  });

  test('has to run, not just to stay', async () => {
    const before = run(node(nodeCase('good'), nodeCase('test/tax.test.js', FAILURE)));
    expect(await judge(before, run(node(nodeCase('good'))), FILES)).toMatchObject(finding('fail', '1 gone'));
  });

  test('may declare its tests through a helper', async () => {
    const before = run(node(testcase('a.test.js', FAILURE, 'file="a.test.js"', 'test')));
    const after = run(node(testcase('works', '', 'file="helper.js"', 'test')));
    expect((await judge(before, after, { 'a.test.js': 'sharedTests();' })).status).toBe('pass');
  });

  test('may have crashed after its tests were reported', async () => {
    const tests = [nodeCase('a'), nodeCase('b')];
    const before = run(node(...tests, nodeCase('test/tax.test.js', FAILURE)));
    expect((await judge(before, run(node(...tests)), FILES)).status).toBe('pass');
  });
});

describe('many tests', () => {
  const many = (amount, make) => Array.from({ length: amount }, (_, index) => make(index));

  test('10,000 that fail are compared, and their messages are not stored', async () => {
    const failing = many(10_000, (n) => testcase(`group ${n} > t`, `<failure message="${crypto.randomUUID()}"/>`));
    const fixed = many(9_999, (n) => testcase(`group ${n} > t`));
    const { observed, snapshot } = await judge(run(suite(failing)), run(suite(fixed)));
    expect(observed).toContain('9999 tests passed; 1 gone (shop > group 9999 > t)');
    expect((await pack(snapshot)).length).toBeLessThan(100_000);
  });

  test('10,000 classes that do not load are compared', async () => {
    const broken = many(10_000, (n) => testcase('', FAILURE, '', `shop.T${n}`));
    const fixed = many(9_999, (n) => testcase('t', '', '', `shop.T${n}`));
    expect((await judge(run(suite(broken)), run(suite(fixed)))).observed).toContain('1 gone (shop.T9999)');
  });

  test('a report that is nested too deep to read is refused, and does not overflow the stack', () => {
    const deep = `${'<testsuite>'.repeat(50_000)}${GOOD}${'</testsuite>'.repeat(50_000)}`;
    expect(() => readJunitReport(deep, '/project')).toThrow('nested');
  });

  test('long names and messages leave room for every fault, the place and the advice', async () => {
    const long = (kind, inside) => many(9, (n) => testcase(`${kind} ${n} ${'x'.repeat(500)}`, inside));
    const failure = `<failure>${'too long '.repeat(9000)}\n at src/cart.js:12:3</failure>`;
    const before = suite([...long('gone'), ...long('skipped')]);
    const { observed } = await judge(
      run(before),
      run(suite([...long('failed', failure), ...long('skipped', '<skipped/>')])),
      { 'src/cart.js': '' },
    );
    expect(observed).toMatch(
      /9 failed; 9 gone .*9 newly skipped .*\n.* at src\/cart.js:12\n {2}too long .*\n.* make them pass\.$/,
    );
    expect(observed.length).toBeLessThanOrEqual(8000);
  });
});
