import { expect, test } from 'vitest';
import { countersign } from '../../support/cli.ts';
import { ALPHA_BETA, refusal, startProduct, unique } from '../../support/product.ts';

const { operator, ada, create, access, as } = await startProduct();
const spec = (id, more = {}) => ({ id, title: id, criteria: ALPHA_BETA, ...more });
const ids = ({ items }) => items.map(({ id }) => id);

test('a batch is created in the order of its dependencies, and once for each key', async () => {
  const tasks = [spec('c', { depends_on: ['b'] }), { title: 'No id', criteria: ALPHA_BETA }, spec('b')];
  const created = await operator.createMany(tasks, { idempotencyKey: 'batch' });
  expect(ids(created)).toEqual(['b', 'c', expect.stringMatching(/^t-/)]);
  expect(ids(await operator.createMany(tasks, { idempotencyKey: 'batch' }))).toEqual(ids(created));
});

test.each([
  ['a circle', (first) => spec('x', { depends_on: [first, 'x'] }), 'x → x'],
  ['a malformed criterion', () => spec('x', { criteria: [{ type: 'http' }] }), 'x: criteria\\[0\\].url'],
])('a batch with %s stores nothing', async (_, second, cause) => {
  const first = unique('first');
  await refusal(operator.createMany([spec(first), second(first)]), 'invalid', cause);
  await refusal(operator.get(first), 'not_found');
});

test('a batch that stops halfway names what it stored', () =>
  refusal(
    operator.createMany([spec('d'), spec('e', { depends_on: ['nothing'] })]),
    'invalid',
    '^e: .*stored before it: d',
  ));

test('the command line sends a file that is too large for one request in several', async () => {
  const tasks = Array.from({ length: 11 }, (_, n) =>
    spec(`big-${n}`, { description: 'x'.repeat(200_000), depends_on: n < 10 ? [`big-${n + 1}`] : [] }),
  );
  const options = { env: await access('olga', 'operator'), input: JSON.stringify(tasks) };
  const { stdout } = await countersign(['task', 'create', '-', '--json'], options);
  expect(ids(JSON.parse(stdout))).toEqual(tasks.map(({ id }) => id).reverse());
});

test('a decision for many goes on past a task that refuses it, and is for operators only', async () => {
  const filter = { state: 'pending', agent: 'many' };
  const [blocked, untouched] = [await create({ agent: 'many' }), await create({ agent: 'many' })];
  const agent = await as('many');
  await agent.block((await agent.claim(blocked)).id, { reason: 'No access.' });
  await refusal(agent.decideMany('cancel', filter, { reason: 'a' }), 'forbidden');
  expect(await operator.decideMany('retry', filter, { reason: 'Access granted.' })).toMatchObject({
    items: [{ id: blocked, stop_reason: null }],
    refused: [{ id: untouched, code: 'wrong_state' }],
  });
  expect(ids(await operator.decideMany('cancel', filter, { reason: 'Not needed.' }))).toEqual([blocked, untouched]);
});

test('a verdict can be waited for apart from complete, and so can the rounds after an error', async () => {
  const slow = { type: 'sql_count', query: 'select count(*) from pg_sleep(3)', min: 1 };
  const id = await create({ criteria: [slow] });
  await ada.complete(id, { result: 'Done.', wait: 0 });
  expect(await ada.verdict(id, { wait: 0 })).toMatchObject({ checking: true, state: 'pending_review' });
  expect(await ada.verdict(id)).toMatchObject({ checking: false, state: 'verified' });

  const broken = await create({ criteria: [{ ...slow, query: 'select count(*) / 0 from pg_sleep(0.3)' }] });
  await ada.complete(broken, { result: 'Done.', wait: 0 });
  expect(await ada.verdict(broken, { rechecks: true })).toMatchObject({
    checking: false,
    escalations: [{ reason: 'check_error' }],
  });
});
