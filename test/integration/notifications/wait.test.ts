import { once } from 'node:events';
import { expect, test } from 'vitest';
import { createClient } from '../../../client/index.ts';
import { countersign } from '../../support/cli.ts';
import { ALPHA_BETA, refusal, startProduct, unique } from '../../support/product.ts';
import { startProxy } from '../../support/proxy.ts';

const { operator, ada, url, create, access, tokenFor } = await startProduct();
const token = await tokenFor('reader', 'author');
const get = async (path) =>
  (await fetch(`${url}/v1/tasks/${path}`, { headers: { authorization: `Bearer ${token}` } })).json();

test('one request waits through a PARTIAL, a rejection and the correction task', async () => {
  const id = await create();
  const waiting = get(`${id}?wait=80`);
  await ada.complete(id, { result: 'alpha' });
  await ada.complete(id, { result: 'nothing' });
  await ada.complete(`${id}.fix-1`, { result: 'alpha beta' });
  expect(await waiting).toMatchObject({ id: `${id}.fix-1`, state: 'verified', ended: true, last_result: 'alpha beta' });

  const named = await get(id);
  expect([named.id, named.state, named.ended]).toEqual([id, 'rejected', undefined]);
});

test('when the time is up it answers with the open task, and a reopened task is open again', async () => {
  const id = await create();
  expect(await get(`${id}?wait=0.2`)).toMatchObject({ id, state: 'pending', ended: false });
  await ada.complete(id, { result: 'alpha beta' });
  await operator.reopen(id, { reason: 'It broke' });
  expect(await operator.wait(id, { timeout: 0.2 })).toMatchObject({ id: `${id}.fix-1`, ended: false });
});

test('bad input is refused at once', async () => {
  const id = await create();
  for (const wait of ['241', '-1', '30s'])
    expect(await get(`${id}?wait=${wait}`)).toMatchObject({
      code: 'invalid',
      detail: 'wait: needs seconds, from 0 to 240',
    });
  await refusal(operator.wait('no-such-task'), 'not_found');
  await expect(operator.wait(id, { timeout: Number.NaN })).rejects.toThrow('timeout has to be');
});

test("a routine's id stays with the run that the wait began on", async () => {
  const id = unique('routine');
  await operator.createRoutine({ id, title: 'Nightly', every: '30d', criteria: ALPHA_BETA });
  const first = await operator.triggerRoutine(id);
  const later = [];
  const onWaiting = () => later.length > 0 || later.push(operator.triggerRoutine(id));
  expect(await operator.wait(id, { onWaiting })).toMatchObject({ id: first.id, state: 'cancelled', ended: true });
  expect((await later[0]).state).toBe('pending');
});

test('the client waits on through an outage, and can be aborted', async () => {
  const [id, proxy] = [await create(), await startProxy()];
  const client = createClient({ url: proxy.before(url), token });
  let asked = 0;
  const waiting = client.wait(id, { onWaiting: () => asked++ });
  await expect.poll(() => asked).toBe(1);
  await proxy.cutDuring(async () => {
    await expect.poll(() => asked).toBe(2);
    await ada.complete(id, { result: 'alpha beta' });
  });
  expect(await waiting).toMatchObject({ state: 'verified', ended: true });

  const stop = new AbortController();
  const aborted = client.wait(await create(), {
    signal: stop.signal,
    onWaiting: () => stop.abort(new Error('enough')),
  });
  await expect(aborted).rejects.toThrow('enough');
});

test('`task wait` exits 0 only for verified work, and says what it waits for', async () => {
  const env = await access('author', 'author');
  const wait = (...args) => countersign(['task', 'wait', ...args], { env });
  const [id, stuck] = [await create(), await create()];
  const waiting = wait(id, '--json');
  await once(waiting.stderr, 'data');
  await ada.complete(id, { result: 'nothing' });
  await ada.complete(`${id}.fix-1`, { result: 'alpha beta' });
  const { exitCode, stdout } = await waiting;
  expect([exitCode, JSON.parse(stdout).id]).toEqual([0, `${id}.fix-1`]);

  await ada.claim(stuck);
  await ada.block(stuck, { reason: 'No access' });
  expect(await wait(stuck, '--timeout', '1s')).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining("It waits for an operator's retry."),
    stderr: expect.stringContaining('has not ended within 1s'),
  });
  const noted = wait(stuck);
  expect(String(await once(noted.stderr, 'data'))).toContain('is pending and is escalated as blocked');
  await operator.cancel(stuck, { reason: 'Not needed' });
  expect(await noted).toMatchObject({ exitCode: 1, stdout: expect.stringContaining('cancelled') });
  expect(await wait(stuck, '--timeout', 'soon')).toMatchObject({ exitCode: 2 });
});
