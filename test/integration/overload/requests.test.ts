import { once } from 'node:events';
import { request } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { createClient } from '../../../client/index.ts';
import { LIMITS } from '../../../core/limits.ts';
import { startServer } from '../../../server/server.ts';
import { startProduct } from '../../support/product.ts';

const { services, url, operator, bob, create, tokenFor } = await startProduct();
const WHOLE = { 'content-length': LIMITS.requestBytes };
const CHUNKED = { 'transfer-encoding': 'chunked' };

/** Sends the first byte of a body and no more. Resolves with the response, if one comes all the same. */
function unfinished(target, headers) {
  const sent = request(target, { method: 'POST', headers, agent: false }).on('error', () => {});
  sent.write('{');
  onTestFinished(() => void sent.destroy());
  return new Promise((resolve) => sent.once('response', resolve));
}

const bearer = async (name) => ({ authorization: `Bearer ${await tokenFor(name, 'agent')}` });

/** Takes from a caller's share, as that many requests would. */
async function occupy(quota, name, amount) {
  return services.quotas[quota].take(name, { amount });
}

test.each([
  ['/v1/tasks', WHOLE],
  ['/v1/tasks', CHUNKED],
  ['/mcp', CHUNKED],
])('%s with %j is refused for its token before its body is read', async (path, headers) => {
  expect((await unfinished(url + path, headers)).statusCode).toBe(401);
});

test('a body without a length is cut off at the limit', async () => {
  const headers = { ...CHUNKED, ...(await bearer('wordy')) };
  const sent = request(`${url}/v1/tasks/next`, { method: 'POST', headers }).on('error', () => {});
  sent.write(' '.repeat(LIMITS.requestBytes + 1));
  expect((await once(sent, 'response'))[0].statusCode).toBe(413);
  sent.destroy();
});

test("one caller's unfinished bodies stop at 32 MiB, and others are served", async () => {
  const headers = { ...WHOLE, ...(await bearer('slow')) };
  const refused = await Promise.race(Array.from({ length: 17 }, () => unfinished(`${url}/v1/tasks/next`, headers)));
  expect([refused.statusCode, refused.headers['retry-after']]).toEqual([429, '1']);
  expect(await bob.next()).toBeNull();
});

test('large forms, which need no token, stop at 32 MiB together, and signing in still works', async () => {
  const refused = await Promise.race(Array.from({ length: 17 }, () => unfinished(`${url}/sign-in`, WHOLE)));
  expect(refused.statusCode).toBe(429);
  const body = new URLSearchParams({ token: await tokenFor('olga', 'operator') });
  expect((await fetch(`${url}/sign-in`, { method: 'POST', body, redirect: 'manual' })).status).toBe(303);
});

test('a body that does not arrive in time is answered 408, and gives its share back', async () => {
  const server = await startServer(services, { host: '127.0.0.1', port: 0, arrivalMs: 500 });
  onTestFinished(server.stop);
  const headers = { ...WHOLE, ...(await bearer('stalled')) };
  expect((await unfinished(`${server.url}/v1/tasks/next`, headers)).statusCode).toBe(408);
  await expect.poll(() => occupy('bodyBytes', 'stalled', 16 * LIMITS.requestBytes)).toBeTypeOf('function');
});

test('the client repeats a request that is past the quota, under the same key', async () => {
  const release = await occupy('requests', 'busy', 256);
  const seen = [];
  const busy = createClient({
    url,
    token: await tokenFor('busy', 'agent'),
    async fetch(target, init) {
      const response = await fetch(target, init);
      if (seen.push([response.status, init.headers['idempotency-key']]) === 1) release();
      return response;
    },
  });
  expect(await busy.next()).toBeNull();
  expect(seen).toEqual([429, 204].map((status) => [status, seen[0][1]]));
});

test('the client gives up at once on a Retry-After of over a minute', async () => {
  const answer = async () => new Response('', { status: 429, headers: { 'retry-after': '120' } });
  const client = createClient({ url, token: 'unused', fetch: answer });
  await expect(client.whoami()).rejects.toMatchObject({ status: 429, retryAfter: 120 });
});

test('a wait ends when its caller hangs up, and past the quota only a task that has ended is answered', async () => {
  const [id, headers] = [await create(), await bearer('patient')];
  await occupy('waits', 'patient', 127);
  const wait = (seconds, signal) => fetch(`${url}/v1/tasks/${id}?wait=${seconds}`, { headers, signal });
  const hangUp = new AbortController();
  expect((await Promise.any([wait(60, hangUp.signal), wait(60, hangUp.signal)])).status).toBe(429);
  hangUp.abort();
  await expect.poll(() => occupy('waits', 'patient', 1)).toBeTypeOf('function');

  const patient = createClient({ url, token: await tokenFor('patient', 'agent') });
  expect(await patient.wait(id, { timeout: 0.5 })).toMatchObject({ ended: false });
  await operator.cancel(id, { reason: 'not needed' });
  expect(await (await wait(60)).json()).toMatchObject({ ended: true });
});
