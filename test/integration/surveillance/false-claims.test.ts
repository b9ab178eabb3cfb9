import { expect, test } from 'vitest';
import { auditText } from '../../../cli/audit/audit-text.ts';
import { refusal, startProduct, unique } from '../../support/product.ts';

const { operator, ada, bob, as, db, url, tokenFor, create, events } = await startProduct();
const lie = { result: 'Done.', failed: [{ name: 'tests', expected: 'a pass', observed: '1 failed' }] };

async function figuresOf(name) {
  const { agents, false_claims } = await operator.audit();
  return [agents, false_claims].map((rows) => rows.find(({ agent }) => agent === name));
}

test('a "done" that was turned back is an event, costs no attempt, and is the first try', async () => {
  const name = unique('claude');
  const [agent, id] = [await as(name), await create()];
  await agent.claim(id);
  for (const idempotencyKey of ['first', 'first', 'second']) await agent.turnBack(id, lie, { idempotencyKey });
  expect(await operator.get(id)).toMatchObject({ state: 'in_progress', attempts: 0, attempts_left: 3 });
  const event = { actor: name, summary: expect.stringContaining('observed 1 failed'), data: { attempt: 1, ...lie } };
  expect(await events(id, 'turned_back')).toMatchObject([event, event]);

  await agent.complete(id, { result: 'alpha beta' });
  await agent.complete(await create(), { result: 'alpha beta' });
  const expected = [
    { agent: name, first_tries: 2, passed: 1, rate: 0.5 },
    { agent: name, claims: 4, false_claims: 2, turned_back: 2, rate: 0.5 },
  ];
  expect(await figuresOf(name)).toEqual(expected);
  await db.query('select countersign.recount()');
  expect(await figuresOf(name)).toEqual(expected);

  expect(auditText(await operator.audit())).toMatch(new RegExp(`${name} +4 +2 \\(50%\\) +2`));
  const body = new URLSearchParams({ token: await tokenFor('olga', 'operator') });
  const signedIn = await fetch(`${url}/sign-in`, { method: 'POST', body, redirect: 'manual' });
  const page = await fetch(`${url}/agents/record`, {
    headers: { cookie: signedIn.headers.get('set-cookie').split(';')[0] },
  });
  expect(await page.text()).toMatch(new RegExp(`False claims.*${name}.*2 of 4.*Passed at the first try`, 's'));
});

test('failed verdicts are false claims too, and later turn-backs are no first tries', async () => {
  const [first, second] = [unique('codex'), unique('gemini')];
  const [starter, finisher, id] = [await as(first), await as(second), await create()];
  await starter.complete(id, { result: 'alpha' });
  await starter.turnBack(id, lie);
  await starter.complete(id, { result: 'nothing' });
  await finisher.claim(`${id}.fix-1`);
  await finisher.turnBack(`${id}.fix-1`, lie);
  expect([await figuresOf(first), await figuresOf(second)]).toMatchObject([
    [{ first_tries: 1 }, { claims: 3, false_claims: 3, turned_back: 1 }],
    [undefined, { claims: 1, false_claims: 1, turned_back: 1 }],
  ]);
});

test('only the holder can record one, with a failure, and its text is bounded', async () => {
  const id = await create();
  await refusal(ada.turnBack(id, lie), 'wrong_state', 'it is pending');
  await ada.claim(id);
  await refusal(bob.turnBack(id, lie), 'already_claimed', 'held by ada');
  await refusal(ada.turnBack(id, { ...lie, failed: [] }), 'invalid', 'at least one failed check');
  const long = '\0'.repeat(20_000);
  await ada.turnBack(id, { result: long, failed: [{ name: long, expected: long, observed: long }] });
  const [event, ...others] = await events(id, 'turned_back');
  expect([JSON.stringify(event).length < 6000, others]).toEqual([true, []]);
});
