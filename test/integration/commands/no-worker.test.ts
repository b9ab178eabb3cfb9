import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { transition } from '../../../core/rules/transition.ts';
import { ACCEPT_WITHIN_MS } from '../../../operations/commands/workflows.ts';
import { writeDecision } from '../../../store/steps.ts';
import { findTask } from '../../../store/tasks.ts';
import { countersign } from '../../support/cli.ts';
import { refusal, startProduct } from '../../support/product.ts';

const { operator, ada, bob, url, env, db, create, events, reaches, workflow, addWorker } = await startProduct({
  worker: false,
});
const idle = await startProduct({ worker: false });
const busy = await startProduct({ worker: false });
const faulty = await startProduct({ worker: false });

test('with no worker, calls are unavailable and signals are kept; then every retry counts once', async () => {
  const health = await fetch(`${url}/healthz`);
  expect([health.status, await health.text()]).toEqual([503, expect.stringContaining('No worker has polled')]);

  const [keyed, unkeyed, signalled] = [await create(), await create(), await create()];
  const key = { idempotencyKey: 'the-same' };
  await workflow(signalled).signal('complete', { agent: 'sig', result: 'alpha beta' });
  await workflow(signalled).signal('complete', { agent: 'late', result: 'alpha beta' });
  await Promise.all([
    refusal(ada.complete(keyed, { result: 'alpha' }, key), 'unavailable', 'No worker'),
    refusal(ada.complete(unkeyed, { result: 'alpha' }), 'unavailable', 'No worker'),
    refusal(ada.check(keyed), 'unavailable', 'No worker'),
    refusal(bob.next(), 'unavailable', 'No worker'),
  ]);

  const worker = await addWorker();
  await reaches(signalled, { state: 'verified', agent: 'sig' });
  expect(await events(signalled, 'completion_refused')).toMatchObject([{ actor: 'late' }]);
  // Temporal has by now handed the worker the updates that it held. Neither may have counted.
  expect(await ada.complete(keyed, { result: 'alpha' }, key)).toMatchObject({ state: 'correcting', attempts: 1 });
  expect(await ada.complete(unkeyed, { result: 'alpha' })).toMatchObject({ state: 'correcting', attempts: 1 });
  expect((await fetch(`${url}/healthz`)).status).toBe(200);
  await worker.stop();
});

test('a submission survives the death of its worker in mid-check, with one attempt and one verdict', async ({
  onTestFinished,
}) => {
  const doomed = countersign(['worker'], { env });
  onTestFinished(() => doomed.kill('SIGKILL'));
  await new Promise((resolve) => doomed.stdout.once('data', resolve));
  await db.query('create table gate as select 600 as seconds');
  const query = 'select count(*) from gate, pg_sleep(seconds)';
  const id = await create({ criteria: [{ type: 'sql_count', query, min: 1, timeout: '11m' }] });
  await ada.complete(id, { result: 'done', wait: 0 });
  const sleepers = `select from pg_stat_activity where datname = current_database() and wait_event = 'PgSleep'`;
  await expect.poll(async () => (await db.query(sleepers)).rowCount).toBe(1);

  doomed.kill('SIGKILL');
  await db.query('update gate set seconds = 0');
  await addWorker();
  await reaches(id, { state: 'verified', attempts: 1 });
  expect(await events(id, 'verdict')).toHaveLength(1);
  expect(await operator.get(id)).toMatchObject({ attempts_left: 2 });
});

test('a completion made in SQL is kept until a worker comes, and nothing overtakes it', async () => {
  const id = await idle.create();
  const complete = () => idle.db.query(`select countersign.complete_task($1, 'alpha beta', 'sql')`, [id]);
  await complete();
  await expect(complete()).rejects.toThrow('completed already');
  const before = await findTask(idle.services.db, id);
  const decision = transition(before, { type: 'claim', actor: 'bob', new_claim_id: 'c' }, Date.now());
  const overtaking = await writeDecision(idle.services.db, {
    before,
    decision,
    request: { actor: 'bob', key: 'k', fingerprint: '' },
  });
  expect(overtaking).toMatchObject({ status: 'refused', refusal: { code: 'wrong_state' } });

  await idle.addWorker();
  await idle.reaches(id, { state: 'verified', agent: 'sql', attempts: 1 });
});

test('a worker that is alive but busy is waited for, by a command and by a dry run', async () => {
  const [claimed, checked] = [await busy.create(), await busy.create()];
  await busy.db.query(
    `insert into countersign.workers (id, seen_at) values (gen_random_uuid(), now() + interval '1 hour')`,
  );
  const answers = Promise.all([busy.ada.claim(claimed), busy.ada.check(checked, { result: 'alpha beta' })]);
  await sleep(ACCEPT_WITHIN_MS + 3000);

  await busy.addWorker();
  expect(await answers).toMatchObject([{ state: 'in_progress' }, { verdict: 'PASS' }]);
});

test('a command is sent again when the workflow task that carried it fails', async () => {
  const { temporal } = faulty.services;
  const { workflowService } = temporal;
  const poller = { namespace: 'default', taskQueue: { name: faulty.env.COUNTERSIGN_TASK_QUEUE } };
  /** Plays a worker, and answers workflow tasks with no command until one carries an update. */
  async function awaitUpdate() {
    const { taskToken, messages } = await temporal.withDeadline(Date.now() + 60_000, () =>
      workflowService.pollWorkflowTaskQueue(poller),
    );
    if (messages.length > 0) return taskToken;
    await workflowService.respondWorkflowTaskCompleted({ ...poller, taskToken });
    return awaitUpdate();
  }
  const id = await faulty.create();
  const answer = faulty.ada.complete(id, { result: 'alpha beta' });
  const timerWithoutId = { commandType: 3, startTimerCommandAttributes: {} };
  await expect(
    workflowService.respondWorkflowTaskCompleted({
      ...poller,
      taskToken: await awaitUpdate(),
      commands: [timerWithoutId],
    }),
  ).rejects.toThrow('TimerId');
  // Not Temporal's own error: the server went on trying until its time was up.
  await refusal(answer, 'unavailable', 'No worker');
});
