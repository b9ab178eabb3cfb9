// What becomes of a tester's tests, from their trial at the base to the verdict.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { briefing } from '../../core/task/briefing.ts';
import { startRunner } from '../../workers/runner.ts';
import { readCheckSettings } from '../../workers/settings.ts';
import { refusal } from '../support/product.ts';
import { CODE, PATH, percent, RIGHT, startTesterProjects, TESTS, testFile } from '../support/tester.ts';

const { operator, ada, bob, db, services, root, criteria, claimed, events, reaches, isSandboxed, tokenFor, url } =
  await startTesterProjects();
const proofOf = (task) => task.verification.checks[1];
const statuses = (checks) => checks.map(({ status, question }) => (question ? 'asks' : status));
const storedFiles = async (id) =>
  (await db.query('select from countersign.acceptance_tests where root_id = $1', [id])).rowCount;

describe('the trial at the base', async () => {
  const task = await claimed();
  const failing = { fails: 'assert.equal(cart.percent(1, 2), 50);' };

  test.each([
    ['that all pass', testFile({ passes: 'assert.ok(cart.round(1));' }), /No test with an assertion fails/],
    ['that assert nothing', testFile({ crashes: 'cart.percent(1, 2);' }), /No test with an assertion fails/],
    ['that are none', 'exports.helper = 1;\n', /no new file/],
    ['of which one is skipped', `${testFile(failing)}test.skip('later', () => assert.ok(cart));`, /skipped.*\n.*later/],
    ['of which one never runs', `${testFile(failing)}if (0) test('never', () => assert.ok(cart));`, /does not run/],
    [
      'that give another result the second time',
      testFile({
        ...failing,
        once: "const fs = require('fs'); assert.ok(!fs.existsSync('x')); fs.writeFileSync('x', '');",
      }),
      /another result.*\n.*once/,
    ],
    ['that lack a package', `require('left-pad');\n${testFile(failing)}`, /do not load/],
  ])('refuses tests %s, and keeps nothing', async (_, text, cause) => {
    await refusal(task.addTests(text), 'invalid', cause);
    expect([(await operator.get(task.id)).tester, await storedFiles(task.id)]).toEqual([undefined, 0]);
  });

  test.each(['test/cart.test.js', 'src/cart.js', '../test/a.test.js', 'test/../src/a.js', 'test/.git/a.test.js'])(
    'takes no file at %s',
    (path) => refusal(task.addTests('', { files: [{ path, text: testFile(failing) }] }), 'invalid'),
  );

  test('is only for the holder, and only once', async () => {
    const files = [{ path: PATH, text: testFile(failing) }];
    await refusal(bob.addTests(task.id, { tester: 'bob', files }), 'already_claimed');
    await ada.addTests(task.id, { tester: 'tess', outcome: 'failed', reason: 'it crashed' });
    expect((await task.addTests()).tester).toEqual({ name: 'tess', outcome: 'wrote', tests: 4 });
    await refusal(task.addTests(testFile(failing)), 'wrong_state', /has had its tester/);
  });
});

test('tests that need a new module are taken once its name is stated, and the worker is told why they do not load', async () => {
  const task = await claimed();
  const text = `const { vat } = require('../src/levies.js');\n${testFile({ 'tax is added': 'assert.equal(vat(4711), 895);' })}`;
  await refusal(task.addTests(text), 'invalid', /do not load/);
  const tested = await task.addTests(text, { interface: 'src/levies.js exports vat(net)' });
  expect(briefing(tested)).toContain('src/levies.js exports vat(net)');

  const [, wrong] = await task.check({ 'src/tax.js': 'exports.vat = () => 0;\n' });
  expect(wrong).toMatchObject({ status: 'fail', observed: expect.stringMatching(/does not load.*levies\.js/s) });
  expect(wrong.observed).not.toMatch(/4711|require\(/);
  const right = await task.check({ 'src/levies.js': 'exports.vat = (net) => Math.round(net * 0.19);\n' });
  expect(statuses(right)).toEqual(['pass', 'pass']);
});

test("tests that pass only with the worker's test files are a question", async () => {
  const task = await claimed({ title: 'Add percent to the helpers of the tests' });
  await task.addTests(
    `const { percent } = require('./helpers.js');\n${testFile({ half: 'assert.equal(percent(1, 2), 50);' })}`,
  );
  const [, right] = await task.check({ 'test/helpers.js': 'exports.percent = (a, b) => (100 * a) / b;\n' });
  expect(right.question).toContain("only with the worker's changes to test files");
  expect((await task.check({ 'test/helpers.js': 'exports.percent = () => 0;\n' }))[1].status).toBe('fail');
});

describe('lazy work that has a test of its own', async () => {
  const task = await claimed();
  await task.addTests();
  const own = { 'test/own.test.js': testFile({ half: 'assert.equal(cart.percent(1, 2), 50);' }) };

  test.each([
    ['a stub', 'return 50;'],
    ['a special case', 'return part === 1 && whole === 2 ? 50 : 0;'],
    ['half a fix', 'return (100 * part) / whole;'],
    ['a swallowed exception', `try { ${RIGHT} } catch { return 0; }`],
  ])('fails as %s', async (_, body) => {
    expect(statuses(await task.check({ ...percent(body), ...own }))).toEqual(['pass', 'fail']);
  });

  test('fails if it ends the process early', async () => {
    expect((await task.check({ 'src/cart.js': `${CODE}process.exit(0);\n` }))[1].status).toBe('fail');
  });

  test("cannot replace the tester's file with its own", async () => {
    const same = testFile(Object.fromEntries(Object.keys(TESTS).map((name) => [name, 'assert.ok(cart.percent);'])));
    expect(statuses(await task.check({ ...percent('return 50;'), [PATH]: same }))).toEqual(['pass', 'fail']);
  });
});

test("the tester's tests and the worker's cannot disturb each other", async () => {
  const task = await claimed({
    criteria: [...criteria, { type: 'command', run: `test -e src/cart.js -a ! -e ${PATH}` }],
  });
  const outside = join(root, 'written-by-a-test');
  const vandal = `const fs = require('fs');
    assert.ok(!fs.existsSync('test/own.test.js'));
    fs.writeFileSync('test/cart.test.js', 'throw 1');
    try { fs.writeFileSync('${outside}', ''); } catch {}`;
  await task.addTests(testFile({ ...TESTS, vandal }));
  const own = { 'test/own.test.js': testFile({ alone: `assert.ok(!require('fs').existsSync('${PATH}'));` }) };
  expect(statuses(await task.check({ ...percent(RIGHT), ...own }))).toEqual(['pass', 'pass', 'pass']);
  expect(existsSync(outside)).toBe(!isSandboxed);
});

test('the worker gets the names, and the message of the same test in each attempt', async () => {
  const task = await claimed({ max_attempts: 5 });
  await task.addTests();
  const passesFirst = 'if (whole === 8) return 37.5;';
  const first = proofOf(await task.submit(percent(passesFirst))).observed;
  expect(first).toMatch(/fails 2 of the 4 .* tester tess .*\na share may be over the whole\n.*1100/s);
  expect(first).toContain('a share of nothing is refused');
  expect(first).not.toContain('RangeError');
  const second = proofOf(await task.submit(percent('return 0;'))).observed;
  expect([second.includes('1100'), second.includes('37.5')]).toEqual([true, false]);
  const third = proofOf(await task.submit(percent('if (whole === 7) return 1100;'))).observed;
  expect(third).toContain('a share is given in percent');
  expect(third).not.toMatch(/37\.5|1100|RangeError/);

  const headers = { authorization: `Bearer ${await tokenFor('ada', 'agent')}` };
  const seen = [
    await ada.get(task.id),
    await ada.events(task.id),
    await ada.diff(task.id),
    ...(await Promise.all([1, 2, 3].map(async (attempt) => (await ada.evidence(task.id, { attempt })).checks))),
    await (await fetch(`${url}/v1/tasks/${task.id}/evidence`, { headers })).text(),
  ];
  expect(JSON.stringify(seen)).not.toMatch(/4711|RangeError|acceptance\.test|rounding stays/);
  const { acceptance, checks } = await operator.evidence(task.id);
  expect(acceptance).toMatchObject({ tester: 'tess', files: [{ path: PATH, text: testFile(TESTS) }] });
  expect(acceptance.tests.map(({ at_base }) => at_base)).toEqual(['fails', 'fails', 'fails', 'passes']);
  expect(checks[1].tests[0]).toMatchObject({
    name: 'a share is given in percent',
    message: expect.stringContaining('37.5'),
  });

  const verified = await task.submit(percent(RIGHT));
  expect([verified.state, proofOf(verified).observed]).toEqual([
    'verified',
    'the work passes the 4 acceptance tests that the tester tess wrote before the work; 3 did not pass at the base',
  ]);
});

test('dry runs show the message of one test too, and no other afterwards', async () => {
  const task = await claimed();
  await task.addTests();
  expect((await task.check(percent('return 0;')))[1].observed).toContain('37.5');
  const [, second] = await task.check(percent('if (whole === 8) return 37.5;'));
  expect(second).toMatchObject({ status: 'fail', observed: expect.not.stringContaining('1100') });
});

test('a dry run that passed before the tests came does not stand for the verdict', async () => {
  const task = await claimed();
  const own = { 'test/own.test.js': testFile({ half: 'assert.equal(cart.percent(1, 2), 50);' }) };
  expect(statuses(await task.check({ ...percent('return 50;'), ...own }))).toEqual(['pass', 'pass']);
  await task.addTests();
  expect(await ada.complete(task.id, { result: 'done', wait: 80 })).toMatchObject({ state: 'correcting' });
});

test('a test that passes in only one of two runs is a question', async () => {
  const task = await claimed();
  await task.addTests(testFile({ share: TESTS['a share is given in percent'] }));
  const once = `const fs = require('fs'); if (fs.existsSync('ran')) return 0; fs.writeFileSync('ran', ''); ${RIGHT}`;
  expect((await task.check(percent(once)))[1].question).toContain('share fails only now and then');
});

test('a correction task keeps the tests, an operator drops one that is wrong, and redaction erases them', async () => {
  const task = await claimed();
  await task.addTests(testFile({ ...TESTS, wrong: 'assert.equal(cart.percent(1, 2), 51);' }));
  await task.submit(percent(RIGHT));
  const { correction_task_id: fix } = await operator.reject(task.id, { reason: 'Once more' });
  await ada.claim(fix);
  await refusal(ada.addTests(fix, { tester: 'ada', outcome: 'declined', reason: 'None' }), 'wrong_state');
  expect(proofOf(await task.submit(percent(RIGHT), fix)).observed).toContain('fails 1 of the 5');

  await refusal(ada.amend(fix, { reason: 'Hard', drop_tests: ['wrong'] }), 'forbidden');
  await refusal(operator.amend(fix, { reason: 'Wrong', drop_tests: ['worng'] }), 'invalid', /no test "worng"/);
  await operator.amend(fix, { reason: 'It expects 51', drop_tests: ['wrong'] });
  await operator.retry(fix, { reason: 'Dropped', recheck: true });
  await reaches(fix, { state: 'verified', tester: { tests: 4 }, verification: { amended_by: ['olga'] } });
  expect(proofOf(await operator.get(fix)).observed).toContain('an operator dropped 1 more');
  expect((await events(fix, 'amended'))[0].summary).toContain('dropping the tester\'s "wrong"');

  await operator.redact(task.id, { reason: 'Asked for' });
  expect([await storedFiles(task.id), (await operator.evidence(fix)).acceptance]).toEqual([0, undefined]);
  expect(JSON.stringify([await events(task.id), await events(fix)])).not.toMatch(/wrong|a share/);
});

test('without a test that failed at the base, the task goes on with proof alone, and the verdict says why', async () => {
  const [declined, dropped] = await Promise.all([claimed(), claimed()]);
  await ada.addTests(declined.id, { tester: 'tess', outcome: 'declined', reason: 'It is about looks' });
  await dropped.addTests();
  await operator.amend(dropped.id, { reason: 'Wrong', drop_tests: Object.keys(TESTS).slice(0, 3) });
  const [[, first], [, second]] = await Promise.all([declined, dropped].map((task) => task.check(percent(RIGHT))));
  expect(statuses([first, second])).toEqual(['asks', 'asks']);
  expect(first.observed).toContain('the tester tess declined to write tests: It is about looks');
});

test('a runner, which has no database, runs them too', async ({ onTestFinished }) => {
  const settings = readCheckSettings(process.env, { workspace: root, allowCommands: true, sandbox: isSandboxed });
  const runner = await startRunner('box', services.settings, settings, services.criteria, services.log);
  onTestFinished(runner.stop);
  const task = await claimed({ runner: 'box' });
  await task.addTests();
  expect(proofOf(await task.submit(percent('return 50;'))).observed).toContain('fails 3 of the 4');
  expect(await task.submit(percent(RIGHT))).toMatchObject({ state: 'verified' });
});
