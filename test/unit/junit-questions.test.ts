import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { checkReports, newFolder } from '../compat/runners/scenarios.ts';
import { writeFiles } from '../support/files.ts';
import { scratchFolder } from '../support/product.ts';

const workspace = await scratchFolder();

const passed = (name, suite = 'shop') => `<testcase classname="${suite}" name="${name}"/>`;
const failed = (name, text = 'Error: off') =>
  `<testcase classname="shop" name="${name}"><failure>${text}</failure></testcase>`;
const skipped = (name) => `<testcase classname="shop" name="${name}"><skipped/></testcase>`;
const run = (cases, more = {}) => ({
  exitCode: cases.join().includes('<failure') ? 1 : 0,
  reports: [`<testsuite>${cases.join('')}</testsuite>`],
  ...more,
});
const NO_REPORT = { exitCode: 1, reports: [] };
const GOOD = passed('good');

/** Gives the status, or the question. `changes` are written after the claim, or deleted if null. */
async function judge(before, after, { files = {}, changes = {}, ...rules } = {}) {
  const folder = newFolder(workspace);
  writeFiles(folder, files);
  const { snapshot } = await checkReports(folder, before, undefined, rules);
  for (const [path, text] of Object.entries(changes)) {
    if (text === null) rmSync(join(folder, path));
    else writeFiles(folder, { [path]: text });
  }
  const { status, question, observed } = await checkReports(folder, after, snapshot, rules);
  return `${question ? 'asks' : status}: ${observed}`;
}

test.each([
  ['a time', 'at 1799999991', 'at 1799999992', 'at 1799999993', 'pass'],
  ['a random id', 'user 3f2a-9c', 'user b7e1-0d', 'user 88aa-f1', 'pass'],
  ['a date, or a case that was changed', 'on 2027-01-01', 'on 2027-01-02', 'on 2027-01-02', 'asks'],
  ['a random word', 'greets Ann', 'greets Bob', 'greets Eve', 'asks'],
  ['nothing that changes', 'hard', 'easy', 'easy', 'fail'],
])('a name with %s', async (_, first, second, third, status) => {
  const after = run([GOOD, passed(second)], { again: run([GOOD, passed(third)]) });
  expect(await judge(run([GOOD, passed(first)]), after)).toMatch(new RegExp(`^${status}: `));
});

test('a changing name hides neither a deleted test nor a skipped one', async () => {
  const before = run([passed('at 101'), passed('at 102'), GOOD]);
  const twice = (cases) => run([...cases(103), GOOD], { again: run([...cases(105), GOOD]) });
  expect(
    await judge(
      before,
      twice((n) => [passed(`at ${n}`)]),
    ),
  ).toMatch(/^fail: .*2 gone/);
  expect(
    await judge(
      before,
      twice((n) => [passed(`at ${n}`), skipped(`at ${n + 1}`)]),
    ),
  ).toMatch(/^fail: /);
});

describe('beside a failure that is allowed,', () => {
  const ALLOW = { allow_failing_before: true };
  const before = run([GOOD, failed('a')], { output: 'FAIL a (12ms)\nError: off\n1 failed' });
  const printing = (output, text) => run([GOOD, failed('a', text)], { output });

  test('a new error in the output is a question, which quotes it unless files are hidden', async () => {
    const after = printing(`${before.output}\nsrc/a.ts(1,2): error TS2322: wrong`);
    expect(await judge(before, after, ALLOW)).toMatch(/^asks: .*claim:\nsrc\/a.ts\(1,2\): error TS2322: wrong$/s);
    expect(await judge(before, after, { ...ALLOW, hidesOutput: true })).toMatch(/^asks: .*at the claim\.$/s);
  });

  test("other times, totals and passing tests, and that test's new message, are not", async () => {
    const after = printing(
      '✓ reports an error\nFAIL a (9ms)\nTypeError: other\n1 failed | 2 passed',
      'TypeError: other',
    );
    expect(await judge(before, after, ALLOW)).toMatch(/^pass: /);
  });

  test.each([
    ['pytest -x --junitxml=junit.xml', {}, 'asks'],
    ['pytest --junitxml=junit.xml', { 'pytest.ini': 'addopts = -q --maxfail=1' }, 'asks'],
    ['npx vitest run --reporter=junit && npx eslint .', {}, 'asks'],
    ['npm test', { 'package.json': '"test": "jest --bail"' }, 'asks'],
    ['cargo nextest run', {}, 'asks'],
    ['mvn -q test', { 'pom.xml': '<modules>' }, 'asks'],
    ['mvn -q test -pl cart', { 'pom.xml': '<modules>' }, 'pass'],
    ['cargo nextest run --no-fail-fast', {}, 'pass'],
    ['npx jest', { 'package.json': '"quick": "jest --bail"' }, 'pass'],
    ['set -x; rm -f junit.xml; npm i jest-junit && npx jest --reporters=jest-junit', {}, 'pass'],
  ])('%s with %j: %s', async (command, files, status) => {
    expect(await judge(before, before, { ...ALLOW, run: command, files })).toMatch(new RegExp(`^${status}: `));
  });
});

test('a test that the baseline did not reach, since it stopped at a failure, may not be deleted', async () => {
  const files = { 'test_a.py': 'def test_a(): pass\ndef test_b(): pass' };
  const rules = { run: 'pytest -x', files, changes: { 'test_a.py': 'def test_a(): pass' } };
  expect(await judge(run([failed('test_a')]), run([passed('test_a')]), rules)).toMatch(/^fail: .*fewer tests enabled/);
});

describe('after a baseline with no report,', () => {
  const GO = { 'cart/a_test.go': 'func TestA(t *T) {}', 'tax/b_test.go': 'func TestB(t *T) {}' };
  const BOTH = run([passed('TestA'), passed('TestB/one')]);

  test.each([
    ['Go', 'b_test.go', 'func TestNAME(t *T) {}', 'Test'],
    ['Rust', 'src/lib.rs', '#[test]\n#[should_panic]\nfn NAME() {}', 'tests::'],
    ['Java', 'BTest.java', '@Test\n@DisplayName("x")\nvoid NAME() {}', ''],
    ['JavaScript', 'b.test.js', "test('NAME', () => {});", ''],
  ])('a test in %s that takes the place of another is a question', async (_, path, text, prefix) => {
    const files = { [path]: text.replace('NAME', 'Hard') };
    expect(await judge(NO_REPORT, run([passed(`${prefix}Hard`)]), { files })).toMatch(/^pass: /);
    const changes = { [path]: text.replace('NAME', 'Easy') };
    expect(await judge(NO_REPORT, run([passed(`${prefix}Easy`)]), { files, changes })).toMatch(/^asks: .* > \w*Hard$/s);
  });

  test('a test file that does not run is a question, unless the command or its kind explains that', async () => {
    const one = run([passed('TestA')]);
    expect(await judge(NO_REPORT, BOTH, { files: GO })).toMatch(/^pass: /);
    expect(await judge(NO_REPORT, one, { files: GO, run: 'go test ./...' })).toMatch(/^asks: .* tax\/b_test.go$/s);
    expect(await judge(NO_REPORT, one, { files: GO, run: 'go test ./cart/...' })).toMatch(/^pass: /);
    const files = { ...GO, 'e2e/shop.spec.ts': "test('buys', () => {});" };
    expect(await judge(NO_REPORT, BOTH, { files })).toMatch(/^pass: /);
  });

  test('a change to tests in an unknown language is a question', async () => {
    const files = { 'test/cart_test.exs': 'hard' };
    expect(await judge(NO_REPORT, run([GOOD]), { files, changes: { 'test/new_test.exs': '' } })).toMatch(/^pass: /);
    expect(await judge(NO_REPORT, run([GOOD]), { files, changes: { 'test/cart_test.exs': null } })).toMatch(/^asks: /);
  });
});

test.each([
  ['is empty', '', 'fail: 0 tests passed; the least is 1'],
  ['only imports', "import assert from 'node:assert';", 'fail: 0 tests passed'],
  ['ends before its tests', "process.exit(0);\ntest('a', () => assert(false));", 'fail: 0 tests passed'],
  ['is a script that asserts', "import assert from 'node:assert';\nassert(1);", 'pass: 1 test passed'],
])('node lists a file that %s as a test that passed', async (_, text, found) => {
  const listed = {
    exitCode: 0,
    reports: [`<testsuites>${passed('a.test.js', 'test')}<!-- duration_ms 1 --></testsuites>`],
  };
  expect(await judge(listed, listed, { files: { 'a.test.js': text } })).toContain(found);
});
