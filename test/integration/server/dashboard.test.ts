import { expect, test } from 'vitest';
import { startProduct } from '../../support/product.ts';

// What a browser would not send. test/browser has the rest.
const { operator, ada, url, create, tokenFor } = await startProduct();
const post = (path, form, headers) =>
  fetch(url + path, { method: 'POST', body: new URLSearchParams(form), headers, redirect: 'manual' });

async function signIn(name, role) {
  const token = await tokenFor(name, role);
  const setCookie = (await post('/sign-in', { token })).headers.get('set-cookie');
  const cookie = setCookie.split(';')[0];
  const get = (path) => fetch(url + path, { headers: { cookie }, redirect: 'manual' });
  const [, csrf] = /name="csrf" value="(\w+)"/.exec(await (await get('/tasks')).text());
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
    (await post('/decisions/cancel', { id, reason: 'x', csrf }, { cookie, ...headers })).status;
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

test('a decision on an attempt that has been overtaken changes nothing', async () => {
  const { cookie, csrf } = await signIn('olga', 'operator');
  const id = await create();
  for (const _ of [1, 2]) await ada.complete(id, { result: 'alpha' });
  const response = await post('/decisions/override', { id, csrf, reason: 'x', attempt: 1, revision: 1 }, { cookie });
  expect([response.status, await response.text()]).toEqual([409, expect.stringContaining('Look at it again')]);
});

test('the cookie is not the token, opens no API, and ends with the token or by signing out', async () => {
  const [revoked, left] = [await signIn('rita', 'operator'), await signIn('leo', 'operator')];
  expect(revoked.setCookie).toMatch(/HttpOnly.*SameSite=Lax/);
  expect(revoked.setCookie).not.toContain(revoked.token);
  expect((await revoked.get('/v1/tasks')).status).toBe(401);
  await operator.revokeToken((await operator.tokens()).items.find(({ name }) => name === 'rita').id);
  await post('/sign-out', { csrf: left.csrf }, { cookie: left.cookie });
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
