import { expect, test } from 'vitest';
import { deleteTemporaryRequests } from '../../../store/requests.ts';
import { ALPHA_BETA, refusal, says, startProduct, unique } from '../../support/product.ts';

const { db, operator, ada, bob, create, events } = await startProduct();
const newKey = () => ({ idempotencyKey: unique('key') });

/** Makes a call five times at once and once more afterwards, and expects one answer. */
async function repeated(call) {
  const key = newKey();
  const [first, ...others] = await Promise.all(Array.from({ length: 5 }, () => call(key)));
  for (const other of [...others, await call(key)]) expect(other).toEqual(first);
  return first;
}

test('a repeated next gets the same claim, or the same nothing', async () => {
  const key = newKey();
  expect(await ada.next({}, key)).toBeNull();
  const ids = [await create(), await create()];
  expect(await ada.next({}, key)).toBeNull();

  const again = newKey();
  const claimed = await ada.next({}, again);
  expect(await ada.next({}, again)).toEqual(claimed);
  expect(await operator.get(ids[1])).toMatchObject({ state: 'pending' });
});

test('a repeated creation makes one task, even without an id', async () => {
  const agent = unique('agent');
  await repeated((key) => operator.create({ title: 'Once', agent, criteria: ALPHA_BETA }, key));
  expect((await operator.list({ agent })).items).toHaveLength(1);
});

test('a repeated claim, completion, decision or dry run counts once', async () => {
  const id = await create();
  await repeated((key) => ada.claim(id, {}, key));
  await repeated((key) => ada.complete(id, { result: 'alpha' }, key));
  await repeated((key) => operator.retry(id, { reason: 'more', attempts: 2 }, key));
  await repeated((key) => ada.check(id, { result: 'alpha' }, key));
  await repeated((key) =>
    operator.amend(id, { reason: 'warns', criteria: [{ type: 'llm_eval', prompt: 'Good?' }] }, key),
  );
  expect(await operator.get(id)).toMatchObject({ criteria_revision: 2, attempts: 1, max_attempts: 5 });
  expect(await events(id, 'verdict')).toHaveLength(1);
});

test('a repeated completion is told its own verdict, whatever has happened since', async () => {
  const [id, key] = [await create(), newKey()];
  await ada.complete(id, { result: 'alpha', wait: 0 }, key);
  const partial = await ada.complete(id, { result: 'alpha', wait: 60 }, key);
  await ada.complete(id, { result: 'alpha beta' });
  expect(await ada.complete(id, { result: 'alpha' }, key)).toEqual(partial);
  expect(partial).toMatchObject({ state: 'correcting', verification: { verdict: 'PARTIAL' } });
});

test('a repeated refusal is the same refusal, recorded once', async () => {
  const [id, key] = [await create(), newKey()];
  await ada.claim(id);
  await refusal(bob.complete(id, { result: 'alpha beta' }, key), 'already_claimed');
  await operator.reassign(id, { reason: 'swap', agent: 'bob' });
  await refusal(bob.complete(id, { result: 'alpha beta' }, key), 'already_claimed');
  expect(await events(id, 'completion_refused')).toHaveLength(1);
});

test('the same key with another body or task is invalid, and each caller has keys of its own', async () => {
  const [id, other, key] = [await create(), await create(), newKey()];
  await ada.complete(id, { result: 'alpha' }, key);
  await refusal(ada.complete(id, { result: 'alpha beta' }, key), 'invalid', 'different request');
  await refusal(ada.complete(other, { result: 'alpha' }, key), 'invalid', 'different request');
  expect(await bob.complete(other, { result: 'alpha beta' }, key)).toMatchObject({ state: 'verified' });
});

test('stored answers hold no copy of the terms, and a repeat gets the first terms even after an amendment', async () => {
  const spec = { id: unique('task'), title: 'Large', description: unique('long'), criteria: ALPHA_BETA };
  const [creation, claim, completion] = [newKey(), newKey(), newKey()];
  const requests = async () => [
    await operator.create(spec, creation),
    await ada.claim(spec.id, {}, claim),
    await ada.complete(spec.id, { result: 'alpha' }, completion),
  ];
  const first = await requests();
  expect(first).toMatchObject(Array(3).fill({ description: spec.description, criteria: ALPHA_BETA }));
  const copies = await db.query('select from countersign.requests where strpos(outcome::text, $1) > 0', [
    spec.description,
  ]);
  expect(copies.rows).toEqual([]);

  const criteria = [says('gamma')];
  expect(await operator.amend(spec.id, { reason: 'other', criteria })).toMatchObject({ criteria });
  expect(await requests()).toEqual(first);
});

test("a key that the client made up expires after a day, and a caller's own is kept", async () => {
  const [id, key] = [await create(), newKey()];
  await ada.claim(id);
  await ada.complete(id, { result: 'alpha beta' }, key);
  const kept = async () => {
    await deleteTemporaryRequests(db);
    return (await db.query('select key from countersign.requests where countersign.tasks_named_in(outcome) ? $1', [id]))
      .rows;
  };
  expect(await kept()).toHaveLength(3);
  await db.query(`update countersign.requests set at = at - interval '25 hours'`);
  expect(await kept()).toEqual([{ key: `api:${key.idempotencyKey}` }]);
});
