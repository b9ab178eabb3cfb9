import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startChangingSite } from '../../support/changing-site.ts';
import { countersign } from '../../support/cli.ts';
import { signIn, wordsOf } from '../../support/dashboard.ts';
import { startProduct, unique } from '../../support/product.ts';

const site = await startChangingSite();
const product = await startProduct({ configure: () => ({ COUNTERSIGN_HTTP_ALLOW: site.host }) });
const { operator, ada, services, url, as, access, create, reaches, escalated, age } = product;
const { cookie, read, formOn, unconfirmedFormOn, press } = await signIn(product);

const shown = async (path) => wordsOf(await read(path));
const listOn = async (name) =>
  wordsOf(new RegExp(`<section class="card" id="${name}".*?</section>`, 's').exec(await read('/agents'))[0]);
const live = async (page, version = '') => JSON.parse(await read(`/live?${new URLSearchParams({ page, version })}`));
const hrefOf = (page, text) => new RegExp(`href="([^"]*)">${text}<`).exec(page)[1].replaceAll('&amp;', '&');
const statesOf = (ids) => Promise.all(ids.map(async (id) => (await operator.get(id)).state));

async function blocked(spec, reason = 'The vault is down.') {
  const id = await create(spec);
  await ada.claim(id);
  await ada.block(id, { reason });
  return id;
}

test('the fleet has each task under its stage, however many are unclaimed', async () => {
  await operator.sweep();
  const agents = await Promise.all([1, 2, 3, 4, 5].map((number) => as(`agent-${number}`)));
  const criteria = [
    undefined,
    undefined,
    undefined,
    [site.page(503).check({ within: '10m' })],
    [{ type: 'human_review' }],
  ];
  for (const [index, agent] of agents.entries()) {
    await agent.claim(
      await create({
        id: `fleet-job-${index + 1}`,
        title: `Job ${index + 1}`,
        ...(criteria[index] && { criteria: criteria[index] }),
      }),
    );
  }
  await Promise.all(Array.from({ length: 26 }, () => create({ labels: ['Backlog'] })));
  expect(await listOn('held')).toMatch(/agent-1 Job 1 fleet-job-1 · attempt 1 of 3 for \d+[sm] .*agent-5 Job 5/);

  await agents[1].complete('fleet-job-2', { result: 'alpha' });
  await agents[2].complete('fleet-job-3', { result: 'alpha beta' });
  for (const index of [3, 4]) await agents[index].complete(`fleet-job-${index + 1}`, { result: 'Done.', wait: 0 });
  await reaches('fleet-job-4', { waits: { detail: 'a check needs more time' } });
  await reaches('fleet-job-5', { waits: { on: 'person' } });
  const jobsOn = async (name) => (await listOn(name)).match(/Job \d/g);
  expect(await Promise.all(['held', 'checking', 'escalated', 'verdicts'].map(jobsOn))).toEqual([
    ['Job 1', 'Job 2'],
    ['Job 4'],
    ['Job 5'],
    ['Job 3', 'Job 2'],
  ]);
  expect(await listOn('verdicts')).toMatch(
    /^ Latest verdicts PASS Job 3 agent-3 .* PARTIAL Job 2 agent-2 · attempt 1 · failed: result_contains #2 \w+ ago $/,
  );
  expect(await shown('/agents')).toMatch(
    /Needs me 1 .*26 in the queue 2 being worked on 1 being checked 1 for a person/,
  );
});

test('Tasks has a total, finds a label in any case, and keeps a form whose filter is refused', async () => {
  expect(await shown('/tasks')).toContain('31 tasks, newest first');
  expect(await shown('/tasks?state=verified')).toContain('1 task, newest first');
  expect(await shown('/tasks?q=job')).toContain('5 tasks, newest first');
  expect(await shown('/tasks?label=bACKLOG')).toContain('26 tasks, newest first');
  await create({ labels: ['backlog'] });
  expect(await shown('/tasks?label=backlog')).toContain('1 task, newest first');
  await operator.createRoutine({
    id: unique('weekly'),
    title: 'Tidy up',
    every: '7d',
    labels: ['Chores'],
    criteria: [{ type: 'no_error' }],
  });
  expect(await shown('/routines?label=chores')).toContain('Tidy up');

  for (const path of ['/?q=kept&', '/tasks?q=kept&', '/routines?q=kept&', '/audit?']) {
    const response = await fetch(`${url}${path}label=no!`, { headers: { cookie } });
    const page = await response.text();
    expect([response.status, page], path).toEqual([400, expect.stringMatching(/value="no!".*label: needs letters/s)]);
    expect(page.includes('value="kept"'), path).toBe(path.includes('kept'));
  }
});

test('an open page gets the count, its content only when that has changed, and nothing without a session', async () => {
  expect(await live('/tasks')).toEqual({ waiting: 1 });
  let version = '';
  await expect
    .poll(async () => {
      const { content } = await live('/', version);
      version = content?.version ?? version;
      return version !== '' && content === undefined;
    })
    .toBe(true);
  await blocked({ title: '<b>Late</b>' });
  await expect
    .poll(() => live('/', version))
    .toMatchObject({ waiting: 2, content: { html: expect.stringContaining('&lt;b&gt;Late') } });
  expect((await fetch(`${url}/live?page=/agents`)).status).toBe(401);
});

test('fifty pages share the reading of the fleet', async () => {
  const query = vi.spyOn(services.db, 'query');
  onTestFinished(() => query.mockRestore());
  const updates = await Promise.all(Array.from({ length: 50 }, () => live('/agents')));
  for (const { content } of updates) expect(content.html).toContain('Job 1');
  const readings = query.mock.calls.filter(([text]) => `${text}`.includes('held_since'));
  expect(readings.length).toBeGreaterThan(0);
  expect(readings.length).toBeLessThan(10);
});

test('a group decides the ticked cards or else all, and only those that were confirmed', async () => {
  const labels = ['three'];
  const ids = [];
  for (const title of ['One', 'Two', 'Three']) ids.push(await blocked({ labels, title }));
  const [{ id: escalation }] = (await operator.get(ids[1])).escalations;
  const send = await unconfirmedFormOn('/?label=three', '/decisions');
  const ticked = await (await send({ choice: 'cancel', escalation, reason: 'Not "needed".' })).text();
  expect(wordsOf(ticked)).toMatch(/Cancel 1 task\?.*cannot be undone.*Cause Two /);
  const all = await (await (await unconfirmedFormOn('/?label=three', '/decisions'))({ choice: 'retry' })).text();
  expect(wordsOf(all)).toMatch(/Retry 3 tasks\?.*One.*Two.*Three/);
  expect(await (await press(ticked, 'revise')).text()).toMatch(
    /value="Not &quot;needed&quot;.".*Select \S+\s+checked/s,
  );
  expect(await statesOf(ids)).toEqual(['pending', 'pending', 'pending']);

  expect((await press(ticked)).status).toBe(303);
  expect(await statesOf(ids)).toEqual(['pending', 'cancelled', 'pending']);
  const later = await blocked({ labels });
  expect(wordsOf(await (await press(all)).text())).toMatch(/Retried 2 of 3: .* is not open any more/);
  expect(await Promise.all([...ids, later].map(escalated))).toEqual([[], [], [], ['blocked']]);
});

test.each(['cancel', 'redact'])('to %s one task takes a confirmation', async (choice) => {
  const id = await create({ title: 'Precious' });
  const before = await operator.events(id);
  const page = await (await (await unconfirmedFormOn(`/tasks/${id}`, `/decisions/${choice}`))()).text();
  expect(wordsOf(page)).toMatch(/1 task\?.*cannot be undone.*Precious/);
  expect(await operator.events(id)).toEqual(before);
  await press(page);
  expect((await operator.events(id)).items.at(-1).actor).toBe('olga');
});

test('"3 say" leads to those three, and a decision there is for them alone', async () => {
  const ids = [];
  for (const host of ['db1', 'db12', 'db1', 'db12', 'db1'])
    ids.push(await blocked({ labels: ['hosts'] }, `Cannot reach ${host}`));
  const link = hrefOf(await read('/?label=hosts'), '3 say');
  expect(await shown(link)).toMatch(/^(?!.*db12).*3 open escalations found/);
  await (await formOn(link, '/decisions'))({ choice: 'retry' });
  expect(await Promise.all(ids.map(escalated))).toEqual([[], ['blocked'], [], ['blocked'], []]);
});

test('a notice names and links its task once, and takes the focus', async () => {
  const id = await blocked({ title: 'Rotate <the> keys' });
  const { headers } = await (await formOn(`/?q=${id}`, '/decisions/retry'))();
  const both = `${cookie}; ${headers.get('set-cookie').split(';')[0]}`;
  const next = await fetch(url + headers.get('location'), { headers: { cookie: both } });
  expect(await next.text()).toContain(`autofocus>Retried: <a href="/tasks/${id}">Rotate &lt;the&gt; keys</a>.`);
  expect(next.headers.get('set-cookie')).toContain('_notice=; Max-Age=0');
});

test('signing out works from a tab of an earlier session, and not from another site', async () => {
  const fields = /action="\/sign-out">(.*?)<\/form>/s.exec(await read('/tasks'))[1];
  expect(fields).not.toContain('<input');
  const later = await signIn(product);
  const signOut = async (origin) =>
    (await fetch(`${url}/sign-out`, { method: 'POST', headers: { cookie: later.cookie, origin }, redirect: 'manual' }))
      .status;
  expect([await signOut('https://elsewhere.example'), await later.read('/')]).toEqual([
    403,
    expect.stringContaining('What needs me'),
  ]);
  expect([await signOut(url), await later.read('/')]).toEqual([303, expect.stringContaining('Sign in')]);
});

test("new failures do not move the pages of an agent's list", async () => {
  const zed = await as('zed');
  const id = await create();
  await zed.claim(id);
  const fail = async (from, to) => {
    for (let number = from; number <= to; number++)
      await zed.turnBack(id, {
        result: 'Done.',
        failed: [{ name: 'tests', expected: 'green', observed: `red-${number}` }],
      });
  };
  const numbersOn = (page) => [...page.matchAll(/red-(\d+)/g)].map(([, number]) => Number(number));
  await fail(1, 27);
  const first = await read('/agents/failures?agent=zed');
  await fail(28, 30);
  const second = await read(hrefOf(first, 'Next page'));
  expect([numbersOn(first).at(-1), numbersOn(second)]).toEqual([3, [2, 1]]);
  const back = await read(hrefOf(second, 'Previous page'));
  expect(numbersOn(back)).toEqual(numbersOn(first));
  expect(numbersOn(await read(hrefOf(back, 'Previous page')))).toEqual([30, 29, 28]);
});

test('a sweep names what it found with titles and causes, and every list marks a regression while it lasts', async () => {
  const page = site.page(200);
  const id = await create({ title: 'Publish it', criteria: [page.check({ holds_for: '30d', name: 'is up' })] });
  await ada.complete(id, { result: 'Published.' });
  const idle = await create({ title: 'Forgotten' });
  await age(idle);
  page.status = 404;
  expect((await operator.sweep()).rechecks.regressed_ids).toEqual([id]);
  const [latest] = /<article.*?<\/article>/s.exec(await read('/sweeps'));
  expect(latest).toContain(`<a href="/tasks/${id}">Publish it</a>`);
  expect(latest).not.toContain('badge good');
  expect(wordsOf(latest)).toMatch(
    /1 no longer true 1 escalated.*Publish it.*is up: .*404.*Forgotten.*unclaimed It is ready, and nobody/,
  );

  const env = await access('olga', 'operator');
  const mcp = new Client({ name: 'test', version: '1' });
  const headers = { authorization: `Bearer ${env.COUNTERSIGN_TOKEN}` };
  await mcp.connect(new StreamableHTTPClientTransport(new URL('/mcp', url), { requestInit: { headers } }));
  onTestFinished(() => mcp.close());
  const overMcp = async () => (await mcp.callTool({ name: 'show_task', arguments: { task_id: id } })).structuredContent;
  const marked = async () => [
    (await overMcp()).task.regressed === true,
    (await overMcp()).message.includes('It has regressed'),
    (await product.db.query('select regressed from countersign.agent_tasks where id = $1', [id])).rows[0].regressed,
    (await operator.list({ q: id })).items[0].regressed === true,
    (await operator.get(id)).regressed === true,
    (await countersign(['task', 'list'], { env })).stdout.includes('verified (regressed)'),
    /verified regressed/.test(await shown(`/tasks?q=${id}`)),
    /verified regressed/.test(await shown(`/tasks/${id}`)),
    /Publish it regressed/.test(await listOn('verdicts')),
  ];
  expect(await marked()).toEqual(Array(9).fill(true));
  page.status = 200;
  await operator.sweep();
  expect(await marked()).toEqual(Array(9).fill(false));
});

test('a finding has titles, states and the button, and says what can no longer be fixed', async () => {
  const labels = ['audited'];
  const [open, finished] = [await create({ labels, title: 'Still open' }), await create({ labels, title: 'Over' })];
  await ada.complete(finished, { result: 'alpha beta' });
  expect(await shown('/audit?label=audited&finding=only_own_words')).toMatch(
    new RegExp(`task amend ID.*Still open pending ${open} Over verified ${finished} · ada · finished, so it stays`),
  );
  const path = '/audit?label=audited&finding=no_agent';
  expect(await shown(path)).not.toContain('countersign task');
  const { headers } = await (await formOn(path, '/decisions/reassign'))({ agent: 'bob' });
  expect([headers.get('location'), (await operator.get(open)).assignee]).toEqual([path, 'bob']);
  expect(await shown('/audit?finding=awaiting_verdict')).toMatch(/Job 5 pending review .* Review /);
});
