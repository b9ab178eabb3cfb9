import { cp, symlink } from 'node:fs/promises';
import { bundleWorkflowCode, DefaultLogger, NativeConnection, Worker } from '@temporalio/worker';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { saveDelegation } from '../../../store/delegations.ts';
import { PROJECT } from '../../support/cli.ts';
import { save, savedHistories } from '../../support/histories.ts';
import { ALPHA_BETA, refusal, scratchFolder, startProduct, unique } from '../../support/product.ts';

const { operator, ada, db, env, services, create, addWorker, events } = await startProduct({ worker: false });
let countersignWorker = await addWorker();

const taskQueue = unique('theirs');
const WORKFLOWS = `${PROJECT}test/support/delegating-workflows.ts`;
const bundle = (workflowsPath) => bundleWorkflowCode({ workflowsPath, logger: new DefaultLogger('ERROR') });
const workflowBundle = await bundle(WORKFLOWS);
const connection = await NativeConnection.connect({ address: env.TEMPORAL_ADDRESS });
async function startTheirWorker() {
  const worker = await Worker.create({
    connection,
    taskQueue,
    workflowBundle,
    stickyQueueScheduleToStartTimeout: '1s',
  });
  const running = worker.run();
  return async () => {
    worker.shutdown();
    await running;
  };
}
let stopTheirWorker = await startTheirWorker();
afterAll(() => stopTheirWorker().then(() => connection.close()));

const spec = () => ({ id: unique('task'), title: 'Delegated', criteria: ALPHA_BETA });
const start = (type, argument, queue = taskQueue) =>
  services.temporal.workflow.start(type, {
    workflowId: unique('order'),
    taskQueue: queue,
    args: [{ taskQueue: env.COUNTERSIGN_TASK_QUEUE }, argument],
  });
const rowsOf = async ({ workflowId }) =>
  (await db.query('select * from countersign.delegations where workflow_id = $1', [workflowId])).rows;
const isWaiting = (handle, count = 1) => expect.poll(() => rowsOf(handle)).toHaveLength(count);

/** The kinds of the events in the latest run, without those of workflow tasks. */
async function historyOf(handle) {
  const history = await handle.fetchHistory();
  await Worker.runReplayHistory({ workflowBundle }, history, handle.workflowId);
  return history.events
    .map(({ attributes }) => attributes.replace('EventAttributes', ''))
    .filter((kind) => !kind.startsWith('workflowTask'));
}

test('a question does not end the wait, and the outcome says who answered it', async () => {
  const task = { ...spec(), criteria: [{ type: 'human_review' }] };
  const handle = await start('delegateAll', [task]);
  await isWaiting(handle);
  await ada.complete(task.id, { result: 'See it.' });
  await operator.approve(task.id, { reason: 'Seen.' });
  expect(await handle.result()).toMatchObject([{ verified: true, decided_by: 'olga' }]);
});

test('the outcome comes after a correction task and restarts of both workers, as one activity and one signal', async () => {
  const task = spec();
  const handle = await start('delegateAll', [task]);
  await isWaiting(handle);
  await ada.complete(task.id, { result: 'nothing' });
  await Promise.all([stopTheirWorker(), countersignWorker.stop()]);
  countersignWorker = await addWorker();
  await ada.complete(`${task.id}.fix-1`, { result: 'alpha beta' });
  await isWaiting(handle, 0);
  stopTheirWorker = await startTheirWorker();

  expect(await handle.result()).toMatchObject([
    { verified: true, task_id: `${task.id}.fix-1`, root_id: task.id, agent: 'ada', result: 'alpha beta' },
  ]);
  expect(await historyOf(handle)).toEqual([
    'workflowExecutionStarted',
    'activityTaskScheduled',
    'activityTaskStarted',
    'activityTaskCompleted',
    'workflowExecutionSignaled',
    'workflowExecutionCompleted',
  ]);
  expect((await events(task.id, 'created'))[0].actor).toBe(`workflow:${handle.workflowId}`);
  save('delegated', await handle.fetchHistory());
});

test.each(savedHistories())('the saved history %s replays', (_, json) =>
  expect(Worker.runReplayHistory({ workflowBundle }, JSON.parse(json))).resolves.toBeUndefined(),
);

test('a workflow that continues as new waits for the same task, and gets one signal', async () => {
  const task = spec();
  const handle = await start('renewing', task);
  await isWaiting(handle);
  for (let run = 0; run < 2; run++) {
    const [{ signal }] = await rowsOf(handle);
    await handle.signal('renew');
    await expect.poll(async () => (await rowsOf(handle)).map((row) => row.signal === signal)).toEqual([false]);
  }
  await ada.complete(task.id, { result: 'alpha beta' });
  expect(await handle.result()).toMatchObject({ verified: true, task_id: task.id });
  expect((await historyOf(handle)).filter((kind) => kind === 'workflowExecutionSignaled')).toHaveLength(1);
});

test('a workflow that was reset still gets its outcome', async () => {
  const task = spec();
  const handle = await start('delegateAll', [task]);
  const finishedTasks = async () =>
    (await handle.fetchHistory()).events.filter((event) => event.workflowTaskCompletedEventAttributes);
  await expect.poll(finishedTasks).toHaveLength(2);
  await services.temporal.workflowService.resetWorkflowExecution({
    namespace: 'default',
    workflowExecution: { workflowId: handle.workflowId },
    workflowTaskFinishEventId: (await finishedTasks())[1].eventId,
    requestId: crypto.randomUUID(),
  });
  await ada.complete(task.id, { result: 'alpha beta' });
  expect(await services.temporal.workflow.result(handle.workflowId)).toMatchObject([{ verified: true }]);
});

test('each of several waits gets its own outcome, also for work that is unverified or has ended before', async () => {
  const [early, failed, rejected] = [await create(), spec(), { ...spec(), redo: 'manual' }];
  await ada.complete(early, { result: 'nothing' });
  await operator.cancel(`${early}.fix-1`, { reason: 'Not needed' });
  const handle = await start('delegateAll', [early, failed, failed, rejected]);
  await expect.poll(async () => (await rowsOf(handle)).filter(({ root_id }) => root_id !== early)).toHaveLength(3);
  await ada.claim(failed.id);
  await ada.fail(failed.id, { reason: 'No access' });
  await ada.complete(rejected.id, { result: 'nothing' });

  const gaveUp = { verified: false, state: 'failed', summary: 'ada gave up: No access', result: null };
  expect(await handle.result()).toMatchObject([
    { verified: false, state: 'cancelled', task_id: `${early}.fix-1`, decided_by: 'olga' },
    gaveUp,
    gaveUp,
    { verified: false, state: 'rejected', verdict: 'FAIL', result: 'nothing', feedback: [{}, {}] },
  ]);
});

test('two calls without an id are two tasks', async () => {
  const task = { title: 'Twice', criteria: ALPHA_BETA };
  const handle = await start('delegateAll', [task, task]);
  await isWaiting(handle, 2);
  for (const { root_id } of await rowsOf(handle)) await ada.complete(root_id, { result: 'alpha beta' });
  expect(new Set((await handle.result()).map(({ task_id }) => task_id)).size).toBe(2);
});

test('a refusal fails the call with its code and its cause', async () => {
  for (const [task, type, message] of [
    [{ ...spec(), criteria: [] }, 'invalid', 'criteria'],
    [{ ...spec(), id: await create() }, 'already_exists', 'a different task'],
    ['no-such-task', 'not_found', 'no-such-task'],
  ]) {
    const handle = await start('delegateAll', [task]);
    await expect(handle.result()).rejects.toMatchObject({ cause: { type, message: expect.stringContaining(message) } });
  }
});

test('a cancelled wait leaves the task open, and its row goes when the task ends', async () => {
  const task = spec();
  const handle = await start('impatient', task);
  expect(await handle.result()).toBe('gave up');
  await isWaiting(handle);
  expect(await ada.complete(task.id, { result: 'alpha beta' })).toMatchObject({ state: 'verified' });
  await isWaiting(handle, 0);
});

test('a bundle with two copies of the SDK says so, and creates no task', async () => {
  const folder = await scratchFolder(onTestFinished);
  const installed = `${folder}/app/node_modules/countersign`;
  await symlink(`${PROJECT}node_modules`, `${folder}/node_modules`);
  for (const path of ['package.json', 'dist/client/workflow.js', 'node_modules/@temporalio/workflow'])
    await cp(PROJECT + path, `${installed}/${path}`, { recursive: true });
  await cp(WORKFLOWS, `${folder}/app/workflows.ts`);
  const worker = await Worker.create({
    connection,
    taskQueue: unique('two'),
    workflowBundle: await bundle(`${folder}/app/workflows.ts`),
  });

  const task = spec();
  const handle = await start('impatient', task, worker.options.taskQueue);
  const failures = async () =>
    (await handle.fetchHistory()).events.flatMap(
      (event) => event.workflowTaskFailedEventAttributes?.failure.message ?? [],
    );
  await worker.runUntil(async () => await expect.poll(failures).toContainEqual(expect.stringContaining('two copies')));
  await handle.terminate();
  await refusal(operator.get(task.id), 'not_found');
});

test('a task that ends at the moment of the subscription is not missed', async () => {
  const [id, step, workflowId] = [await create(), await db.connect(), unique('gone')];
  onTestFinished(() => step.release());
  await step.query('begin');
  await step.query(`update countersign.tasks set state = 'cancelled' where id = $1`, [id]);
  await step.query(
    `insert into countersign.events (task_id, at, type, from_state, to_state, summary, data)
     values ($1, now(), 'cancelled', 'pending', 'cancelled', '', '{}')`,
    [id],
  );
  const saving = saveDelegation(services.db, id, { workflow_id: workflowId, signal: 's', run_started_at: new Date() });
  const blocked = `select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`;
  await expect.poll(async () => (await db.query(blocked)).rowCount, { interval: 10 }).toBe(1);
  await step.query('commit');
  await saving;
  await isWaiting({ workflowId }, 0);
});
