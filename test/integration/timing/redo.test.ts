import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { expect, onTestFinished, test } from 'vitest';
import { replay } from '../../support/histories.ts';
import { ALPHA_BETA, refusal, startProduct, unique } from '../../support/product.ts';

const { operator, ada, bob, db, url, as, tokenFor, create, reaches, escalated, events, workflow, age } =
  await startProduct();
const manual = (spec) => create({ redo: 'manual', ...spec });
const completeInSql = (id, agent) =>
  db.query(`select countersign.complete_task($1::text, 'alpha beta', $2)`, [id, agent]);
const statusInSql = async (id) =>
  (await db.query('select status, verification_status from countersign.agent_tasks where id = $1', [id])).rows[0];

async function leaseEnded(agent = ada, spec = {}) {
  const id = await manual({ lease: '200ms', ...spec });
  const { claim_id } = await agent.claim(id);
  await reaches(id, { state: 'pending', redo_cause: 'lease_ended' });
  return { id, claim_id };
}

test('a FAIL escalates on that task, and only a retry creates the correction task', async () => {
  const id = await manual();
  expect(await ada.complete(id, { result: 'nothing' })).toMatchObject({ state: 'rejected', correction_task_id: null });
  expect((await operator.get(id)).escalations).toMatchObject([
    { reason: 'redo_manual', detail: expect.stringContaining('no match') },
  ]);

  await operator.retry(id, { reason: 'Nothing was sent' });
  expect(await escalated(id)).toEqual([]);
  expect(await ada.complete(`${id}.fix-1`, { result: 'nothing' })).toMatchObject({ correction_task_id: null });
  expect(await escalated(`${id}.fix-1`)).toEqual(['redo_manual']);
});

test('after a PARTIAL no client is offered it or may claim it, until a retry', async () => {
  const name = unique('mailer');
  const agent = await as(name);
  const id = await manual({ agent: name });
  const { claim_id } = await agent.claim(id);
  expect(await agent.complete(id, { result: 'alpha' })).toMatchObject({
    state: 'correcting',
    redo_cause: 'attempt_failed',
    holder: null,
  });
  expect(await escalated(id)).toEqual(['redo_manual']);

  expect(await agent.next({ only_assigned: true })).toBeNull();
  await refusal(agent.claim(id), 'not_ready', 'redo: manual');
  await refusal(agent.complete(id, { result: 'alpha beta', claim_id }), 'not_ready', 'redo: manual');
  await expect(completeInSql(id, name)).rejects.toThrow(/not_ready: .* redo: manual/);
  expect(await statusInSql(id)).toEqual({ status: 'blocked', verification_status: 'pending_review' });
  await workflow(id).signal('complete', { agent: name, result: 'alpha beta' });
  await expect.poll(async () => (await events(id, 'completion_refused')).length).toBe(2);

  const mcp = new Client({ name: 'test', version: '1' });
  const headers = { authorization: `Bearer ${await tokenFor(name, 'agent')}` };
  await mcp.connect(new StreamableHTTPClientTransport(new URL('/mcp', url), { requestInit: { headers } }));
  onTestFinished(() => mcp.close());
  const call = async (tool) => (await mcp.callTool({ name: tool, arguments: { task_id: id } })).content[0].text;
  expect(await call('show_task')).toMatch(/Do not do the work again. It waits for an operator's retry.$/);
  expect(await call('claim_task')).toContain('not_ready');

  await operator.reassign(id, { agent: name, reason: 'That is no retry' });
  await refusal(agent.claim(id), 'not_ready');
  await operator.retry(id, { reason: 'Send the rest' });
  expect(await escalated(id)).toEqual([]);
  expect((await agent.next({ only_assigned: true })).id).toBe(id);
  expect((await agent.complete(id, { result: 'alpha beta' })).state).toBe('verified');
  await workflow(id).result();
  await expect(replay(await workflow(id).fetchHistory())).resolves.toBeUndefined();
});

test('reassigning work that is under way hands it to nobody before a retry', async () => {
  const [id, untouched] = [await manual(), await manual()];
  await ada.claim(id);
  for (const each of [id, untouched]) await operator.reassign(each, { agent: 'bob', reason: 'ada hangs' });
  expect([await escalated(id), await escalated(untouched)]).toEqual([['redo_manual'], []]);
  await refusal(bob.claim(id), 'not_ready');
  await refusal(bob.complete(id, { result: 'alpha beta' }), 'not_ready');
  await expect(completeInSql(id, 'bob')).rejects.toThrow('not_ready');
  await operator.retry(id, { reason: 'Nothing was sent' });
  for (const each of [id, untouched]) expect((await bob.claim(each)).holder).toBe('bob');
});

test('the last attempt escalates once, and one retry is enough', async () => {
  const id = await manual({ max_attempts: 1 });
  await ada.complete(id, { result: 'alpha' });
  expect(await escalated(id)).toEqual(['redo_manual']);
  await operator.retry(id, { reason: 'x' });
  expect((await ada.complete(id, { result: 'alpha beta' })).state).toBe('verified');
});

test('an ended lease escalates, and nobody can claim the task until a retry', async () => {
  const { id } = await leaseEnded();
  expect((await operator.get(id)).escalations).toMatchObject([
    { reason: 'redo_manual', detail: expect.stringContaining('lease of ada') },
  ]);
  for (const agent of [ada, bob]) await refusal(agent.claim(id), 'not_ready', 'a lease has ended');
  await refusal(bob.complete(id, { result: 'alpha beta' }), 'not_ready');
  await expect(completeInSql(id, 'bob')).rejects.toThrow('not_ready');
  expect((await statusInSql(id)).status).toBe('blocked');
  await operator.retry(id, { reason: 'Nothing was sent' });
  expect((await bob.claim(id)).state).toBe('in_progress');
});

test('the agent whose lease ended can still report its work', async () => {
  const [byApi, bySql] = [await leaseEnded(), await leaseEnded()];
  await refusal(ada.complete(byApi.id, { result: 'alpha beta', claim_id: 'another' }), 'not_ready');
  await ada.complete(byApi.id, { result: 'alpha beta', claim_id: byApi.claim_id, wait: 0 });
  await completeInSql(bySql.id, 'ada');
  for (const { id } of [byApi, bySql]) await reaches(id, { state: 'verified', redo_cause: null, escalations: [] });
});

test('SQL refuses another agent even before the workflow has seen the lease end', async () => {
  const id = await manual();
  await ada.claim(id);
  await db.query(
    `update countersign.tasks set claim = claim || jsonb_build_object('expires_at', now()) where id = $1`,
    [id],
  );
  await expect(completeInSql(id, 'bob')).rejects.toThrow('redo: manual');
});

test("an operator's rejection creates no correction task, and an override ends the escalation", async () => {
  const [rejected, approved] = [await manual(), await manual()];
  for (const id of [rejected, approved]) await ada.complete(id, { result: 'alpha' });
  await operator.reject(rejected, { reason: 'x' });
  await operator.approve(approved, { reason: 'x', override: true });
  await reaches(rejected, { correction_task_id: null, escalations: [{ reason: 'redo_manual' }] });
  await reaches(approved, { state: 'verified', redo_cause: null, escalations: [] });
});

test('a sweep does not call it unclaimed', async () => {
  const { id } = await leaseEnded();
  await age(id);
  expect((await operator.sweep()).verified).toBe(true);
  expect(await escalated(id)).toEqual(['redo_manual']);
});

test("a routine's next run leaves the escalated one alone, and is not told to fix it", async () => {
  const { id } = await operator.createRoutine({ title: 'Mail', cron: '@yearly', redo: 'manual', criteria: ALPHA_BETA });
  const first = await operator.triggerRoutine(id);
  await ada.complete(first.id, { result: 'alpha' });
  expect(await operator.triggerRoutine(id)).toMatchObject({ state: 'pending', redo: 'manual', feedback: [] });
  await operator.triggerRoutine(id);
  await reaches(`${id}.run-2`, { state: 'cancelled' });
  await reaches(first.id, { state: 'correcting', escalations: [{ reason: 'redo_manual' }] });
});
