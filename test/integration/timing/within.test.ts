import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { briefing, statusMessage } from '../../../core/task/briefing.ts';
import { track } from '../../../operations/journal/track.ts';
import { startRunner } from '../../../workers/runner.ts';
import { readCheckSettings } from '../../../workers/settings.ts';
import { startChangingSite } from '../../support/changing-site.ts';
import { PROJECT } from '../../support/cli.ts';
import { writeFiles } from '../../support/files.ts';
import { replay } from '../../support/histories.ts';
import { refusal, says, startProduct, unique } from '../../support/product.ts';

const site = await startChangingSite();
const { operator, ada, db, env, services, workspace, create, reaches, events, escalated, workflow, age } =
  await startProduct({
    configure: () => ({
      COUNTERSIGN_HTTP_ALLOW: site.host,
      COUNTERSIGN_PLUGINS: join(PROJECT, 'test/support/plugin.js'),
    }),
  });

async function waiting(criteria, spec = {}) {
  const id = await create({ criteria, ...spec });
  await ada.complete(id, { result: 'published', wait: 0 });
  await reaches(id, { state: 'pending_review', waiting_until: expect.any(String) });
  return id;
}

test('it looks again until the check passes, in one attempt, and only then runs the other checks again', async () => {
  const [index, article] = [site.page(404), site.page(200)];
  const id = await waiting([index.check({ within: '1h', critical: true, name: 'indexed' }), article.check()]);
  await expect.poll(() => index.visits).toBeGreaterThan(2);
  const task = await operator.get(id);
  expect([article.visits, task.attempts_left, task.feedback, task.escalations]).toEqual([1, 3, [], []]);
  expect(task.verification.checks[0]).toMatchObject({
    status: 'skipped',
    observed: expect.stringMatching(/^not yet.*404/),
  });
  expect(statusMessage(task)).toContain('Do not do the work again');
  expect(briefing(task)).toContain('it has 1h after you finish');
  expect(await operator.verdict(id, { wait: 0 })).toMatchObject({ checking: true });
  await refusal(operator.approve(id, { reason: 'x' }), 'wrong_state', 'override');

  index.status = 200;
  expect(await operator.verdict(id)).toMatchObject({ state: 'verified', attempts: 1, waiting_until: null });
  expect(article.visits).toBe(2);
  expect((await events(id)).map(({ type }) => type).slice(-4)).toEqual([
    'review_started',
    'wait_started',
    'wait_ended',
    'verdict',
  ]);
  await workflow(id).result();
  await expect(replay(await workflow(id).fetchHistory())).resolves.toBeUndefined();
});

test('a check that broke during the wait keeps the task from being verified', async () => {
  const [index, article] = [site.page(404), site.page(200)];
  const id = await waiting([index.check({ within: '1h' }), article.check({ name: 'live' })]);
  [index.status, article.status] = [200, 500];
  await reaches(id, { state: 'correcting', attempts: 1, feedback: [{ name: 'live' }] });
});

test('when the time is up it fails, and complete waits for that', async () => {
  const id = await create({ criteria: [site.page(404).check({ within: '2s' })] });
  expect(await ada.complete(id, { result: 'published' })).toMatchObject({
    state: 'rejected',
    attempts: 1,
    feedback: [{ observed: expect.not.stringContaining('not yet') }],
  });
});

test('the verdict waits for the longest of several, unless a critical one runs out of time', async () => {
  const slow = site.page(404);
  const patient = await waiting([
    site.page(404).check({ within: '200ms', name: 'short' }),
    slow.check({ within: '1h' }),
  ]);
  const strict = await create({
    criteria: [site.page(404).check({ within: '200ms', name: 'short', critical: true }), slow.check({ within: '1h' })],
  });
  expect(await ada.complete(strict, { result: 'published' })).toMatchObject({
    state: 'rejected',
    feedback: [{ name: 'short' }],
  });
  expect((await operator.get(patient)).state).toBe('pending_review');
  slow.status = 200;
  await reaches(patient, { state: 'correcting', feedback: [{ name: 'short' }] });
});

test('a result that lacks a field fails at once, since waiting cannot add it', async () => {
  const id = await create({ criteria: [{ type: 'http', url: '{{result.url}}', within: '1h' }] });
  expect((await ada.check(id, { result: '{}' })).verdict).toBe('FAIL');
  expect((await ada.complete(id, { result: '{}' })).state).toBe('rejected');
});

test('a dry run skips it while it fails, and shows it once it passes', async () => {
  const index = site.page(404);
  const id = await create({ criteria: [index.check({ within: '1h', critical: true }), says('published')] });
  expect(await ada.check(id, { result: 'published' })).toMatchObject({
    verdict: null,
    checks: [{ status: 'skipped' }, { status: 'pass' }],
  });
  index.status = 200;
  expect((await ada.check(id, { result: 'published' })).verdict).toBe('PASS');
});

test('an error during the wait neither ends it nor escalates', async () => {
  const index = site.page(404);
  const id = await waiting([index.check({ within: '1h' })]);
  index.status = 429;
  const before = index.visits;
  await expect.poll(() => index.visits).toBeGreaterThan(before + 1);
  index.status = 200;
  await reaches(id, { state: 'verified' });
  expect(await events(id, 'check_error')).toEqual([]);
});

test('a person is asked only after the wait', async () => {
  const index = site.page(404);
  const id = await waiting([index.check({ within: '1h' }), { type: 'human_review' }]);
  expect(await escalated(id)).toEqual([]);
  index.status = 200;
  await expect.poll(() => escalated(id)).toEqual(['needs_review']);
});

test('an operator can step in: retry keeps the deadline, amend moves it, and cancel ends the wait', async () => {
  const index = site.page(404);
  const [amended, cancelled] = [
    await waiting([index.check({ within: '1h' })]),
    await waiting([index.check({ within: '1h' })]),
  ];
  const { waiting_until } = await operator.get(amended);
  await operator.retry(amended, { reason: 'Look now' });
  await reaches(amended, { waiting_until });
  await operator.amend(amended, { reason: 'Long enough', criteria: [index.check({ within: '100ms' })] });
  await reaches(amended, { state: 'rejected' });
  await operator.cancel(cancelled, { reason: 'x' });
  expect(await workflow(cancelled).result()).toMatchObject({ state: 'cancelled' });
});

test('a long wait is not stuck to a sweep, and outlives its workflow', async () => {
  const index = site.page(404);
  const id = await waiting([index.check({ within: '7d' })]);
  await age(id);
  await workflow(id).terminate();
  expect(await operator.sweep()).toMatchObject({ verified: true, restarted: { ids: [id] }, escalated: { count: 0 } });
  index.status = 200;
  await reaches(id, { state: 'verified', attempts: 1 });
});

test("sql_changes, a plug-in's type and a runner's files can take time too", async () => {
  const settings = readCheckSettings({}, { workspace });
  const runner = await startRunner('box', services.settings, settings, services.criteria, services.log);
  onTestFinished(runner.stop);
  await db.query('create table deliveries (id int primary key)');
  await track(env.DATABASE_URL, { tables: ['deliveries'] });
  const folder = unique('out');
  const id = await create({
    runner: 'box',
    criteria: [
      { type: 'sql_changes', expect: [{ table: 'deliveries', change: 'insert', count: 1 }], within: '1h' },
      { type: 'table_grows', table: 'deliveries', within: '1h' },
      { type: 'file_exists', glob: `${folder}/*.txt`, within: '1h' },
    ],
  });
  await ada.claim(id);
  await ada.complete(id, { result: 'queued', wait: 0 });
  await reaches(id, { verification: { checks: Array(3).fill({ status: 'skipped' }) } });
  await db.query('insert into deliveries values (1)');
  writeFiles(workspace, { [`${folder}/receipt.txt`]: 'delivered' });
  await reaches(id, { state: 'verified', attempts: 1 });
});

test.each([
  [{ ...says('x'), within: '1m' }, "criteria\\[0\\].within: has no meaning here.*only the agent's result"],
  [{ type: 'json_schema', schema: {}, within: '1m' }, "only the agent's result"],
  [{ type: 'text_unchanged', path: 'x', within: '1m' }, "only the agent's result"],
  [{ type: 'human_review', within: '1m' }, 'decided once'],
  [{ type: 'llm_eval', prompt: 'x', within: '1m' }, 'decided once'],
  [{ type: 'file_exists', path: 'x', within: 15 }, 'needs a duration with its unit'],
  [{ type: 'file_exists', path: 'x', within: '31d' }, 'to 30d'],
])('%j is refused', (criterion, message) => refusal(create({ criteria: [criterion] }), 'invalid', message));
