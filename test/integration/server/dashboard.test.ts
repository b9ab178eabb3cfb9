import { createHmac } from 'node:crypto';
import { expect, test } from 'vitest';
import { issueSignInLink } from '../../../operations/auth/tokens.ts';
import { signIn as openDashboard, wordsOf } from '../../support/dashboard.ts';
import { says, startProduct } from '../../support/product.ts';

// What needs no browser. test/browser has the rest.
const product = await startProduct();
const { operator, ada, bob, db, services, url, as, create, tokenFor, escalated } = product;
const { cookie, read, formOn, decide } = await openDashboard(product);
const shown = async (path) => wordsOf(await read(path));
const answerOf = async (response) => [response.status, wordsOf(await response.text())];
const buttons = async (path) =>
  [...(await read(path)).matchAll(/<summary>(.*?)<\/summary>/g)].map(([, label]) => label);

async function blocked(spec = {}, reason = 'The vault is down.') {
  const id = await create(spec);
  await ada.claim(id);
  await ada.block(id, { reason });
  return id;
}

async function exhausted(spec = {}, agent = ada) {
  const id = await create({ max_attempts: 1, ...spec });
  await agent.complete(id, { result: 'alpha' });
  return id;
}

const post = (path, form, headers) =>
  fetch(url + path, { method: 'POST', body: new URLSearchParams(form), headers, redirect: 'manual' });

async function signIn(name, role) {
  const token = await tokenFor(name, role);
  const setCookie = (await post('/sign-in', { token })).headers.get('set-cookie');
  const cookie = setCookie.split(';')[0];
  const get = (path) => fetch(url + path, { headers: { cookie }, redirect: 'manual' });
  const csrf = createHmac('sha256', cookie.split('=')[1]).update('csrf').digest('hex');
  return { token, setCookie, cookie, csrf, get };
}

test("a form needs this session's code, this origin, and an operator", async () => {
  const [olga, other, agent] = [
    await signIn('olga', 'operator'),
    await signIn('otto', 'operator'),
    await signIn('ada', 'agent'),
  ];
  const id = await create();
  const cancel = async ({ cookie }, csrf, headers) =>
    (await post('/decisions/cancel', { id, reason: 'x', csrf, as_of: 1e9, confirmed: id }, { cookie, ...headers }))
      .status;
  expect([
    await cancel(olga, ''),
    await cancel(olga, other.csrf),
    await cancel(olga, olga.csrf, { origin: 'http://127.0.0.1:1' }),
    await cancel(olga, olga.csrf, { 'sec-fetch-site': 'same-site' }),
    await cancel(agent, agent.csrf),
    (await post('/sign-in', { token: olga.token }, { origin: 'https://evil.example' })).status,
  ]).toEqual([403, 403, 403, 403, 403, 403]);
  expect((await operator.get(id)).state).toBe('pending');
  expect(await cancel(olga, olga.csrf, { origin: url })).toBe(303);
  expect((await operator.get(id)).state).toBe('cancelled');
});

test('a decision from a page that has been overtaken changes nothing, and keeps its reason', async () => {
  const id = await exhausted();
  const stale = {};
  for (const name of ['retry', 'override', 'reassign', 'cancel'])
    stale[name] = await formOn(`/tasks/${id}`, `/decisions/${name}`);
  await operator.retry(id, { reason: 'Once more.' });
  await ada.complete(id, { result: 'alpha' });
  for (const send of Object.values(stale)) {
    expect(await answerOf(await send({ reason: 'My long reason' }))).toEqual([
      409,
      expect.stringMatching(/has changed since you saw it \(verdict\).*Your reason: My long reason/),
    ]);
  }
  expect(await operator.get(id)).toMatchObject({ state: 'correcting', attempts_left: 0, agent: 'ada' });

  const send = await formOn(`/tasks/${id}`, '/decisions/retry');
  expect([(await send()).status, (await send()).status]).toEqual([303, 303]);
  expect((await operator.get(id)).attempts_left).toBe(1);
});

test('the cookie is not the token, opens no API, and ends with the token or by signing out', async () => {
  const [revoked, left] = [await signIn('rita', 'operator'), await signIn('leo', 'operator')];
  expect(revoked.setCookie).toMatch(/HttpOnly.*SameSite=Lax/);
  expect(revoked.setCookie).not.toContain(revoked.token);
  expect((await revoked.get('/v1/tasks')).status).toBe(401);
  await operator.revokeToken((await operator.tokens()).items.find(({ name }) => name === 'rita').id);
  await post('/sign-out', {}, { cookie: left.cookie });
  expect([(await revoked.get('/')).status, (await left.get('/')).status]).toEqual([303, 303]);
});

test('signing in leads back to our own pages only', async () => {
  const token = await tokenFor('olga', 'operator');
  const target = async (back) => (await post('/sign-in', { token, back })).headers.get('location');
  expect(await Promise.all(['/tasks?state=verified', '//evil.example', '/\\evil.example'].map(target))).toEqual([
    '/tasks?state=verified',
    '/',
    '/',
  ]);
});

test('a link signs in once, and not after its hour or with a revoked token', async () => {
  const linkFor = async (name) => issueSignInLink(services, await tokenFor(name, 'operator'), url);
  const follow = (link) => fetch(link, { redirect: 'manual' });
  const [late, revoked] = [await linkFor('lena'), await linkFor('rolf')];
  await operator.revokeToken((await operator.tokens()).items.find(({ name }) => name === 'rolf').id);
  expect((await follow(revoked)).status).toBe(401);
  await db.query(`update countersign.sign_in_codes set expires_at = expires_at - interval '1 hour'`);
  expect((await follow(late)).status).toBe(401);

  const link = await linkFor('lena');
  const answers = await Promise.all([follow(link), follow(link)]);
  expect(answers.map(({ status }) => status).sort()).toEqual([303, 401]);
});

test('each button says what it does to this task, and none leaves it stuck', async () => {
  const [stuck, spent] = [await blocked(), await exhausted()];
  const review = await create({ criteria: [{ type: 'human_review' }] });
  await ada.complete(review, { result: 'Read it.' });
  expect(await buttons(`/?q=${review}`)).toEqual(['Approve', 'Reject', 'Cancel task']);
  expect(await buttons(`/?q=${stuck}`)).toEqual(['Unblock', 'Reassign and unblock', 'Cancel task']);
  expect(await shown(`/?q=${stuck}`)).toContain('stopped by ada');
  expect(await shown(`/?q=${spent}`)).toMatch(/Retry Grants one more attempt.*Reassign and retry/);

  const unblock = await formOn(`/?q=${stuck}`, '/decisions/retry');
  const fields = { csrf: /name="csrf" value="(\w+)"/.exec(await read('/'))[1], reason: 'x', as_of: 1e9 };
  const [{ id: escalation }] = (await operator.get(stuck)).escalations;
  expect((await post('/decisions/resolve', { ...fields, escalation }, { cookie })).status).toBe(409);
  expect((await post('/decisions/retry', { ...fields, id: review }, { cookie })).status).toBe(409);
  expect(await escalated(stuck)).toEqual(['blocked']);

  for (const id of [stuck, spent]) {
    await (await formOn(`/tasks/${id}`, '/decisions/reassign'))({ agent: 'bob' });
    expect([await escalated(id), (await bob.claim(id)).holder]).toEqual([[], 'bob']);
  }
  expect(await answerOf(await unblock())).toEqual([409, expect.stringContaining('is not open any more')]);
});

test('a mistyped agent is refused with the known names, unless the operator says that it is new', async () => {
  const id = await create();
  const reassign = await formOn(`/tasks/${id}`, '/decisions/reassign');
  expect(await answerOf(await reassign({ agent: 'bbo' }))).toEqual([400, expect.stringContaining('Known agents: bob')]);
  expect(await shown('/tasks?agent=bbo')).toContain('Known agents: bob');
  await reassign({ agent: 'newcomer', new_agent: 'on' });
  expect((await operator.get(id)).assignee).toBe('newcomer');
});

test('one decision for a group leaves out what opened later or does not match, and names what refused it', async () => {
  const labels = ['outage'];
  const [first, changed] = [await blocked({ labels }), await blocked({ labels })];
  const other = await blocked({ labels }, 'The disk is full.');
  expect(await shown('/?label=outage')).toMatch(/3 open escalations found.*2 say The agent is blocked: The vault/);
  const send = await formOn('/?label=outage&q=VAULT', '/decisions');
  const later = await blocked({ labels });
  await operator.reassign(changed, { agent: 'bob', reason: 'His.' });
  expect(await answerOf(await send({ choice: 'retry' }))).toEqual([
    409,
    expect.stringContaining(`Retried 1 of 2: A task . ${changed} has changed`),
  ]);
  expect(await Promise.all([first, changed, other, later].map(escalated))).toEqual([
    [],
    ['blocked'],
    ['blocked'],
    ['blocked'],
  ]);
});

test('a failure is listed under the agent that made it, whoever has the task now', async () => {
  const [zed] = [await as('zed'), await as('alice')];
  const [moved, fixed] = [await exhausted({}, zed), await create()];
  await operator.reassign(moved, { agent: 'alice', reason: 'Hers.' });
  await zed.claim(fixed);
  await zed.turnBack(fixed, { result: 'Done.', failed: [{ name: 'tests', expected: 'green', observed: 'red' }] });
  for (const result of ['alpha', 'alpha beta']) await zed.complete(fixed, { result });

  expect(await read('/agents/record')).toContain('/agents/failures?agent=zed');
  expect((await operator.audit()).false_claims.find(({ agent }) => agent === 'zed').false_claims).toBe(3);
  expect(await shown('/agents/failures?agent=zed')).toMatch(
    new RegExp(`3 false claims.*${fixed}.*PARTIAL.*turned back tests: expected green, observed red.*${moved}`),
  );
  expect(await shown('/agents/failures?agent=alice')).toContain('No failures');
  const failing = async (agent) => (await operator.list({ agent, verdict: 'PARTIAL,FAIL' })).items.map(({ id }) => id);
  expect([await failing('zed'), await failing('alice')]).toEqual([[moved], []]);
  expect(await shown('/tasks?agent=alice')).toContain("PARTIAL for zed's work");
});

test("a task's page has the query, the feedback, the chain and the override", async () => {
  const query = 'select count(*) from pg_class where false';
  const id = await exhausted({ criteria: [says('alpha'), { type: 'sql_count', query, min: 5 }] });
  for (const path of [`/?q=${id}`, `/tasks/${id}`])
    expect(await shown(path)).toContain(`${query} Expected at least 5 Observed 0`);

  for (const task of [id, `${id}.fix-1`]) {
    if (task !== id) await ada.complete(task, { result: 'alpha' });
    await operator.reject(task, { reason: `Wrong table in ${task}` });
  }
  const last = `${id}.fix-2`;
  expect(await shown(`/tasks/${last}`)).toMatch(
    new RegExp(
      `What failed before.*Wrong table in ${id}.fix-1.*Corrects ${id}.fix-1 .*${id} rejected ${id}.fix-1 rejected ${last} pending`,
    ),
  );
  await ada.complete(last, { result: 'alpha' });
  expect(await decide('override', last)).toBe(303);
  for (const path of [`/tasks?q=${last}`, `/tasks/${last}`])
    expect(await shown(path)).toContain('PASS overridden by olga');

  expect(await decide('redact', last)).toBe(303);
  expect(await shown(`/tasks/${id}`)).not.toContain(query);
});

test('only a task that has a workflow links to its history', async () => {
  await operator.importRows({ import_id: 'old', rows: [{ id: 'from-before', title: 'Old', status: 'done' }] });
  expect(await shown('/tasks/from-before')).toMatch(/^(?!.*Temporal Web UI).*imported without any/);
  const id = await blocked();
  await expect.poll(() => shown(`/tasks/${id}`)).toContain('History in the Temporal Web UI');
});

test('an address cannot claim that something was done, and a wrong one gets a page', async () => {
  expect(await read('/?done=approve')).not.toContain('role="status"');
  const forged = `${cookie}; ${cookie.split('=')[0]}_notice=Approved.`;
  expect(await (await fetch(url, { headers: { cookie: forged } })).text()).not.toContain('role="status"');

  const get = async (path, accept) => {
    const { status, headers } = await fetch(url + path, { headers: { cookie, accept } });
    return `${status} ${headers.get('content-type').split(';')[0]}`;
  };
  const paths = ['/task/1', '//', '/tasks/%E0', '/?cause=none', '/?q=%00', '/agents/failures', '/v1/nothing'];
  expect(await Promise.all(paths.map((path) => get(path, 'text/html')))).toEqual([
    ...Array(3).fill('404 text/html'),
    ...Array(3).fill('400 text/html'),
    '404 application/problem+json',
  ]);
  expect(await get('/task/1', '*/*')).toBe('404 application/problem+json');
});
