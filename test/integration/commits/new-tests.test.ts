import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { writeFiles } from '../../support/files.ts';
import { refusal, scratchFolder, startProduct } from '../../support/product.ts';
import { CART, CART_TESTS, createRepository, FIXED, testOf } from '../../support/repository.ts';

const notes = await scratchFolder();
const { ada, workspace, create } = await startProduct({
  configure: () => ({ COUNTERSIGN_ALLOW_COMMANDS: 'true', COUNTERSIGN_SANDBOX_ALLOW: notes }),
});

const found = (status, words = '') => ({ status, observed: expect.stringContaining(words) });
const testWith = (name, body, first = '') => `${first}\nrequire('node:test').test('${name}', (t) => { ${body} });\n`;

/** Its tests pass, although it has the bug. */
const GREEN = { ...CART, 'test/cart.test.js': testOf('rounds down', 1.2, 1) };
const FIX = { 'src/cart.js': FIXED };
const PROOF = { 'test/up.test.js': testOf('rounds up', 1.6, 2) };
const TAX = { 'src/tax.js': '' };
const taxTest = (name) => testWith(name, '', `require('../src/tax.js');`);

async function start(fields = {}, files = GREEN) {
  const repository = createRepository(workspace, files);
  const criteria = [{ ...CART_TESTS, new_tests: { files: ['**/*.test.js'] }, ...fields }];
  const id = await create({ commit: true, workspace: repository.name, criteria });
  const task = await ada.claim(id);
  async function checkAfter(changes) {
    repository.commit(changes);
    return (await ada.check(id)).checks[0];
  }
  return { ...repository, id, task, checkAfter };
}

test('a fix is verified once a new test fails without it', async () => {
  const { id, task, checkAfter } = await start();
  expect(task.baseline.passed_before_work).toBe(false);
  expect(await checkAfter(FIX)).toMatchObject(found('fail', 'no file of new_tests has changed'));
  expect(await checkAfter({ 'test/idle.test.js': testOf('keeps 3', 3, 3) })).toMatchObject(
    found('fail', '1 passed there (test > keeps 3)'),
  );
  expect(await checkAfter(PROOF)).toMatchObject(
    found('pass', '1 new test failed on the base commit (test > rounds up)'),
  );
  expect((await ada.complete(id, { result: 'done' })).state).toBe('verified');
});

test.each([
  ['an old test is renamed', { 'test/cart.test.js': PROOF['test/up.test.js'] }, found('fail', '1 gone')],
  ['an old test is edited', { 'test/cart.test.js': testOf('rounds down', 1.6, 2) }, found('fail', '0 new tests')],
  [
    'the new file has no test',
    { 'test/up.test.js': `require('../src/tax.js');`, ...TAX },
    found('fail', '0 new tests'),
  ],
  ['the test imports a new module', { 'test/tax.test.js': taxTest('taxes'), ...TAX }, found('pass', '1 did not load')],
  [
    'the test needs only a new helper',
    { 'test/helper.js': 'exports.a = 1;', 'test/idle.test.js': testWith('idles', '', `require('./helper.js');`) },
    found('fail', '1 passed there'),
  ],
  [
    'the test skips itself on the base commit',
    { 'test/up.test.js': testWith('a', `if (require('../src/cart.js').round(1.6) < 2) t.skip();`) },
    found('fail', '1 did not run there'),
  ],
  [
    'the test is outside the files',
    { 'test/up.js': PROOF['test/up.test.js'], 'test/cart.test.js': `${GREEN['test/cart.test.js']}\n` },
    found('fail', '1 did not run there'),
  ],
])('%s', async (_, changes, finding) => {
  expect(await (await start()).checkAfter({ ...FIX, ...changes })).toMatchObject(finding);
});

test('min counts only the tests that fail on the base commit, with files relative to the workspace', async () => {
  const inApp = (files) => Object.fromEntries(Object.entries(files).map(([path, text]) => [`app/${path}`, text]));
  const { checkAfter } = await start({ cwd: 'app', new_tests: { min: 2, files: ['app/test'] } }, inApp(GREEN));
  expect(await checkAfter(inApp({ ...FIX, ...PROOF, 'test/idle.test.js': testOf('keeps 3', 3, 3) }))).toMatchObject(
    found('fail', 'and the least is 2'),
  );
  expect(await checkAfter(inApp({ ...TAX, 'test/tax.test.js': taxTest('taxes') }))).toMatchObject(
    found('pass', '2 new tests'),
  );
});

test('an old test whose file did not load at the claim is not new', async () => {
  const { checkAfter } = await start({}, { ...GREEN, 'test/tax.test.js': taxTest('taxes') });
  expect(await checkAfter({ ...TAX, 'test/tax.test.js': `${taxTest('taxes')}\n` })).toMatchObject(
    found('fail', '0 new tests'),
  );
  expect(await checkAfter({ 'test/tax.test.js': taxTest('taxes') + taxTest('exempts') })).toMatchObject(
    found('pass', '1 new test failed on the base commit (test > exempts)'),
  );
});

test('a test file that the commit deletes is deleted on the base commit too', async () => {
  const { git, checkAfter } = await start({ run: `test $(ls test | wc -l) = 1 && ${CART_TESTS.run}` });
  git('mv', 'test/cart.test.js', 'test/moved.test.js');
  const moved = GREEN['test/cart.test.js'] + testWith('idles', '');
  expect(await checkAfter({ 'test/moved.test.js': moved })).toMatchObject(found('fail', '1 passed there'));
});

test("a test may have the checkout's path in its name", async () => {
  const files = { ...GREEN, 'test/path.test.js': `require('node:test').test('reads ' + __filename, () => {});` };
  expect(await (await start({}, files)).checkAfter({ ...FIX, ...PROOF })).toMatchObject(found('pass', '1 new test'));
});

describe('a run on the base commit', () => {
  /** Runs `command` first, in each checkout after the claim that lacks the fix. */
  async function brokenBy(name, command, files = GREEN) {
    const run = `if [ -e ${join(notes, name)} ] && grep -q floor src/cart.js; then ${command}; fi; ${CART_TESTS.run}`;
    const { checkAfter } = await start({ run }, files);
    writeFiles(notes, { [name]: '' });
    return checkAfter({ ...FIX, ...PROOF });
  }

  test('shows nothing if it writes no report without the new tests either', async () => {
    expect(await brokenBy('no-report', 'exit 1')).toMatchObject(
      found('error', 'without them the run writes no report'),
    );
  });

  test('shows nothing if old tests fail without the new tests too', async () => {
    expect(await brokenBy('outage', 'rm src/cart.js')).toMatchObject(found('error', 'there (test > rounds down)'));
  });

  test('shows nothing if it is killed', async () => {
    expect(await brokenBy('crash', 'kill -USR1 $$')).toMatchObject(found('fail', 'the run did not finish'));
  });

  test('may write no report because of the new tests, as when they do not compile', async () => {
    expect(await brokenBy('compiler', 'test ! -e test/up.test.js || exit 1')).toMatchObject(
      found('pass', '1 did not load'),
    );
  });
});

test.each([
  [false, { new_tests: { files: ['test'] } }, 'needs a task with "commit: true"'],
  [true, { new_tests: { min: 1 } }, 'new_tests.files'],
  [true, { new_tests: { files: ['!src'] } }, 'needs a path or glob that has no "!"'],
  [true, { new_tests: { min: 0, files: ['test'] } }, 'new_tests.min'],
  [true, { must_pass: [] }, 'must_pass: needs a test name'],
  [true, { must_pass: 'rounds' }, 'must_pass: needs a list'],
])('with commit: %s, %j is refused', (commit, fields, message) =>
  refusal(create({ commit, criteria: [{ ...CART_TESTS, ...fields }] }), 'invalid', message),
);
