import { Webhook } from 'standardwebhooks';
import { expect, test } from 'vitest';
import { maintainChannels } from '../../../operations/alerts/sending.ts';
import { slackMessage } from '../../../operations/alerts/slack.ts';
import { readSettings } from '../../../runtime/settings.ts';
import { startServer } from '../../../server/server.ts';
import { ALPHA_BETA, startProduct, unique } from '../../support/product.ts';
import { startReceiver, WEBHOOK_SECRET } from '../../support/receiver.ts';

const DASHBOARD = 'https://countersign.example.com';
const [hook, slack] = [await startReceiver(), await startReceiver()];
const { operator, ada, db, env, create } = await startProduct({
  configure: () => ({
    COUNTERSIGN_WEBHOOK_URL: hook.url,
    COUNTERSIGN_WEBHOOK_SECRET: WEBHOOK_SECRET,
    COUNTERSIGN_WEBHOOK_EVENTS: 'task.*, escalation.opened',
    COUNTERSIGN_SLACK_WEBHOOK_URL: slack.url,
    COUNTERSIGN_DASHBOARD_URL: `${DASHBOARD}/`,
  }),
});
const about = (id, receiver = hook) => receiver.requests.filter(({ json }) => json.data.task_id === id);
const received = (id, receiver = hook) => about(id, receiver).map(({ json }) => json);
const queued = async (pool) =>
  (
    await pool.query(
      `select payload ->> 'type' as type, payload ->> 'task_id' as task_id from countersign.jobs where kind like '%:task.%'`,
    )
  ).rows;

test('the summary of a verdict says who amended the terms after the work began', async () => {
  const id = await create();
  await ada.claim(id);
  await operator.amend(id, { reason: 'Too strict.', criteria: ALPHA_BETA.slice(1) });
  await ada.complete(id, { result: 'beta' });
  const data = { summary: 'PASS: 1 check passed (its terms were amended after the work began, by olga)' };
  await expect.poll(() => received(id)).toMatchObject([{ data }, { data }]);
});

test('each verdict and each final state is sent, signed, through a correction task', async () => {
  const id = await create({ title: 'Write it' });
  const fix = `${id}.fix-1`;
  await ada.complete(id, { result: 'alpha' });
  await ada.complete(id, { result: 'nothing' });
  await ada.complete(fix, { result: 'alpha beta' });

  await expect
    .poll(() => [...received(id), ...received(fix)])
    .toMatchObject([
      { type: 'task.verdict', data: { verdict: 'PARTIAL', state: 'correcting', attempt: 1, feedback: [{}] } },
      { type: 'task.verdict', data: { verdict: 'FAIL', state: 'rejected', attempt: 2, feedback: [{}, {}] } },
      { type: 'task.rejected', data: { correction_task_id: fix } },
      { type: 'task.verdict', data: { verdict: 'PASS' } },
      { type: 'task.verified' },
    ]);
  const { body, headers } = about(fix)[1];
  expect(new Webhook(WEBHOOK_SECRET).verify(body, headers).data).toEqual({
    task_id: fix,
    root_id: id,
    routine_id: null,
    title: 'Write it',
    agent: 'ada',
    url: `${DASHBOARD}/tasks/${fix}`,
    state: 'verified',
    verdict: 'PASS',
    attempt: 1,
    decided_by: null,
    summary: 'PASS: 2 checks passed',
    feedback: [],
    correction_task_id: null,
  });
  await expect.poll(() => queued(db)).toEqual([]);
  expect(slack.requests.filter(({ body }) => body.includes(id))).toEqual([]);
});

test("an operator's no is sent with the question and the reason", async () => {
  const id = await create({ criteria: [{ type: 'human_review', prompt: 'Does it read well?' }] });
  await ada.complete(id, { result: 'See for yourself' });
  const { feedback } = await operator.reject(id, { reason: 'Too long' });
  expect(JSON.stringify(feedback)).toMatch(/Does it read well\?.*Too long/);
  await expect
    .poll(() => received(id).filter(({ type }) => type.startsWith('task.')))
    .toMatchObject(['task.verdict', 'task.rejected'].map((type) => ({ type, data: { feedback } })));
});

test("an operator's decisions and an agent's giving up are sent, and a wait for a person is no verdict", async () => {
  const [approved, failed, cancelled] = [
    await create({ criteria: [{ type: 'human_review' }] }),
    await create(),
    await create(),
  ];
  await ada.complete(approved, { result: 'See for yourself' });
  await operator.approve(approved, { reason: 'Reads well' });
  await ada.claim(failed);
  await ada.fail(failed, { reason: 'No access' });
  await operator.cancel(cancelled, { reason: 'Not needed' });

  const ofTask = (id) => received(id).filter(({ type }) => type.startsWith('task.'));
  await expect
    .poll(() => [approved, failed, cancelled].map(ofTask))
    .toMatchObject([
      [{ type: 'task.verdict', data: { verdict: 'PASS', decided_by: 'olga' } }, { type: 'task.verified' }],
      [{ type: 'task.failed', data: { verdict: null, decided_by: null, summary: 'ada gave up: No access' } }],
      [{ type: 'task.cancelled', data: { verdict: null, agent: null, decided_by: 'olga' } }],
    ]);
});

test('a refused event is kept, holds up only its own task, and still says what was true when it happened', async () => {
  const [id, other] = [await create(), await create()];
  hook.answer = (body) => [body.includes(id) ? 500 : 200];
  await ada.complete(id, { result: 'alpha' });
  await operator.reassign(id, { agent: 'bob', reason: 'A fresh look' });
  await operator.cancel(id, { reason: 'Too late' });
  await operator.cancel(other, { reason: 'Too late' });
  await expect.poll(() => about(id).length > 1 && about(other).length).toBe(1);
  expect(await queued(db)).toEqual(expect.arrayContaining([{ type: 'task.cancelled', task_id: id }]));

  hook.answer = () => [200];
  await expect
    .poll(() => about(id).flatMap(({ status, json }) => (status === 200 ? `${json.type} ${json.data.agent}` : [])))
    .toEqual(['task.verdict ada', 'task.cancelled bob']);
  const verdicts = about(id).filter(({ json }) => json.type === 'task.verdict');
  expect(new Set(verdicts.map(({ headers, body }) => headers['webhook-id'] + body)).size).toBe(1);
});

test("a sweep's own tasks and imported history are not announced", async () => {
  const [before, id] = [hook.requests.length, await create()];
  await operator.sweep();
  const rows = [
    { id: 'old-1', status: 'failed' },
    { id: 'old-2', status: 'done', verification_status: 'verified' },
  ].map((row) => ({ title: 'From before', acceptance_criteria: ALPHA_BETA, ...row }));
  const { items } = await operator.importRows({ import_id: 'history', rows });
  expect(items).toMatchObject([{ state: 'failed' }, { state: 'verified' }]);
  await operator.cancel(id, { reason: 'The last event' });
  await expect.poll(() => hook.requests.slice(before).flatMap(({ json }) => json.data.task_id ?? [])).toEqual([id]);
  await expect.poll(() => queued(db)).toEqual([]);
});

test('an escalation has the title, the agent and a link, on both channels', async () => {
  const id = await create({ title: 'Send the *invoices* <!here>' });
  await ada.claim(id);
  await ada.block(id, { reason: 'No access' });
  const url = `${DASHBOARD}/tasks/${id}`;
  await expect
    .poll(() => received(id))
    .toMatchObject([{ data: { reason: 'blocked', title: 'Send the *invoices* <!here>', agent: 'ada', url } }]);
  const line = `blocked: ${id} "Send the *invoices* &lt;!here&gt;" (ada). The agent is blocked: No access`;
  const sections = () => slack.requests.flatMap(({ json }) => json.blocks.map(({ text }) => text));
  await expect
    .poll(() => sections().filter(({ text }) => text.includes(id)))
    .toMatchObject([
      { type: 'plain_text', text: expect.stringContaining(line) },
      { type: 'mrkdwn', text: url },
    ]);
});

test("a routine's escalation has the routine's title and agent", async () => {
  const id = unique('routine');
  await operator.createRoutine({ id, title: 'Nightly', agent: 'bob', every: '30d', criteria: ALPHA_BETA });
  await db.query(`insert into countersign.escalations (subject, reason, detail) values ($1, 'routine_failing', 'x')`, [
    `routine:${id}`,
  ]);
  await expect
    .poll(() => hook.requests.find(({ body }) => body.includes(id))?.json.data)
    .toMatchObject({ title: 'Nightly', agent: 'bob', url: `${DASHBOARD}/` });
});

test.each([1, 10, 11, 250])("%i alerts with the longest texts stay within Slack's limits", (length) => {
  const long = '&'.repeat(2000);
  const data = { reason: 'imported_unverified', task_id: 'x'.repeat(142), agent: 'a'.repeat(128), url: DASHBOARD };
  const alert = { type: 'escalation.opened', data: { ...data, title: long, detail: long } };
  const { blocks } = slackMessage(Array(length).fill(alert), DASHBOARD);
  expect(blocks.length).toBeLessThanOrEqual(50);
  expect(Math.max(...blocks.map(({ text }) => text.text.length))).toBeLessThanOrEqual(3000);
  expect(JSON.stringify(blocks).match(/x{142}/g)).toHaveLength(length);
});

test('the setting takes types and wildcards, has only escalations by default, and names a typo', () => {
  const typesFor = (events) => readSettings({ ...env, COUNTERSIGN_WEBHOOK_EVENTS: events }).webhook.types;
  expect(typesFor('')).toEqual(['escalation.opened', 'escalation.recovered']);
  expect(typesFor('task.verified,task.failed')).toEqual(['task.verified', 'task.failed']);
  expect(typesFor('*')).toHaveLength(7);
  expect(() => typesFor('task.verifed')).toThrow(/EVENTS: unknown event "task.verifed".*"task.verified"/);
});

const quiet = await startProduct();

test('events are queued only once subscribed to, are kept while no sender runs, and lapse after 30 days', async () => {
  const own = await startReceiver();
  const webhook = { url: own.url, key: Buffer.from('a key'), types: ['task.verified'] };
  const startSender = () =>
    startServer(
      { ...quiet.services, settings: { ...quiet.services.settings, webhook, dashboardUrl: undefined } },
      { host: '127.0.0.1', port: 0 },
    );
  const verify = async () => (await quiet.ada.complete(await quiet.create(), { result: 'alpha beta' })).id;
  await verify();
  expect(await queued(quiet.db)).toEqual([]);

  await (await startSender()).stop();
  const id = await verify();
  await maintainChannels(quiet.services);
  expect(await queued(quiet.db)).toEqual([{ type: 'task.verified', task_id: id }]);
  const sender = await startSender();
  await expect.poll(() => queued(quiet.db)).toEqual([]);
  await sender.stop();
  expect(own.requests).toMatchObject([{ json: { type: 'task.verified', data: { url: `${sender.url}/tasks/${id}` } } }]);

  await verify();
  await quiet.db.query(`update countersign.alert_subscriptions set renewed_at = now() - interval '31 days'`);
  await quiet.db.query(`update countersign.jobs set created_at = now() - interval '31 days'`);
  await maintainChannels(quiet.services);
  await verify();
  expect(await queued(quiet.db)).toEqual([]);
});
