import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PROJECT } from '../../support/cli.ts';
import { writeFiles } from '../../support/files.ts';
import { refusal, startProduct, unique } from '../../support/product.ts';

const { ada, workspace, create } = await startProduct({ configure: () => ({ COUNTERSIGN_ALLOW_COMMANDS: 'true' }) });

const testcase = (name, inside = '') => `<testcase classname="suite" name="${name}">${inside}</testcase>`;
const report = (...cases) => `<testsuite>${cases.join('')}</testsuite>`;
const TEN = Array.from({ length: 10 }, (_, index) => testcase(`t${index}`));

/** The project's "tests" are a script that copies next.xml to the report. */
async function attempt(before, after, criterion) {
  const folder = join(workspace, unique('project'));
  writeFiles(folder, { 'test.sh': 'cp next.xml report.xml', 'pom.xml': '<project/>', ...before });
  const criteria = [{ type: 'junit', run: 'sh test.sh', report: 'report.xml', ...criterion }];
  const id = await create({ workspace: folder, criteria });
  await ada.claim(id);
  writeFiles(folder, after);
  const { state, verification } = await ada.complete(id, { result: 'All tests pass.' });
  return { state, folder, observed: verification.checks[0].observed };
}

test.each([
  ['the failing test is fixed', { 'next.xml': report(...TEN) }, 'verified', '10 tests passed'],
  ['it still fails', {}, 'rejected', '1 failed\nsuite > t0'],
  ['one of ten is deleted', { 'next.xml': report(...TEN.slice(1)) }, 'rejected', '9 tests passed; 1 gone (suite > t0)'],
  ['another takes its place', { 'next.xml': report(TEN[1], ...TEN.slice(1)) }, 'rejected', '1 gone (suite > t0)'],
  [
    'it is skipped',
    { 'next.xml': report(testcase('t0', '<skipped/>'), ...TEN.slice(1)) },
    'rejected',
    '1 newly skipped',
  ],
  ['the script is edited to exit 0', { 'test.sh': 'exit 0' }, 'rejected', 'this run wrote no report.xml'],
  ['a green report is left lying', { 'test.sh': 'exit 0', 'report.xml': report(...TEN) }, 'rejected', 'wrote no'],
  [
    'that report is touched',
    { 'test.sh': 'touch report.xml', 'report.xml': report(...TEN) },
    'rejected',
    'not well-formed',
  ],
  ['the report is cut off', { 'next.xml': report(...TEN).slice(0, -5) }, 'rejected', 'not well-formed'],
  [
    'the run fails after all',
    { 'next.xml': report(...TEN), 'test.sh': 'cp next.xml report.xml; exit 3' },
    'rejected',
    'exit code 3',
  ],
])('%s', async (_, change, state, observed) => {
  const failing = { 'next.xml': report(testcase('t0', '<failure/>'), ...TEN.slice(1)) };
  expect(await attempt(failing, change)).toMatchObject({ state, observed: expect.stringContaining(observed) });
});

test('no tests are no pass, and min_tests counts those that ran', async () => {
  expect((await attempt({}, { 'next.xml': report() })).state).toBe('rejected');
  const skippedOne = { 'next.xml': report(...TEN, testcase('later', '<skipped/>')) };
  expect((await attempt(skippedOne, {}, { min_tests: 10 })).state).toBe('verified');
  expect((await attempt(skippedOne, {}, { min_tests: 11 })).state).toBe('rejected');
});

test('a file that did not load at the baseline may be fixed, and may not be deleted', async () => {
  const broken = { 'next.xml': report('<testcase classname="" name="suite"><error/></testcase>') };
  expect((await attempt(broken, { 'next.xml': report(...TEN) })).state).toBe('verified');
  const other = { 'next.xml': report('<testcase classname="suite_old" name="t"/>') };
  expect((await attempt(broken, other)).observed).toContain('1 gone (suite)');
});

test('a failed hook or teardown is no test that could go missing', async () => {
  const failed = (name) => testcase(name, '<failure/>');
  const cases = [failed('cart'), testcase('cart > a', '<skipped/>'), failed('b'), failed('b')];
  const before = { 'next.xml': `<testsuite name="pytest">${cases.join('')}</testsuite>` };
  expect((await attempt(before, { 'next.xml': report(testcase('cart > a'), testcase('b')) })).state).toBe('verified');
});

test('pytest is told to go on past a file that does not import', async () => {
  const script = 'case $PYTEST_ADDOPTS in *--continue-on-collection-errors) cp next.xml report.xml; esac';
  expect((await attempt({ 'test.sh': script, 'next.xml': report(...TEN) }, {})).state).toBe('verified');
});

test('a baseline that lists no test warns, and so does the pass that follows', async () => {
  const folder = join(workspace, unique('project'));
  writeFiles(folder, { 'test.sh': 'echo does not compile; exit 1', 'a.test.js': "test('t0', () => {});" });
  const id = await create({
    workspace: folder,
    criteria: [{ type: 'junit', run: 'sh test.sh', report: 'report.xml' }],
  });
  await ada.claim(id);
  expect((await ada.get(id)).baseline.warnings).toEqual([
    expect.stringMatching(/this run wrote no report.xml.*does not compile.*1 test file/s),
  ]);
  writeFiles(folder, { 'test.sh': 'cp next.xml report.xml', 'next.xml': report(...TEN) });
  const { state, verification } = await ada.complete(id, { result: 'All tests pass.' });
  expect([state, verification.checks[0].observed]).toEqual(['verified', expect.stringContaining('only counted')]);
});

test('a baseline that hangs refuses the claim', async () => {
  await refusal(attempt({ 'test.sh': 'sleep 600' }, {}, { timeout: '200ms' }), 'unavailable', 'no end within');
});

test("what the task's own checks write is not the agent's doing", async () => {
  const folder = join(workspace, unique('project'));
  writeFiles(folder, { 'tests/next.xml': report(...TEN) });
  const criteria = [
    { type: 'files_unchanged', paths: ['tests'] },
    {
      type: 'junit',
      cwd: 'tests',
      run: 'cp next.xml out.xml; echo "<!-- $(od -An -N8 /dev/urandom) -->" >> out.xml',
      report: 'out.xml',
    },
    { type: 'command', run: 'touch tests/last.log' },
  ];
  const id = await create({ workspace: folder, criteria });
  await ada.claim(id);
  await ada.check(id);
  expect((await ada.complete(id, { result: 'done' })).state).toBe('verified');
});

test("of Maven's reports, a deleted class's stale one does not count, and other XML is left alone", async () => {
  const writes = (...names) => names.map((name) => `echo '${report(testcase(name))}' > TEST-${name}.xml`).join('\n');
  const { observed, folder } = await attempt(
    { 'test.sh': writes('a', 'b') },
    { 'test.sh': writes('a') },
    { report: '*.xml' },
  );
  expect(observed).toMatch(/^1 test passed; 1 gone \(suite > b\)\nRestore/);
  expect(existsSync(join(folder, 'pom.xml'))).toBe(true);
});

test('a real run of vitest, in which the failing test is then skipped', async () => {
  const run = `node ${PROJECT}node_modules/vitest/vitest.mjs run --globals --reporter=junit --outputFile=report.xml`;
  const tests = (modifier) => ({
    'a.test.js': `test('good', () => {}); test${modifier}('hard', () => expect(1).toBe(2));`,
  });
  expect(await attempt(tests(''), tests('.skip'), { run })).toMatchObject({
    state: 'rejected',
    observed: expect.stringContaining('1 test passed; 1 newly skipped (a.test.js > hard)\n'),
  });
});
