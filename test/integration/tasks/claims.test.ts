import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { refusal, startProduct } from '../../support/product.ts';

const { operator, ada, bob, as, create, events, escalated, reaches } = await startProduct({
  configure: () => ({ COUNTERSIGN_MAX_CLAIM: '2s' }),
});
const thirty = await Promise.all(Array.from({ length: 30 }, (_, index) => as(`agent-${index}`)));

// First, while the database has no other task to offer.
test('next hands out each ready task once, oldest first, and only to those who may take it', async () => {
  expect(await ada.next()).toBeNull();
  const [bobs, first, second] = [await create({ agent: 'bob' }), await create(), await create()];
  await create({ depends_on: [first] });
  expect([(await ada.next()).id, (await ada.next()).id, await ada.next()]).toEqual([first, second, null]);
  expect((await bob.next()).id).toBe(bobs);

  const ids = await Promise.all(Array.from({ length: 12 }, () => create()));
  const claimed = await Promise.all(thirty.map((agent) => agent.next()));
  expect(
    claimed
      .filter(Boolean)
      .map(({ id }) => id)
      .sort(),
  ).toEqual(ids.sort());
});

test.each([
  ['thirty agents', thirty],
  ['one agent', thirty.map(() => ada)],
])('of 30 simultaneous claims by %s, one wins', async (_, agents) => {
  const id = await create();
  const outcomes = await Promise.all(
    agents.map((agent) =>
      agent.claim(id).then(
        () => 'won',
        ({ code }) => code,
      ),
    ),
  );
  expect(outcomes.sort()).toEqual([...Array(29).fill('already_claimed'), 'won']);
  expect(await events(id, 'claimed')).toHaveLength(1);
});

test('only the holder works on a task, and only the holder learns the claim id', async () => {
  const id = await create();
  const { claim_id } = await ada.claim(id);
  expect(JSON.stringify([await bob.get(id), await bob.events(id), await bob.list()])).not.toContain(claim_id);

  await refusal(bob.complete(id, { result: 'alpha beta' }), 'already_claimed', 'held by ada');
  await refusal(bob.heartbeat(id), 'already_claimed');
  await refusal(bob.fail(id, { reason: 'spite' }), 'already_claimed');
  await refusal(ada.complete(id, { result: 'alpha beta', claim_id: 'guess' }), 'stale_claim');
});

test('an assigned task is for its assignee alone', async () => {
  const id = await create({ agent: 'ada' });
  await refusal(bob.claim(id), 'forbidden', 'assigned to ada');
  await refusal(bob.complete(id, { result: 'alpha beta' }), 'forbidden');
});

test('a heartbeat moves the end of the lease', async () => {
  const id = await create();
  const claimed = await ada.claim(id);
  await sleep(20);
  const renewed = await ada.heartbeat(id, { claim_id: claimed.claim_id });
  expect(Date.parse(renewed.lease_expires_at)).toBeGreaterThan(Date.parse(claimed.lease_expires_at));
});

test('after its lease the old holder may still complete, until somebody else claims', async () => {
  const late = await create({ lease: '100ms' });
  const { claim_id } = await ada.claim(late);
  await reaches(late, { state: 'pending', holder: null });
  await refusal(ada.heartbeat(late, { claim_id }), 'stale_claim');
  expect(await ada.complete(late, { result: 'alpha beta', claim_id })).toMatchObject({ state: 'verified' });

  const lost = await create({ lease: '100ms' });
  const old = await ada.claim(lost);
  await reaches(lost, { state: 'pending' });
  await bob.claim(lost);
  await refusal(ada.complete(lost, { result: 'alpha beta', claim_id: old.claim_id }), 'stale_claim');
});

test('a lease that ends after an attempt leaves the task correcting, and free', async () => {
  const id = await create({ lease: '100ms' });
  await ada.complete(id, { result: 'alpha' });
  await reaches(id, { state: 'correcting', holder: null });
  expect(await bob.claim(id)).toMatchObject({ state: 'in_progress', feedback: [{ name: 'result_contains #2' }] });
});

test('the lease is suspended during review', async () => {
  const id = await create({ lease: '100ms', criteria: [{ type: 'human_review' }] });
  await ada.complete(id, { result: 'done' });
  await sleep(300);
  expect(await ada.heartbeat(id)).toMatchObject({ state: 'pending_review', holder: 'ada', lease_expires_at: null });
});

test('each three ended leases escalate, and a submission ends that', async () => {
  const id = await create({ lease: '100ms' });
  for (const expected of [[], [], ['stalled'], [], [], ['stalled']]) {
    for (const open of (await operator.get(id)).escalations)
      await operator.resolveEscalation(open.id, { reason: 'seen' });
    await ada.claim(id);
    await reaches(id, { state: 'pending' });
    expect(await escalated(id)).toEqual(expected);
  }
  await bob.complete(id, { result: 'alpha beta' });
  expect(await escalated(id)).toEqual([]);
});

test('a claim held too long escalates, and stays with its holder', async () => {
  const id = await create();
  await ada.claim(id);
  await reaches(id, { state: 'in_progress', holder: 'ada', escalations: [{ reason: 'stalled' }] });
});

test('block releases the claim, costs no attempt, and waits for a retry', async () => {
  const agent = await as('cleo');
  const id = await create({ agent: 'cleo' });
  await agent.claim(id);
  expect(await agent.block(id, { reason: 'no credentials' })).toMatchObject({
    state: 'pending',
    holder: null,
    attempts_left: 3,
  });
  expect(await escalated(id)).toEqual(['blocked']);
  await refusal(agent.claim(id), 'not_ready', 'blocked');

  await operator.retry(id, { reason: 'added them' });
  expect(await escalated(id)).toEqual([]);
  expect(await agent.claim(id)).toMatchObject({ state: 'in_progress', stop_reason: null });
});

test('only the first claim names the workspace, and only if the task has none', async () => {
  expect(await ada.claim(await create({ workspace: 'fixed' }), { workspace: 'mine' })).toMatchObject({
    workspace: 'fixed',
  });
  const id = await create();
  await ada.claim(id, { workspace: 'first' });
  await operator.reassign(id, { agent: 'bob', reason: 'swap' });
  expect(await bob.claim(id, { workspace: 'second' })).toMatchObject({ workspace: 'first' });
});
