import { expect, test } from 'vitest';
import { refusal, says, startProduct } from '../../support/product.ts';

const { operator, ada, bob, create, events, escalated, workflow } = await startProduct();

test('completing an unclaimed task walks every step, and a PASS verifies it', async () => {
  const id = await create();
  const task = await ada.complete(id, { result: 'alpha beta' });

  expect(task).toMatchObject({
    state: 'verified',
    agent: 'ada',
    holder: null,
    attempts: 1,
    verification: { verdict: 'PASS' },
  });
  expect((await events(id)).map((event) => event.to_state)).toEqual([
    'pending',
    'in_progress',
    'done',
    'pending_review',
    'verified',
  ]);
  expect(await workflow(id).result()).toMatchObject({ title: 'A task', state: 'verified' });
});

test('a PARTIAL returns feedback, and the holder keeps the claim', async () => {
  const id = await create();
  const { claim_id } = await ada.claim(id);

  expect(await ada.complete(id, { result: 'alpha', claim_id })).toMatchObject({
    state: 'correcting',
    holder: 'ada',
    attempts_left: 2,
    feedback: [{ name: 'result_contains #2', expected: 'a result with "beta"', observed: 'no match in "alpha"' }],
  });
  await refusal(bob.claim(id), 'already_claimed');
  expect(await ada.complete(id, { result: 'alpha beta', claim_id })).toMatchObject({
    state: 'verified',
    attempts: 2,
    feedback: [],
  });
});

test('at max_attempts it takes no more submissions and escalates, until a retry grants more', async () => {
  const id = await create({ max_attempts: 2 });
  await ada.complete(id, { result: 'alpha' });
  expect(await ada.complete(id, { result: 'alpha' })).toMatchObject({ state: 'correcting', attempts_left: 0 });
  expect(await escalated(id)).toEqual(['attempts_exhausted']);
  await refusal(ada.complete(id, { result: 'alpha beta' }), 'wrong_state', 'used its 2 attempts');
  await refusal(operator.retry(id, { reason: 'too many', attempts: 19 }), 'too_large');

  expect(await operator.retry(id, { reason: 'it was close' })).toMatchObject({ attempts_left: 1 });
  expect(await escalated(id)).toEqual([]);
  expect(await ada.complete(id, { result: 'alpha beta' })).toMatchObject({ state: 'verified', attempts: 3 });
});

test('one critical failure is a FAIL, and its correction task inherits the job', async () => {
  const criteria = [says('alpha'), { ...says('beta'), critical: true }];
  const id = await create({ id: crypto.randomUUID().padEnd(128, 'x'), agent: 'ada', workspace: 'rag', criteria });
  const rejected = await ada.complete(id, { result: 'alpha' });
  expect(rejected).toMatchObject({
    state: 'rejected',
    verification: { verdict: 'FAIL' },
    correction_task_id: `${id}.fix-1`,
  });

  const { feedback, started_at } = rejected;
  expect(feedback).toHaveLength(1);
  expect(await operator.get(`${id}.fix-1`)).toMatchObject({
    state: 'pending',
    attempts: 0,
    assignee: 'ada',
    workspace: 'rag',
    root_id: id,
    criteria,
    feedback,
    started_at,
  });
  expect(await ada.complete(`${id}.fix-1`, { result: 'alpha beta' })).toMatchObject({ state: 'verified' });
});

test('a FAIL of the second fix escalates, and only a retry makes a third', async () => {
  const id = await create();
  await ada.complete(id, { result: 'nothing' });
  await ada.complete(`${id}.fix-1`, { result: 'nothing' });
  expect(await ada.complete(`${id}.fix-2`, { result: 'nothing' })).toMatchObject({
    state: 'rejected',
    correction_task_id: null,
  });
  expect(await escalated(`${id}.fix-2`)).toEqual(['fixes_exhausted']);
  await refusal(operator.retry(id, { reason: 'again' }), 'wrong_state', 'continues in');

  expect(await operator.retry(`${id}.fix-2`, { reason: 'again' })).toMatchObject({ correction_task_id: `${id}.fix-3` });
  expect(await escalated(`${id}.fix-2`)).toEqual([]);
  expect(await ada.complete(`${id}.fix-3`, { result: 'nothing' })).toMatchObject({ correction_task_id: null });
});

test('an agent that gives up ends the task and escalates it', async () => {
  const id = await create();
  await ada.claim(id);
  expect(await ada.fail(id, { reason: 'no such API' })).toMatchObject({ state: 'failed', stop_reason: 'no such API' });
  expect((await operator.get(id)).escalations).toMatchObject([
    { reason: 'failed', detail: expect.stringContaining('no such API') },
  ]);
  expect(await operator.retry(id, { reason: 'there is now' })).toMatchObject({
    state: 'failed',
    correction_task_id: `${id}.fix-1`,
  });
});

test('completing a final task, or one under review, is refused and recorded', async () => {
  const [finished, waiting] = [await create(), await create({ criteria: [{ type: 'human_review' }] })];
  for (const id of [finished, waiting]) {
    await ada.complete(id, { result: 'alpha beta' });
    await refusal(bob.complete(id, { result: 'me too' }), 'wrong_state');
    expect(await events(id, 'completion_refused')).toMatchObject([{ actor: 'bob', data: { code: 'wrong_state' } }]);
    expect(await operator.get(id)).toMatchObject({ attempts: 1, last_result: 'alpha beta' });
  }
});

test('a dry run changes nothing, and skips what needs judgement or a result', async () => {
  const id = await create({ criteria: [says('alpha'), { type: 'human_review' }] });
  const before = [await operator.get(id), await events(id)];
  const statuses = async (body) => (await ada.check(id, body)).checks.map((check) => check.status);

  expect(await statuses({ result: 'alpha' })).toEqual(['pass', 'skipped']);
  expect(await statuses({ result: 'nothing' })).toEqual(['fail', 'skipped']);
  expect(await statuses()).toEqual(['skipped', 'skipped']);
  expect([await operator.get(id), await events(id)]).toEqual(before);
  expect(await ada.check(await create(), { result: 'alpha beta' })).toMatchObject({ verdict: 'PASS' });
});
