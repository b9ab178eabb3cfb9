import { expect, test } from 'vitest';
import { refusal, startProduct } from '../../support/product.ts';

const { operator, ada, create, escalated } = await startProduct();
const reason = 'the plan changed';

test('a task waits for all its dependencies, and a verified fix stands for its root', async () => {
  const [load, clean] = [await create(), await create()];
  const id = await create({ depends_on: [load, clean] });
  await ada.complete(load, { result: 'alpha beta' });
  await ada.complete(clean, { result: 'nothing' });

  await refusal(ada.claim(id), 'not_ready', `waits for ${clean}\\.`);
  await refusal(ada.complete(id, { result: 'alpha beta' }), 'not_ready');
  expect(await operator.get(id)).toMatchObject({ waiting_for: [clean], escalations: [] });

  await ada.complete(`${clean}.fix-1`, { result: 'alpha beta' });
  expect(await ada.complete(id, { result: 'alpha beta' })).toMatchObject({ state: 'verified', waiting_for: [] });
});

test('a dependency that does not exist is refused', async () => {
  await refusal(create({ depends_on: ['ghost'] }), 'invalid', 'no task ghost');
  await refusal(create({ id: 'narcissus', depends_on: ['narcissus'] }), 'invalid', 'no task narcissus');
  await refusal(operator.amend(await create(), { reason, depends_on: ['ghost'] }), 'invalid', 'no task ghost');
});

test('a failed dependency escalates those that wait, until it is retried', async () => {
  const load = await create();
  const id = await create({ depends_on: [load] });
  await ada.claim(load);
  await ada.fail(load, { reason });
  expect(await escalated(id)).toEqual(['dependency_failed']);

  await operator.retry(load, { reason });
  expect(await escalated(id)).toEqual([]);
  await operator.cancel(`${load}.fix-1`, { reason });
  expect(await escalated(id)).toEqual(['dependency_failed']);
});

test('a task created on a cancelled one is escalated at once, until it is amended or cancelled', async () => {
  const load = await create();
  await operator.cancel(load, { reason });
  const [amended, cancelled, doomed] = [
    await create({ depends_on: [load] }),
    await create({ depends_on: [load] }),
    await create({ depends_on: [load] }),
  ];
  await operator.amend(amended, { reason, depends_on: [] });
  await operator.cancel(cancelled, { reason });

  expect([await escalated(amended), await escalated(cancelled), await escalated(doomed)]).toEqual([
    [],
    [],
    ['dependency_failed'],
  ]);
  expect(await ada.claim(amended)).toMatchObject({ state: 'in_progress' });
});

test('an amendment cannot close a circle, even through a fix or together with another', async () => {
  const first = await create();
  const third = await create({ depends_on: [await create({ depends_on: [first] })] });
  await refusal(operator.amend(first, { reason, depends_on: [third] }), 'invalid', 'would wait for itself');
  await ada.complete(first, { result: 'nothing' });
  await refusal(operator.amend(`${first}.fix-1`, { reason, depends_on: [third] }), 'invalid', 'would wait for itself');

  const [left, right] = [await create(), await create()];
  const both = await Promise.allSettled([
    operator.amend(left, { reason, depends_on: [right] }),
    operator.amend(right, { reason, depends_on: [left] }),
  ]);
  expect(both.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
});
