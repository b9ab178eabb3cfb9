// What the queues of earlier releases still held at the upgrade is carried out after it.
import { readFileSync } from 'node:fs';
import { execa } from 'execa';
import { describe, expect, inject, test } from 'vitest';
import { withClient } from '../../cli/dev/postgres.ts';
import { workflowId } from '../../core/names.ts';
import { packagePath } from '../../core/package.ts';
import { startProduct, unique } from '../support/product.ts';
import { startReceiver, WEBHOOK_SECRET } from '../support/receiver.ts';

/**
 * Restores a release's database, has `prepare` fill its queues, and upgrades it. Its tasks' ids get `prefix`, since
 * other tests run the same tasks on the same Temporal.
 */
async function upgrade(version, prefix, prepare) {
  const hook = await startReceiver();
  let before = {};
  const product = await startProduct({
    worker: false,
    async configure({ DATABASE_URL }) {
      const dump = readFileSync(packagePath(`test/compat/versions/${version}/database.sql`), 'utf8');
      const input = dump.replaceAll(`${version}-`, `${prefix}-`);
      await execa(inject('backends').psql, [DATABASE_URL, '--set', 'ON_ERROR_STOP=1'], { input });
      before = await withClient(DATABASE_URL, (db) => prepare(async (sql) => [await db.query(sql)].flat().at(-1).rows));
      return {
        COUNTERSIGN_WEBHOOK_URL: hook.url,
        COUNTERSIGN_WEBHOOK_SECRET: WEBHOOK_SECRET,
        COUNTERSIGN_WEBHOOK_EVENTS: '*',
      };
    },
  });
  const jobs = async (kind) => (await product.db.query('select * from countersign.jobs where kind = $1', [kind])).rows;
  return { ...product, hook, before, jobs };
}

describe.each(['0.2.0', '0.3.0'])('the queues of %s', async (version) => {
  const prefix = unique('queued');
  const id = (name) => `${prefix}-${name}`;
  const { db, operator, services, hook, before, jobs, reaches, addWorker } = await upgrade(
    version,
    prefix,
    async (sql) => ({
      completions: await sql(`
      select setval(pg_get_serial_sequence('countersign.inbox', 'id'), 5000);
      select countersign.complete_task('${id('correcting')}', 'alpha beta', 'ada');
      insert into countersign.inbox (task_id) values ('${id('reviewed')}'), ('${id('reviewed')}');
      insert into countersign.embedding_queue (task_id, attempt) values ('${id('verified')}', 1);
      select id from countersign.inbox where agent is not null`),
      forSlack: await sql(`select message_id as id from countersign.alerts where channel = 'slack'`),
      alerts: await sql(`
      update countersign.alerts set delivered_at = now() where id = 1;
      update countersign.alerts set failures = 3, last_error = 'HTTP 500' where id = 3;
      select 'msg_' || message_id as id, at, delivered_at from countersign.alerts where channel = 'webhook' order by alerts.id`),
    }),
  );

  test('alerts keep their webhook ids and times, and none is sent twice', async () => {
    const [delivered, ...pending] = before.alerts;
    expect(pending).not.toEqual([]);
    // The watchdog may meanwhile report that no worker runs.
    const sent = () =>
      hook.requests
        .filter(({ json }) => json.data.subject !== 'surveillance')
        .map(({ headers, json }) => `${headers['webhook-id']} ${json.timestamp}`);
    await expect.poll(() => sent().toSorted()).toEqual(pending.map(({ id, at }) => `${id} ${at.toISOString()}`).sort());
    const aboutFailed = hook.requests.filter(({ json }) => json.data.task_id === id('fail'));
    expect(aboutFailed).toMatchObject([{ json: { data: { agent: 'ada', title: expect.any(String) } } }]);
    expect(sent().join()).not.toContain(delivered.id);
    const forSlack = (await jobs('slack')).map(({ payload }) => ({ id: payload.message_id }));
    expect(forSlack).toEqual(expect.arrayContaining(before.forSlack));
  });

  test('a completion keeps its idempotency key, and no later job gets a key that was used before', async () => {
    expect(await jobs('sql_completion')).toMatchObject(before.completions);
    const { rows } = await db.query(`select min(id)::int as id from countersign.jobs where kind <> 'sql_completion'`);
    expect(rows[0].id).toBeGreaterThan(5003);
  });

  test('a worker delivers the completion, starts the workflow and embeds the submission', async () => {
    expect([await jobs('start_workflow'), await jobs('embed')]).toMatchObject([[{}], [{}]]);
    await addWorker();
    await reaches(id('correcting'), { state: 'verified' });
    await expect.poll(async () => [...(await jobs('start_workflow')), ...(await jobs('embed'))]).toEqual([]);
    expect((await operator.search('alpha beta')).items.map(({ task_id }) => task_id)).toContain(id('verified'));
    const { status } = await services.temporal.workflow.getHandle(workflowId(id('reviewed'))).describe();
    expect(status.name).toBe('RUNNING');
  });
});

describe('the queues that came with 0.3.0', async () => {
  const waiter = unique('waiter');
  const { db, services, hook, before, events, addWorker } = await upgrade('0.3.0', 'pending', async (sql) => ({
    requests: await sql(`
      create table theirs (id text primary key, status text, agent_name text);
      select countersign.cut_over('theirs');
      update countersign.stale_rows set failed = true;
      insert into countersign.delegations (workflow_id, signal, run_started_at, root_id, event_id) values
        ('${waiter}', 'waiting', now(), 'pending-correcting', null),
        ('${waiter}', 'ended', now(), 'pending-verified',
          (select min(id) from countersign.events where task_id = 'pending-verified' and to_state = 'verified'));
      select countersign.request_claim('pending-correcting'::text, 'ada') as claim,
        countersign.request_fail('pending-correcting'::text, 'No access', 'ada') as fail`),
    events: await sql(`
      insert into countersign.alerts (channel, type, event_id, task_id, agent, due_at)
      select 'webhook', sent.type, e.id, e.task_id, 'ada', now() + sent.delay from countersign.events e,
        (values ('task.verdict', interval '3 s'), ('task.verified', '0 s')) sent (type, delay)
      where e.task_id = 'pending-verified' and e.type = 'verdict' order by sent.type
      returning type, 'msg_' || message_id as id`),
  }));

  test("a task's events arrive in their order", async () => {
    const sent = () =>
      hook.requests
        .filter(({ json }) => json.data.task_id === 'pending-verified')
        .map(({ headers, json }) => ({ type: json.type, id: headers['webhook-id'] }));
    await expect.poll(sent).toEqual(before.events);
  });

  test('requests are answered in order, rows are written, workflows signalled and histories deleted', async () => {
    const handle = await services.temporal.workflow.start('waits', { workflowId: waiter, taskQueue: waiter });
    await addWorker();
    const [{ claim, fail }] = before.requests;
    const stateAfter = async (request) =>
      (await db.query('select state from countersign.wait_for_answer($1, label => false)', [request])).rows[0].state;
    expect([await stateAfter(claim), await stateAfter(fail)]).toEqual(['in_progress', 'failed']);

    const statuses = async () => (await db.query('select id, status from theirs')).rows;
    await expect.poll(statuses).toContainEqual({ id: 'pending-reviewed', status: 'done' });

    const signals = async () =>
      (await handle.fetchHistory()).events.flatMap(
        (event) => event.workflowExecutionSignaledEventAttributes?.signalName ?? [],
      );
    await expect.poll(async () => (await signals()).sort()).toEqual(['ended', 'waiting']);
    await handle.terminate();
    await expect.poll(() => events('pending-redact', 'history_deleted')).toHaveLength(1);
  });
});
