import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ALPHA_BETA, refusal, says, startProduct } from '../../support/product.ts';

const { operator, ada, bob, as, create, events, escalated, reaches, workflow, workspace } = await startProduct();
const reason = 'I looked';
const WITH_REVIEW = [says('alpha'), { type: 'human_review', prompt: 'Is it clear?' }];
const statuses = (task) => task.verification.checks.map((check) => check.status);

test('human_review waits for an operator, whose approval is the evidence', async () => {
  const id = await create({ criteria: WITH_REVIEW });
  expect(await ada.complete(id, { result: 'alpha' })).toMatchObject({
    state: 'pending_review',
    verification: { verdict: null },
  });
  expect(await escalated(id)).toEqual(['needs_review']);

  const approved = await operator.approve(id, { reason });
  expect(approved).toMatchObject({ state: 'verified', verification: { verdict: 'PASS', decided_by: 'olga', reason } });
  expect(statuses(approved)).toEqual(['pass', 'pass']);
  expect(await escalated(id)).toEqual([]);
});

test('llm_eval has no judge: creation warns of it, and it waits for an operator', async () => {
  const { id, warnings } = await operator.create({
    title: 'Essay',
    criteria: [{ type: 'llm_eval', prompt: 'Is it right?' }],
  });
  expect(warnings).toEqual([expect.stringContaining('no judge')]);
  expect(await ada.complete(id, { result: 'A long and confident paragraph. '.repeat(9) })).toMatchObject({
    state: 'pending_review',
  });
  expect(await escalated(id)).toEqual(['needs_review']);
  const { verification } = await operator.approve(id, { reason });
  expect(verification.checks).toMatchObject([{ status: 'pass', observed: 'there is no judge' }]);
});

test('nobody is asked to review work that has failed a check, and approving it takes an override', async () => {
  const id = await create({ criteria: WITH_REVIEW });
  expect(statuses(await ada.complete(id, { result: 'nothing' }))).toEqual(['fail', 'skipped']);
  expect(await escalated(id)).toEqual([]);

  await refusal(operator.approve(id, { reason }), 'wrong_state', 'override');
  const overridden = await operator.approve(id, { reason, override: true });
  expect([overridden.state, ...statuses(overridden)]).toEqual(['verified', 'fail', 'pass']);
  expect(await events(id, 'approved')).toMatchObject([{ actor: 'olga', data: { override: true, reason } }]);
});

test("a rejection makes a correction task that carries the operator's reason", async () => {
  const id = await create({ criteria: WITH_REVIEW });
  await ada.complete(id, { result: 'alpha' });
  expect(await operator.reject(id, { reason: 'Too vague' })).toMatchObject({
    state: 'rejected',
    verification: { verdict: 'FAIL' },
  });
  expect((await operator.get(`${id}.fix-1`)).feedback).toContainEqual(
    expect.objectContaining({ observed: 'Too vague' }),
  );
});

test('whoever claimed or submitted a task can neither approve nor amend it or its fixes, whatever their role', async () => {
  const [claimer, submitter] = [await as('carl', 'operator'), await as('ada', 'operator')];
  const id = await create({ criteria: WITH_REVIEW });
  await claimer.claim(id);
  await operator.reassign(id, { reason, agent: null });
  await ada.complete(id, { result: 'alpha' });
  const expectRefusals = async (task) => {
    for (const worker of [claimer, submitter]) {
      await refusal(worker.approve(task, { reason, override: true }), 'forbidden', 'worked on');
      await refusal(worker.amend(task, { reason, criteria: [says('a')] }), 'forbidden', 'worked on');
    }
  };
  await expectRefusals(id);

  await operator.reject(id, { reason });
  await bob.complete(`${id}.fix-1`, { result: 'alpha' });
  await expectRefusals(`${id}.fix-1`);
  expect(await operator.approve(`${id}.fix-1`, { reason })).toMatchObject({ state: 'verified' });
});

test('a decision about an earlier attempt or earlier criteria changes nothing', async () => {
  const id = await create({ criteria: WITH_REVIEW });
  await ada.complete(id, { result: 'nothing' });
  await ada.complete(id, { result: 'alpha' });
  await refusal(operator.approve(id, { reason, attempt: 1 }), 'wrong_state', 'Look at it again');
  await operator.amend(id, { reason, criteria: [{ type: 'human_review' }] });
  await refusal(operator.reject(id, { reason, attempt: 2, criteria_revision: 1 }), 'wrong_state', 'Look at it again');
  expect(await operator.get(id)).toMatchObject({ state: 'pending_review' });
});

test('amending during a slow check drops that check, and the old criteria stay on record', async () => {
  const slow = [{ type: 'sql_count', query: 'select count(*) from pg_sleep(600)', min: 1, timeout: '11m' }];
  const id = await create({ criteria: slow });
  await ada.complete(id, { result: 'alpha', wait: 0 });
  await operator.amend(id, { reason, criteria: ALPHA_BETA });

  await reaches(id, { state: 'correcting', attempts: 1, verification: { verdict: 'PARTIAL', criteria_revision: 2 } });
  expect(await events(id, 'amended')).toMatchObject([
    { data: { before: { criteria: slow }, after: { criteria: ALPHA_BETA } } },
  ]);
});

test('reassigning takes the task from its holder', async () => {
  const id = await create({ agent: 'ada' });
  const { claim_id } = await ada.claim(id);
  expect(await operator.reassign(id, { reason, agent: 'bob' })).toMatchObject({
    state: 'pending',
    agent: 'bob',
    holder: null,
  });
  await refusal(ada.complete(id, { result: 'alpha beta', claim_id }), 'stale_claim');
  expect(await bob.complete(id, { result: 'alpha beta' })).toMatchObject({ state: 'verified' });
});

test('cancelling ends the workflow and closes its escalations', async () => {
  const id = await create({ criteria: WITH_REVIEW });
  await ada.complete(id, { result: 'alpha' });
  await refusal(operator.cancel(id, { reason: ' ' }), 'invalid', 'reason');
  await operator.cancel(id, { reason });
  expect(await workflow(id).result()).toMatchObject({ state: 'cancelled' });
  expect((await operator.escalations({ state: 'all', task_id: id })).items).toMatchObject([
    { closed_at: expect.any(String), closed_by: null },
  ]);
});

test('an operator closes an escalation by hand, on record', async () => {
  const id = await create();
  await ada.claim(id);
  await ada.fail(id, { reason: 'impossible' });
  const [open] = (await operator.get(id)).escalations;

  expect(await operator.resolveEscalation(open.id, { reason })).toMatchObject({
    closed_by: 'olga',
    resolution: reason,
  });
  expect((await operator.escalations()).items.map((item) => item.id)).not.toContain(open.id);
  expect(await events(id, 'escalation_closed')).toMatchObject([{ actor: 'olga' }]);
  await refusal(operator.resolveEscalation(open.id, { reason }), 'not_found');
});

test('a workspace that an agent got wrong can be amended, and the submission is checked again', async () => {
  const id = await create({ criteria: [{ type: 'file_exists', path: 'report.md' }] });
  writeFileSync(join(workspace, 'report.md'), 'x');
  await ada.complete(id, { result: 'done', workspace: '/elsewhere' });
  await refusal(operator.amend(id, { reason, depends_on: [await create()] }), 'wrong_state', 'too late');
  await operator.amend(id, { reason, workspace: '.' });
  await reaches(id, { state: 'verified', attempts: 1 });
});
