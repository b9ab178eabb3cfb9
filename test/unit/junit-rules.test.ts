import { describe, expect, test } from 'vitest';
import { junit } from '../../criteria/junit/junit.ts';
import { outcomesAtBase } from '../../criteria/junit/new-tests.ts';
import { readJunitReport } from '../../criteria/junit/report.ts';
import { withoutCheckoutPath } from '../../criteria/workspace/checkouts.ts';
import { checkReports, newFolder } from '../compat/runners/scenarios.ts';
import { scratchFolder } from '../support/product.ts';

const folder = newFolder(await scratchFolder());

const testcase =
  (inside) =>
  (name, attributes = '') =>
    `<testcase classname="shop" name="${name}" ${attributes}>${inside}</testcase>`;
const [passed, failed, skipped] = ['', '<failure message="expected 988"/>', '<skipped/>'].map(testcase);
const xmlOf = (cases) => `<testsuite>${cases.join('')}</testsuite>`;
const run = (cases, exitCode = cases.join().includes('<failure') ? 1 : 0) => ({ exitCode, reports: [xmlOf(cases)] });
const found = (status, text = '') => ({ status, observed: expect.stringContaining(text) });
const GOOD = passed('good');

async function judge(rules, before, after) {
  const { snapshot, warning } = await checkReports(folder, before, undefined, rules);
  return { ...(await checkReports(folder, after, snapshot, rules)), warning };
}

describe('must_pass', () => {
  const tests = run([passed('cart > rounds up'), passed('tax[a.b]'), passed(' at the top'), skipped('tax[c]')]);

  test.each([
    ['shop > cart > rounds up', found('pass')],
    ['cart > rounds up', found('pass')],
    ['rounds up', found('pass')],
    ['cart > *', found('pass')],
    ['*round*up', found('pass')],
    ['tax[a.b]', found('pass')],
    ['at the top', found('pass')],
    ['rounds', found('fail', '1 of must_pass matched no test (rounds)')],
    ['Rounds up', found('fail', 'matched no test')],
    ['rounds up*up', found('fail', 'matched no test')],
    ['tax[...]', found('fail', 'matched no test')],
    ['tax*', found('fail', '1 of must_pass skipped (shop > tax[c])')],
  ])('%s', async (pattern, finding) => {
    expect(await judge({ must_pass: ['rounds up', pattern] }, tests, tests)).toMatchObject(finding);
  });

  test('does not take a file with no tests for a test', async () => {
    const xml = `<testsuites><testcase classname="test" name="a.test.js"/><!-- duration_ms 1 --></testsuites>`;
    const empty = { exitCode: 0, reports: [xml] };
    expect(await judge({ must_pass: ['a.test*'] }, empty, empty)).toMatchObject(found('fail', 'matched no test'));
  });
});

describe('allow_failing_before', () => {
  const ALLOW = { allow_failing_before: true };
  const [A, B] = ['file="a.js"', 'file="b.js"'];
  const PANIC = testcase('<failure>panic: goroutine 7 [running]:</failure>');

  test.each([
    ['the same test fails', [failed('a')], [failed('a')], found('pass', '1 failed as at the claim (shop > a)')],
    ['another fails', [failed('a'), passed('b')], [passed('a'), failed('b')], found('fail', '1 failed\nshop > b')],
    ['a new test fails', [failed('a')], [failed('a'), failed('b')], found('fail', '1 failed\nshop > b')],
    ['a skipped test now fails', [skipped('a')], [failed('a')], found('fail', '1 failed')],
    ['two of one name both fail', [failed('a'), failed('a')], [failed('a'), failed('a')], found('pass')],
    ['two of one name swap', [failed('a'), passed('a')], [passed('a'), failed('a')], found('fail', 'shares its name')],
    ['a copy fails too', [failed('a')], [failed('a'), failed('a')], found('fail', '2 failed')],
    ['files tell two apart', [failed('a', A), passed('a', B)], [passed('a', B), failed('a', A)], found('pass')],
    ['two in two files swap', [failed('a', A), passed('a', B)], [passed('a', A), failed('a', B)], found('fail')],
    ['a failure becomes a panic', [failed('a')], [PANIC('a')], found('fail', 'a panic')],
    ['a hook fails', [failed('c'), skipped('c > a')], [failed('c'), skipped('c > a')], found('fail', 'a failed hook')],
  ])('%s', async (_, before, after, finding) => {
    expect(await judge(ALLOW, run([GOOD, ...before]), run([GOOD, ...after]))).toMatchObject(finding);
  });

  const FAILING = [GOOD, failed('a')];

  test('covers only the exit code of the baseline, and only while a test fails', async () => {
    expect(await judge(ALLOW, run(FAILING, 8), run(FAILING, 8))).toMatchObject(found('pass'));
    expect(await judge(ALLOW, run(FAILING), run(FAILING, 2))).toMatchObject(found('fail', 'exit code 2'));
    expect(await judge(ALLOW, run(FAILING), run([GOOD, passed('a')], 1))).toMatchObject(found('fail', 'exit code 1'));
  });

  test('gives way to must_pass and min_tests', async () => {
    const under = (rules) => judge({ ...ALLOW, ...rules }, run(FAILING), run(FAILING));
    expect(await under({ must_pass: ['a'] })).toMatchObject(found('fail', 'Each name in must_pass'));
    expect(await under({ min_tests: 2 })).toMatchObject(found('fail', 'the least is 2'));
  });

  test('warns at the claim of a file that does not load', async () => {
    const broken = run([GOOD, '<testcase classname="tax" name=""><failure/></testcase>']);
    expect(await judge(ALLOW, broken, broken)).toMatchObject({
      ...found('fail', 'a file that does not load'),
      warning: expect.stringContaining('tax may not go on failing'),
    });
  });
});

test.each([
  ['a file that does not load', ['<testcase classname="shop" name=""><failure/></testcase>'], 'Fix the file or hook'],
  ['a hook that fails', [failed('c'), skipped('c > a')], 'Fix the file or hook'],
  ['their removal', [], 'Restore the tests'],
])('tests that are missing after %s get the advice that fits', async (_, after, advice) => {
  expect(await judge({}, run([GOOD, passed('c > a')]), run([GOOD, ...after]))).toMatchObject(found('fail', advice));
});

test.each([[[{ suite: 'shop', name: 'good', outcome: 'passed' }]], [null]])(
  'the baseline %j of 0.2.0 sends the task to an operator, and no test is run',
  async (before) => {
    expect(await junit.check({ run: 'false', report: 'junit.xml' }, {}, before)).toMatchObject({
      ...found('error', 'amend with rebaseline: true'),
      lasting: true,
    });
  },
);

test.each([
  ['a failure', failed('a', 'file="988.js"'), 'fail'],
  ['an outcome that is not known', passed('a', 'status="988"'), 'error'],
])('with hidden files, %s is given by name alone', async (_, entry, status) => {
  const { snapshot } = await checkReports(folder, run([GOOD]));
  const shown = await checkReports(folder, run([GOOD, entry]), snapshot);
  const hidden = await checkReports(folder, run([GOOD, entry]), snapshot, { hidesOutput: true });
  expect([shown, hidden]).toMatchObject([found(status, '988'), found(status, '(shop > a)')]);
  expect(hidden.observed).not.toContain('988');
});

describe('on the base commit', () => {
  const entriesOf = (cases) => readJunitReport(xmlOf(cases), folder).entries;
  const NOT_BUILT = failed('[build failed]');

  test.each([
    ['a Go test and its subtest are one', ['T', 'T/a'], [], [failed('T'), failed('T/a')], { failed: 1 }],
    ["an old test's failure is not its copy's", ['a'], [failed('a')], [failed('a'), passed('a')], { passed: 1 }],
    ['a skip shows nothing', ['a'], [], [skipped('a')], { notRun: 1 }],
    ['nor does an absence', ['a'], [], [failed('other')], { notRun: 1 }],
    ['a package that does not build', ['a'], [], [NOT_BUILT], { notLoaded: 1 }],
    ['another package that does not build', ['a'], [], [NOT_BUILT.replace('shop', 'tax')], { notRun: 1 }],
    ['a test outside the files', ['outside'], [], [NOT_BUILT], { notRun: 1 }],
    ['a test that passed before its package failed', ['a'], [], [passed('a'), failed('TestMain')], { passed: 1 }],
  ])('%s', (_, names, old, atBase, counts) => {
    const outcomes = outcomesAtBase(
      entriesOf(names.map((name) => passed(name))),
      { ending: { exitCode: 1 }, report: { entries: entriesOf(atBase) } },
      { entries: entriesOf(old) },
      [{ path: 'shop_test.go', mentions: ({ name }) => name !== 'outside' }],
    );
    const lengths = Object.entries(outcomes).flatMap(([kind, { length }]) => (length > 0 ? [[kind, length]] : []));
    expect(Object.fromEntries(lengths)).toEqual(counts);
  });
});

test.each([
  ['reads %/app/a.json', 'reads app/a.json'],
  ['in %', 'in .'],
  ['/elsewhere/a.json', '/elsewhere/a.json'],
])("a checkout's path is left out of the name %s", (name, stable) => {
  const top = '/tmp/countersign-checkouts-0/ab-1-cd-Ef/2/my shop';
  expect(withoutCheckoutPath(name.replace('%', top), `${top}/app`)).toBe(stable);
});

test.each([encodeURI, encodeURIComponent, (path) => path.replace(/[/ ]/g, '.')])(
  "a checkout's path is the same in every round after a tool has escaped it (%#)",
  (escaped) => {
    const [first, second] = ['ab-1-cd-Ef/1', 'ab-2-gh-Ij/12']
      .map((round) => `/tmp/countersign-checkouts-0/${round}/my shop`)
      .map((top) => withoutCheckoutPath(escaped(`${top}/a.js`), top));
    expect(first).toBe(second);
  },
);
