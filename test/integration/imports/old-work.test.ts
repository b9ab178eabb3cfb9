import { expect, test } from 'vitest';
import { statusMessage } from '../../../core/task/briefing.ts';
import { importOldRows } from '../../support/old-rows.ts';
import { ALPHA_BETA, refusal, says, startProduct } from '../../support/product.ts';

const { operator, db, as, create, reaches } = await startProduct();
const reason = 'on record';
const WITH_AN_OPERATOR = {
  state: 'pending_review',
  correction_task_id: null,
  waits: { on: 'person' },
  verification: { verdict: null, old_work: true },
  escalations: [{ reason: 'needs_review', detail: expect.stringContaining('Old work fails a check made today') }],
};

async function figuresOf(name) {
  const { agents, false_claims } = await operator.audit();
  return [...agents, ...false_claims].filter(({ agent }) => agent === name);
}

test('one new mail rejects no old task: each waits for an operator, and none counts for its agent', async () => {
  await db.query('create table mail as select null::text as label');
  const { agent, id } = await importOldRows(operator, { 1: {}, 2: {}, 3: {}, 4: {} });
  const criteria = [{ type: 'sql_count', query: 'select count(*) from mail where label is null', max: 0 }];
  await operator.decideMany('amend', { state: 'done', agent }, { reason, criteria });
  for (const n of [1, 2, 3, 4]) await reaches(id(n), { ...WITH_AN_OPERATOR, feedback: [{ observed: '1' }] });
  expect((await operator.list({ agent })).items).toHaveLength(4);
  expect(statusMessage(await operator.get(id(1)))).toContain('Do not do the work again');
  await operator.sweep();
  await reaches(id(1), WITH_AN_OPERATOR);

  await refusal(operator.approve(id(1), { reason }), 'wrong_state', 'override');
  await operator.approve(id(1), { reason, override: true });
  await reaches(id(1), { state: 'verified', escalations: [], verification: { checks: [{ status: 'fail' }] } });
  expect(await operator.reject(id(2), { reason })).toMatchObject({ correction_task_id: `${id(2)}.fix-1` });
  await operator.retry(id(3), { reason });
  await reaches(id(3), WITH_AN_OPERATOR);
  await db.query(`update mail set label = 'inbox'`);
  await operator.retry(id(3), { reason });
  await operator.amend(id(4), { reason, criteria: [{ type: 'sql_count', query: 'select 1', min: 1 }] });
  for (const n of [3, 4])
    await reaches(id(n), { state: 'verified', escalations: [], verification: { old_work: true } });
  expect(await figuresOf(agent)).toEqual([]);
  await db.query('select countersign.recount()');
  expect(await figuresOf(agent)).toEqual([]);

  // The correction is new work.
  const worker = await as(agent);
  expect(await worker.complete(`${id(2)}.fix-1`, { result: 'done' })).toMatchObject({
    verification: { old_work: false },
  });
  expect(await figuresOf(agent)).toMatchObject([{ claims: 1 }]);
});

test.each([
  ['a partial failure', ALPHA_BETA],
  ['a critical failure', [{ ...says('beta'), critical: true }, says('alpha')]],
  ['a failure beside a review', [says('beta'), { type: 'human_review' }]],
  ['a failure that has had its time', [{ type: 'file_exists', path: 'never.md', within: '200ms' }]],
])('%s of a row with criteria of its own goes to an operator too', async (_, acceptance_criteria) => {
  const { id } = await importOldRows(operator, { 1: { acceptance_criteria } });
  await operator.retry(id(1), { reason });
  await reaches(id(1), WITH_AN_OPERATOR);
  await refusal(operator.approve(id(1), { reason }), 'wrong_state', 'override');
});

test('work that was submitted before it had criteria is old work', async () => {
  const { agent, id } = await importOldRows(operator, {
    open: { status: 'pending' },
    submitted: { verification_status: 'pending_review', acceptance_criteria: [{ type: 'human_review' }] },
  });
  await (await as(agent)).complete(id('open'), { result: 'alpha' });
  for (const name of ['open', 'submitted']) {
    await operator.amend(id(name), { reason, add_criteria: [says('beta')] });
    await reaches(id(name), WITH_AN_OPERATOR);
  }
});

test('work that is done under its criteria gets the usual verdict, amended or not', async () => {
  const { agent, id } = await importOldRows(operator, { open: { status: 'pending' } });
  const worker = await as(agent);
  await operator.amend(id('open'), { reason, criteria: [says('beta')] });
  expect(await worker.complete(id('open'), { result: 'alpha' })).toMatchObject({ state: 'rejected' });

  const reviewed = await create({ criteria: [{ type: 'human_review' }] });
  await worker.complete(reviewed, { result: 'alpha' });
  await operator.amend(reviewed, { reason, criteria: [says('beta')] });
  await reaches(reviewed, { state: 'rejected' });
  expect(await figuresOf(agent)).toMatchObject([{ first_tries: 2, passed: 0 }, { claims: 2 }]);
});
