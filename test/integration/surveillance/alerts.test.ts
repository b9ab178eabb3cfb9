import { Webhook } from 'standardwebhooks';
import { expect, test } from 'vitest';
import { maintainChannels } from '../../../operations/alerts/sending.ts';
import { startServer } from '../../../server/server.ts';
import { startProduct } from '../../support/product.ts';
import { startReceiver, WEBHOOK_SECRET } from '../../support/receiver.ts';

const [hook, slack] = [await startReceiver(), await startReceiver()];
// Both the server and the worker send, so these tests also show that the two do not send the same alert.
const { operator, ada, db, services, create } = await startProduct({
  configure: () => ({
    COUNTERSIGN_WEBHOOK_URL: hook.url,
    COUNTERSIGN_WEBHOOK_SECRET: WEBHOOK_SECRET,
    COUNTERSIGN_SLACK_WEBHOOK_URL: slack.url,
  }),
});
const about = (receiver, id) => receiver.requests.filter(({ body }) => body.includes(id));

async function blockedTask(reason = 'stuck') {
  const id = await create();
  await ada.claim(id);
  await ada.block(id, { reason });
  return id;
}

test("an escalation reaches the webhook signed, and Slack with the agent's words as mere text", async () => {
  const id = await blockedTask('<!channel> & <http://example.invalid|click>');
  await expect.poll(() => [about(hook, id).length, about(slack, id).length]).toEqual([1, 1]);
  const [{ body, headers }] = about(hook, id);
  expect(new Webhook(WEBHOOK_SECRET).verify(body, headers)).toMatchObject({
    type: 'escalation.opened',
    data: { task_id: id, reason: 'blocked' },
  });
  expect(about(slack, id)[0].body).toContain('&lt;!channel&gt; &amp; &lt;http');
  expect(about(slack, id)[0].body).not.toContain('<');
});

test('a failure or a redirect is tried again under the same id, and Slack is given the time it asks for', async () => {
  const [hookAnswers, slackAnswers] = [[[500], [307, { location: '/elsewhere' }]], [[429, { 'retry-after': '6' }]]];
  hook.answer = () => hookAnswers.shift() ?? [204];
  slack.answer = () => slackAnswers.shift() ?? [200];
  const id = await blockedTask();

  await expect
    .poll(() => [hook, slack].map((receiver) => about(receiver, id).map(({ status }) => status)))
    .toEqual([
      [500, 307, 204],
      [429, 200],
    ]);
  expect(new Set(about(hook, id).map(({ headers, path }) => headers['webhook-id'] + path)).size).toBe(1);
  const [refused, taken] = about(slack, id);
  expect(taken.at - refused.at).toBeGreaterThanOrEqual(6000);
});

test('a recovery never arrives before its alert', async () => {
  const answers = [[500]];
  hook.answer = () => answers.shift() ?? [200];
  await db.query(`
    insert into countersign.escalations (subject, reason, detail) values ('surveillance', 'sweep_error', 'brief');
    update countersign.escalations set closed_at = now() where detail = 'brief'`);
  await expect
    .poll(() => about(hook, 'brief').map(({ status, json }) => `${status} ${json.type}`))
    .toEqual(['500 escalation.opened', '200 escalation.opened', '200 escalation.recovered']);
});

test('200 escalations at once are 200 webhooks and one Slack message that names each', async () => {
  await db.query(`
    insert into countersign.escalations (subject, reason, detail)
    select 'routine:flood-' || n || repeat('x', 100), 'routine_failing', 'x' from generate_series(1, 200) n`);
  await expect.poll(() => about(hook, 'flood').length).toBe(200);
  await expect.poll(() => about(slack, 'flood').length).toBe(1);
  const [{ body, json }] = about(slack, 'flood');
  expect(new Set(body.match(/flood-\d+/g)).size).toBe(200);
  expect(json.blocks.length).toBeLessThanOrEqual(50);
  expect(Math.max(...json.blocks.map(({ text }) => text.text.length))).toBeLessThanOrEqual(3000);
});

test('operators acknowledge and resolve in bulk', async () => {
  const open = async (reason) => (await operator.escalations({ reason, limit: 1000 })).items;
  const [first] = await open('routine_failing');
  expect((await operator.acknowledgeEscalations({ ids: [first.id] })).items).toMatchObject([
    { acknowledged_by: 'olga', closed_at: null },
  ]);
  expect((await operator.resolveEscalations({ reason: 'routine_failing' }, 'a flood')).items).toHaveLength(200);
  expect([(await open('routine_failing')).length, (await open('blocked')).length]).toEqual([0, 2]);
});

test('an endpoint that hangs holds up no task, and one that is gone shows in doctor with its alerts kept', async () => {
  hook.answer = () => null;
  const id = await blockedTask();
  await expect.poll(() => about(hook, id)).toHaveLength(1);
  await operator.retry(id, { reason: 'go on' });
  expect(await ada.complete(id, { result: 'alpha beta' })).toMatchObject({ state: 'verified' });

  hook.answer = () => [410];
  await expect
    .poll(async () => (await operator.doctor()).checks.find(({ name }) => name === 'webhook alerts').cause)
    .toBe('1 alert not delivered: HTTP 410');
});

test('a dead channel loses its alerts after seven days and escalates, but keeps those of open escalations', async () => {
  const [open, closed, recent] = [await blockedTask(), await blockedTask(), await blockedTask()];
  for (const id of [closed, recent]) await operator.cancel(id, { reason: 'not needed' });
  await db.query(
    `update countersign.jobs set created_at = '2020-01-02T03:04:05Z'
     where kind like 'webhook:%' and payload ->> 'task_id' = any ($1)`,
    [[open, closed]],
  );
  await maintainChannels(services);

  const { rows } = await db.query(
    `select payload ->> 'task_id' as id from countersign.jobs where kind like 'webhook:%'`,
  );
  expect([open, closed, recent].map((id) => rows.some((row) => row.id === id))).toEqual([true, false, true]);
  expect((await operator.escalations({ reason: 'alerts_dropped' })).items).toMatchObject([
    { subject: 'alerts:webhook', detail: expect.stringContaining('up to 2020-01-02T03:04:05') },
  ]);
  await expect.poll(() => about(slack, 'alerts_dropped')).toHaveLength(1);
});

const silent = await startProduct();

test('a channel that is added later gets the escalations that are open or were closed in the last day', async () => {
  await silent.db.query(`
    insert into countersign.escalations (subject, reason, detail, closed_at) values
      ('routine:old', 'routine_failing', 'x', now() - interval '2 days'),
      ('routine:recent', 'routine_failing', 'x', now() - interval '2 hours'),
      ('routine:open', 'routine_failing', 'x', null)`);
  const added = await startReceiver();
  const settings = { ...silent.services.settings, slackUrl: added.url };
  const server = await startServer({ ...silent.services, settings }, { host: '127.0.0.1', port: 0 });
  await expect.poll(() => added.requests).toHaveLength(1);
  await server.stop();
  expect(new Set(added.requests[0].body.match(/routine:\w+/g))).toEqual(new Set(['routine:recent', 'routine:open']));
});

test('the alerts of a channel that nothing sends to are deleted after 30 days, with no escalation', async () => {
  await silent.db.query(`update countersign.jobs set created_at = now() - interval '31 days'`);
  await maintainChannels(silent.services);
  const { rows } = await silent.db.query(
    `select subject from countersign.jobs join countersign.escalations e on e.id::text = payload ->> 'escalation_id'
     where kind like 'webhook:%'`,
  );
  expect(rows).toEqual([{ subject: 'routine:open' }]);
  expect((await silent.operator.escalations({ reason: 'alerts_dropped' })).items).toEqual([]);
});
