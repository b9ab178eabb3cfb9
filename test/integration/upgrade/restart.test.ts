// The ledger is marked as another version's, so that this build upgrades from itself. test:upgrade runs the real releases.
import { readFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { transition } from '../../../core/rules/transition.ts';
import { signalRequest } from '../../../core/task/messages.ts';
import { VERSION } from '../../../core/version.ts';
import { setUp } from '../../../operations/upgrade/migrate.ts';
import { writeDecision } from '../../../store/steps.ts';
import { findTask } from '../../../store/tasks.ts';
import { countersign } from '../../support/cli.ts';
import { ALPHA_BETA, refusal, startProduct, unique } from '../../support/product.ts';

const { operator, ada, db, env, services, create, events, reaches, workflow, addWorker } = await startProduct({
  worker: false,
});
const { temporal } = services;

const partial = { agent: 'ada', result: 'alpha' };
const markAsOlder = () => db.query(`update countersign.installation set version = '0.0.1'`);
const upgrade = () => markAsOlder().then(() => setUp(services));
const runOf = async (id) => (await workflow(id).describe()).runId;
const historyOf = async (id, runId) => (await temporal.workflow.getHandle(`task:${id}`, runId).fetchHistory()).events;

async function withWorker(work) {
  const worker = await addWorker();
  try {
    return await work();
  } finally {
    await worker.stop();
  }
}

/** Signals are handled in order, so all earlier ones have been once this one is refused. */
async function completionsOf(id) {
  await workflow(id).signal('complete', { agent: 'last', result: '', claim_id: 'none' });
  await expect.poll(async () => (await events(id, 'completion_refused')).map(({ actor }) => actor)).toContain('last');
  return (await events(id)).filter(
    ({ type, actor }) => /^(submitted|completion_refused)$/.test(type) && actor !== 'last',
  );
}

test("package.json has the code's version", () => {
  expect(JSON.parse(readFileSync(new URL('../../../package.json', import.meta.url), 'utf8')).version).toBe(VERSION);
});

test('a run is replaced once, keeps what the Web UI shows, and gets its timers back from the row', async () => {
  const id = await create({ title: 'Tidy the index', lease: '8s' });
  await withWorker(() => ada.claim(id));
  const oldRun = await runOf(id);

  expect((await upgrade()).restarted).toBeGreaterThan(0);
  const run = await workflow(id).describe();
  expect(run.runId).not.toBe(oldRun);
  expect(run.searchAttributes).toMatchObject({ CountersignState: ['in_progress'], CountersignAgent: ['ada'] });
  expect(await run.staticSummary()).toBe('Tidy the index');
  expect((await historyOf(id, oldRun)).at(-1).workflowExecutionTerminatedEventAttributes).toBeTruthy();

  expect(await setUp(services)).toEqual({ applied: [], restarted: 0, notes: [] });
  expect(await runOf(id)).toBe(run.runId);
  await withWorker(() => reaches(id, { state: 'pending' }));
});

test('each signal that no worker has seen counts once, and none that was handled counts again', async () => {
  const id = await create({ max_attempts: 9 });
  await withWorker(async () => {
    await workflow(id).signal('complete', 'not an object');
    await workflow(id).signal('complete', partial);
    await reaches(id, { state: 'correcting', attempts: 1 });
  });
  await workflow(id).signal('complete', partial);
  await workflow(id).signal('complete', { agent: 'bob', result: 'alpha', request_id: 'one' });
  await workflow(id).signal('complete', { agent: 'bob', result: 'alpha', request_id: 'one' });
  await workflow(id).signal('complete', { agent: 'no name' });
  await upgrade();

  expect(await withWorker(() => completionsOf(id))).toMatchObject([
    { type: 'completion_refused', actor: null },
    { type: 'submitted', actor: 'ada' },
    { type: 'submitted', actor: 'ada' },
    { type: 'completion_refused', actor: 'bob' },
    { type: 'completion_refused', actor: null },
  ]);
});

test('a signal that a dying worker recorded is not counted twice, and one that came meanwhile is not lost', async () => {
  const id = await create();
  await workflow(id).signal('complete', partial);
  // The worker takes the workflow task, commits the step, and never answers Temporal.
  const poll = { namespace: temporal.options.namespace, taskQueue: { name: env.COUNTERSIGN_TASK_QUEUE } };
  const take = () =>
    temporal.withDeadline(Date.now() + 60_000, () => temporal.workflowService.pollWorkflowTaskQueue(poll));
  while ((await take()).workflowExecution?.workflowId !== `task:${id}`);
  const before = await findTask(services.db, id);
  const command = { type: 'complete', actor: 'ada', result: 'alpha', new_claim_id: 'c' };
  const request = signalRequest(id, partial, crypto.randomUUID());
  await writeDecision(services.db, { before, decision: transition(before, command, Date.now()), request });
  await workflow(id).signal('complete', { agent: 'bob', result: 'alpha' });
  await upgrade();

  expect((await withWorker(() => completionsOf(id))).map(({ actor }) => actor)).toEqual(['ada', 'bob']);
});

test('a signal is not lost while its step waits for Postgres, although workflow tasks go on ending', async () => {
  const id = await create();
  const worker = countersign(['worker'], { env });
  await new Promise((resolve) => worker.stdout.once('data', resolve));
  await ada.claim(id);
  const locker = await db.connect();
  await locker.query(`begin; select from countersign.tasks where id = '${id}' for update`);
  await workflow(id).signal('complete', { agent: 'ada', result: 'alpha beta' });
  const isWaiting = `select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`;
  await expect.poll(async () => (await db.query(isWaiting)).rowCount).toBeGreaterThan(0);
  await workflow(id).signal('reload');
  const endedAfterSignal = async () => {
    const history = await historyOf(id);
    const signalled = history.findIndex((event) => event.workflowExecutionSignaledEventAttributes);
    return history.slice(signalled).some((event) => event.workflowTaskCompletedEventAttributes);
  };
  await expect.poll(endedAfterSignal).toBe(true);
  worker.kill('SIGKILL');
  await worker;
  await locker.query('rollback').finally(() => locker.release());
  expect(await operator.get(id)).toMatchObject({ attempts: 0 });

  await upgrade();
  await withWorker(() => reaches(id, { state: 'verified', attempts: 1 }));
});

test.each(['startWorkflowExecution', 'signalWorkflowExecution'])(
  'a migrate that dies after %s is finished by the next two, which run at once',
  async (call) => {
    const id = await create();
    await workflow(id).signal('complete', partial);
    await workflow(id).signal('complete', 'not an object');
    const real = temporal.workflowService[call].bind(temporal.workflowService);
    const dying = vi.spyOn(temporal.workflowService, call).mockImplementation(async (request) => {
      const answer = await real(request);
      if ((request.workflowExecution ?? request).workflowId === `task:${id}`) throw new Error('killed');
      return answer;
    });
    await expect(upgrade().finally(() => dying.mockRestore())).rejects.toThrow('killed');
    await refusal(addWorker(), 'unavailable', `This is Countersign ${VERSION}.*set up for 0.0.1.*countersign migrate`);

    await Promise.all([setUp(services), setUp(services)]);
    expect(await withWorker(() => completionsOf(id))).toMatchObject([
      { type: 'submitted', actor: 'ada' },
      { type: 'completion_refused', actor: null },
    ]);
  },
);

test("a routine's firing goes on and makes one task, and a workflow that a server waited for ends", async () => {
  const { id } = await operator.createRoutine({ title: 'Daily', cron: '@yearly', criteria: ALPHA_BETA });
  const start = (type, args) =>
    temporal.workflow.start(type, { workflowId: unique(type), taskQueue: env.COUNTERSIGN_TASK_QUEUE, args });
  const [firing, dryRun] = [await start('routine', [id, 'schedule']), await start('dryRun', [{ old: 'shape' }])];
  const query = `WorkflowId in ('${firing.workflowId}', '${dryRun.workflowId}')`;
  await expect.poll(async () => (await temporal.workflow.count(query)).count).toBe(2);
  await upgrade();

  expect((await dryRun.describe()).status.name).toBe('TERMINATED');
  expect(await withWorker(() => temporal.workflow.getHandle(firing.workflowId).result())).toBe(`${id}.run-1`);
});

test('migrate changes nothing while a worker of the old version runs', async () => {
  const id = await create();
  const run = await runOf(id);
  await withWorker(() => refusal(upgrade(), 'unavailable', 'A worker of another version is still running'));
  expect(await runOf(id)).toBe(run);
});
