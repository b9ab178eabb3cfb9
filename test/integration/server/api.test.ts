import { describe, expect, test } from 'vitest';
import { createClient } from '../../../client/index.ts';
import * as responses from '../../../core/contract/responses.ts';
import { ROUTE_NAMES } from '../../../core/contract/routes.ts';
import { ALPHA_BETA, refusal, startProduct, unique } from '../../support/product.ts';

const { operator, ada, as, tokenFor, url, db, create } = await startProduct();
const token = await tokenFor('raw', 'operator');
const http = (method, path, body) =>
  fetch(url + path, {
    method,
    headers: { authorization: `Bearer ${token}` },
    body: typeof body === 'object' ? JSON.stringify(body) : body,
  });
const post = (path, body) => http('POST', path, body);

test('each outcome has its status', async () => {
  const id = unique('task');
  const spec = { id, title: 'A task', criteria: ALPHA_BETA };
  expect((await post('/v1/tasks/next')).status).toBe(204);
  expect((await post('/v1/tasks', spec)).status).toBe(201);
  expect((await post('/v1/tasks', { max_attempts: 3, ...spec })).status).toBe(200);
  expect((await post('/v1/tasks', { ...spec, title: 'Another' })).status).toBe(409);
  expect((await post(`/v1/tasks/${id}/claim`)).status).toBe(200);
  expect((await post(`/v1/tasks/${id}/complete`, { result: 'alpha' })).status).toBe(200);

  const waiting = await create({ criteria: [{ type: 'human_review' }] });
  expect((await post(`/v1/tasks/${waiting}/complete`, { result: 'look' })).status).toBe(202);
});

test('an id stays taken after its workflow has closed', async () => {
  const id = await create();
  await ada.complete(id, { result: 'alpha beta' });
  expect(await operator.create({ id, title: 'A task', criteria: ALPHA_BETA })).toMatchObject({ state: 'verified' });
  await refusal(create({ id, title: 'Another' }), 'already_exists');
});

test('errors are RFC 9457 problems', async () => {
  const answers = [
    await http('GET', '/v1/tasks/ghost'),
    await http('GET', '/v1/tasks/%00'),
    await http('GET', '/nowhere'),
    await post('/v1/tasks', '{"title":'),
    await fetch(`${url}/v1/tasks`),
  ];
  expect(new Set(answers.map((answer) => answer.headers.get('content-type')))).toEqual(
    new Set(['application/problem+json']),
  );
  const problems = await Promise.all(answers.map(async (answer) => responses.problem.parse(await answer.json())));
  expect(problems.map(({ status, code }) => `${status} ${code}`)).toEqual([
    '404 not_found',
    '404 not_found',
    '404 not_found',
    '400 invalid',
    '401 unauthenticated',
  ]);
});

test('lists are filtered and paged', async () => {
  const agent = unique('agent');
  const ids = [await create({ agent }), await create({ agent }), await create({ agent })];
  await operator.cancel(ids[1], { reason: 'not needed' });

  const first = await ada.list({ agent, limit: 2 });
  const second = await ada.list({ agent, limit: 2, cursor: first.next_cursor });
  expect([...first.items, ...second.items].map(({ id }) => id)).toEqual(ids.toReversed());
  expect(second.next_cursor).toBeNull();
  expect((await ada.list({ agent, state: 'cancelled' })).items).toMatchObject([{ id: ids[1] }]);
  expect((await http('GET', '/v1/tasks?state=&agent=&limit=&cursor=')).status).toBe(200);
  await refusal(ada.list({ state: 'finished' }), 'invalid', 'state');
  await refusal(ada.list({ cursor: 'x' }), 'invalid', 'cursor');
});

test('every route refuses a query parameter that it does not know', async () => {
  for (const route of ROUTE_NAMES) {
    const [method, path] = route.split(' ');
    const answer = await http(method, `${path.replace('{id}', 'some-id')}?lable=nightly`);
    expect(await answer.json(), route).toMatchObject({ code: 'invalid', detail: expect.stringContaining('"lable"') });
  }
  await refusal(ada.routines({ lable: 'nightly' }), 'invalid', 'the nearest valid one is "label"');
});

test('the client calls a route that has no method of its own', async () => {
  const id = await create();
  await ada.block((await ada.claim(id)).id, { reason: 'No access.' });
  const [escalation] = (await operator.escalations({ task_id: id })).items;
  const answer = await operator.request('POST /v1/escalations/{id}/acknowledge', { id: escalation.id });
  expect(answer).toMatchObject({ id: escalation.id, acknowledged_at: expect.any(String) });
});

test('answers have exactly the shape that the OpenAPI document gives them', async () => {
  const id = await create({ max_attempts: 1 });
  for (const [schema, answer] of [
    [responses.claimedTask, await ada.claim(id)],
    [responses.dryRun, await ada.check(id)],
    [responses.task, await ada.complete(id, { result: 'alpha' })],
    [responses.taskDetail, await ada.get(id)],
    [responses.taskPage, await ada.list()],
    [responses.listOf(responses.event), await ada.events(id)],
    [responses.listOf(responses.token), await operator.tokens()],
  ]) {
    expect(schema.parse(answer)).toEqual(answer);
  }
  const document = await (await fetch(`${url}/openapi.json`)).json();
  expect(Object.keys(document.paths['/v1/tasks/{id}/complete'].post.responses)).toEqual(['200', '202', 'default']);
  expect(document.components.schemas.TaskSpec.required).toEqual(['title', 'criteria']);
  // A regular expression's flags, left at the end of a pattern.
  expect(JSON.stringify(document)).not.toMatch(/\$\/[a-z]+"/);
});

describe('tokens', () => {
  test('a role allows its own work and no other', async () => {
    const author = await as('anne', 'author');
    const { id } = await author.create({ title: 'A task', criteria: ALPHA_BETA });
    expect(await author.get(id)).toMatchObject({ id });

    await refusal(ada.create({ title: 'Mine', criteria: ALPHA_BETA }), 'forbidden');
    for (const action of ['claim', 'heartbeat', 'complete', 'fail', 'block'])
      await refusal(author[action](id, {}), 'forbidden');
    await refusal(author.next(), 'forbidden');
    for (const caller of [ada, author]) {
      for (const action of [
        'approve',
        'reject',
        'retry',
        'reassign',
        'amend',
        'cancel',
        'resolveEscalation',
        'revokeToken',
      ]) {
        await refusal(caller[action](id, { reason: 'x' }), 'forbidden');
      }
      await refusal(caller.createToken({ name: 'me', role: 'operator' }), 'forbidden');
      await refusal(caller.tokens(), 'forbidden');
    }
  });

  test('a token is shown once, stored hashed, and can be revoked', async () => {
    const issued = await operator.createToken({ name: 'temp', role: 'agent' });
    const client = createClient({ url, token: issued.token });
    expect(await client.whoami()).toEqual({ name: 'temp', role: 'agent' });

    const { rows } = await db.query(
      `select t::text, encode(sha256, 'escape') from countersign.tokens t union all select r::text, '' from countersign.requests r`,
    );
    expect(JSON.stringify([rows, await operator.tokens()])).not.toContain(issued.token);
    await operator.revokeToken(issued.id);
    await refusal(client.list(), 'unauthenticated');
  });
});

test('a route that takes no field refuses one', async () => {
  const response = await post('/v1/surveillance/run', { now: true });
  expect(await response.json()).toMatchObject({ code: 'invalid', detail: 'unknown key "now" (there are none)' });
});

test("a search's text fits into the URL in any script, up to its limit", async () => {
  expect(await operator.search('語'.repeat(10_000))).toMatchObject({ model: 'lexical' });
  await refusal(operator.search('語'.repeat(10_001)), 'too_large');
});
