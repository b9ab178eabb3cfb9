import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { transition } from '../../../core/rules/transition.ts';
import { identifyRequest } from '../../../operations/commands/idempotency.ts';
import { createReviewReminder } from '../../../operations/surveillance/watchdog.ts';
import { pipelined, transaction } from '../../../store/database.ts';
import { writeDecision } from '../../../store/steps.ts';
import { findTask } from '../../../store/tasks.ts';
import { refusal, startProduct, unique } from '../../support/product.ts';

const { operator, ada, bob, as, services, create, events, reaches, workflow } = await startProduct();
const other = await startProduct();
const unstaffed = await startProduct({ worker: false });

/** Leaves what a crash can leave: a step that Postgres has and the workflow's history has not. */
async function commitBehindTheWorkflow(id, command, request, now = Date.now()) {
  await expect
    .poll(async () => (await workflow(id).fetchHistory()).events.some((event) => event.markerRecordedEventAttributes))
    .toBe(true);
  const before = await findTask(services.db, id);
  const decision = transition(before, { actor: 'ada', new_claim_id: 'lost', ...command }, now);
  expect(await writeDecision(services.db, { before, decision, request })).toMatchObject({ status: 'recorded' });
}

test('when the ledger is ahead, the workflow adopts it and decides again', async () => {
  const id = await create();
  await commitBehindTheWorkflow(id, { type: 'claim' });
  await refusal(bob.claim(id), 'already_claimed', 'held by ada');
  expect(await ada.complete(id, { result: 'alpha beta', claim_id: 'lost' })).toMatchObject({ state: 'verified' });
});

test('a completion that was committed and then forgotten gets its one verdict on the retry', async () => {
  const [id, idempotencyKey, body] = [await create(), unique('key'), { result: 'alpha' }];
  await commitBehindTheWorkflow(
    id,
    { type: 'complete', ...body },
    identifyRequest({ caller: { name: 'ada' }, idempotencyKey }, 'complete', id, body),
  );
  expect(await ada.complete(id, body, { idempotencyKey })).toMatchObject({ state: 'correcting', attempts: 1 });
  expect(await events(id, 'verdict')).toHaveLength(1);
});

test('and so does one that nobody repeats', async () => {
  const id = await create();
  await commitBehindTheWorkflow(id, { type: 'complete', result: 'alpha beta' }, undefined, Date.now() - 60_000);
  await createReviewReminder()(services, new AbortController().signal);
  await reaches(id, { state: 'verified', attempts: 1 });
});

test.each(['terminate', 'cancel'])(
  'after a %s of its workflow, the next command starts it from the row',
  async (end) => {
    const id = await create();
    const { claim_id } = await ada.claim(id);
    await ada.complete(id, { result: 'alpha', claim_id });
    await workflow(id)[end]();
    await expect(workflow(id).result()).rejects.toThrow();
    expect(await ada.complete(id, { result: 'alpha beta', claim_id })).toMatchObject({
      state: 'verified',
      attempts: 2,
    });
  },
);

test('a ledger that is new to Temporal can use an id whose old workflow has completed', async () => {
  const id = await create();
  await operator.cancel(id, { reason: 'old life' });
  await workflow(id).result();
  await other.create({ id });
  await other.ada.complete(id, { result: 'alpha beta' });
  await other.reaches(id, { state: 'verified' });
  await reaches(id, { state: 'cancelled' });
});

test('a command that comes back late, after its worker recorded it and died, still gets its verdict', async () => {
  const id = await create();
  await commitBehindTheWorkflow(id, { type: 'complete', result: 'alpha beta' });
  await workflow(id).executeUpdate('complete', { args: [{ expires_at: new Date(0).toISOString() }] });
  await reaches(id, { state: 'verified', attempts: 1 });
});

test('a command outlasts a workflow task that a stopping worker took with it', async () => {
  const id = await unstaffed.create();
  const { namespace, taskQueue } = unstaffed.services.settings;
  const taken = await services.temporal.withDeadline(Date.now() + 60_000, () =>
    services.temporal.workflowService.pollWorkflowTaskQueue({ namespace, taskQueue: { name: taskQueue } }),
  );
  expect(taken.workflowExecution.workflowId).toBe(`task:${id}`);
  await unstaffed.addWorker();
  expect(await unstaffed.ada.complete(id, { result: 'alpha beta' })).toMatchObject({ state: 'verified', attempts: 1 });
});

test('a step that Postgres refuses fails its own request, and the task takes the next', async () => {
  const id = await create();
  const { db } = services;
  await db.query(`alter table countersign.tasks add constraint not_eve check (agent is distinct from 'eve')`);
  await refusal((await as('eve')).claim(id), 'internal');
  expect(await ada.complete(id, { result: 'alpha beta' })).toMatchObject({ state: 'verified' });
});

test('of statements sent together, the first to fail is reported, however late it settles', async () => {
  const late = (query) => query.catch((error) => sleep(50).then(() => Promise.reject(error)));
  const work = (tx) => pipelined(tx, () => [late(tx.query('select 1 / 0')), tx.query('select 1')]);
  await expect(transaction(services.db, work)).rejects.toThrow('division by zero');
});
