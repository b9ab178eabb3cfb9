import { expect, test } from 'vitest';
import { verifySweep } from '../../../operations/surveillance/canaries.ts';
import { surveillanceScheduleId } from '../../../operations/surveillance/sweep-schedule.ts';
import { insertSweep, saveReport } from '../../../store/sweeps.ts';
import { startProduct } from '../../support/product.ts';

const { operator, ada, db, env, services, create, age, events, escalated, reaches, workflow } = await startProduct();
const reason = 'seen';

test('the schedule is registered at start-up, and its sweep is verified, with canaries that nobody sees', async () => {
  const schedule = services.temporal.schedule.getHandle(surveillanceScheduleId(services));
  expect(await schedule.describe()).toMatchObject({
    state: { note: env.COUNTERSIGN_SURVEILLANCE_CRON },
    action: { workflowExecutionTimeout: 3_600_000 },
  });
  await schedule.trigger();
  await expect
    .poll(async () => (await operator.sweeps()).items)
    .toMatchObject([
      {
        verified: true,
        examined: 0,
        canaries: [
          { observed: 'verified', ok: true },
          { observed: 'rejected', ok: true },
        ],
      },
    ]);

  expect([(await operator.list()).items, (await operator.escalations()).items, await ada.next()]).toEqual([
    [],
    [],
    null,
  ]);
  expect(await operator.audit()).toMatchObject({ total: 0, verdicts: { PASS: 0, FAIL: 0 }, agents: [] });
  expect(
    (await db.query('select from countersign.agent_tasks union all select from countersign.agent_task_verifications'))
      .rowCount,
  ).toBe(0);
});

test('it escalates stuck loops and unclaimed tasks, once, and only those', async () => {
  const [stuck, busy, unclaimed, fresh, claimed, justMet] = await Promise.all(
    Array.from({ length: 6 }, () => create()),
  );
  const [waiting, justReady] = [await create({ depends_on: [fresh] }), await create({ depends_on: [justMet] })];
  for (const id of [stuck, busy]) await ada.complete(id, { result: 'alpha' });
  await ada.complete(justMet, { result: 'alpha beta' });
  await ada.claim(claimed);
  await age(stuck, busy, unclaimed, claimed, waiting, justReady);
  // Claiming again is no progress in a loop.
  await ada.claim(busy);

  const report = await operator.sweep();
  expect([report.verified, report.escalated.ids.sort()]).toEqual([true, [stuck, busy, unclaimed].sort()]);
  expect(await Promise.all([stuck, busy, unclaimed].map(escalated))).toEqual([
    ['stuck_correcting'],
    ['stuck_correcting'],
    ['unclaimed'],
  ]);
  expect((await operator.sweep()).escalated.count).toBe(0);

  await ada.complete(stuck, { result: 'alpha' });
  await ada.claim(unclaimed);
  expect([await escalated(stuck), await escalated(unclaimed)]).toEqual([[], []]);
});

test('a resolved escalation comes back if its task stays stuck', async () => {
  const id = await create();
  await ada.claim(id);
  await ada.block(id, { reason });
  await operator.resolveEscalations({ task_id: id }, reason);
  expect((await operator.sweep()).escalated.ids).not.toContain(id);
  await db.query(`update countersign.escalations set closed_at = closed_at - interval '1 day' where task_id = $1`, [
    id,
  ]);
  expect((await operator.sweep()).escalated.ids).toContain(id);
  expect(await escalated(id)).toEqual(['blocked']);
});

test('each sweep tries a broken check once more, under the same escalation', async () => {
  await db.query('create table divisor as select 0 as n');
  const id = await create({ criteria: [{ type: 'sql_count', query: 'select 1 / n from divisor', min: 1 }] });
  await ada.complete(id, { result: 'done' });
  expect((await operator.sweep()).rechecked.ids).toEqual([id]);
  await expect.poll(() => events(id, 'check_error')).toHaveLength(3);
  expect((await operator.escalations({ task_id: id, state: 'all' })).items).toMatchObject([
    { reason: 'check_error', closed_at: null },
  ]);

  await db.query('update divisor set n = 1');
  await operator.sweep();
  await reaches(id, { state: 'verified', attempts: 1, escalations: [] });
});

test('it restarts a task whose workflow is gone, and one bad task does not stop it', async () => {
  const [bad, lost] = [await create(), await create()];
  await age(bad, lost);
  await Promise.all([workflow(bad).terminate(), workflow(lost).terminate()]);
  await db.query(
    `alter table countersign.events add constraint planted check (task_id <> '${bad}' or type <> 'swept')`,
  );

  expect(await operator.sweep()).toMatchObject({
    restarted: { ids: [lost] },
    escalated: { ids: [lost] },
    errors: { ids: [bad] },
  });
  expect((await workflow(lost).describe()).status.name).toBe('RUNNING');
  expect((await operator.get(bad)).escalations).toMatchObject([
    { reason: 'sweep_error', detail: expect.stringContaining('planted') },
  ]);

  await db.query('alter table countersign.events drop constraint planted');
  await operator.sweep();
  expect(await escalated(bad)).toEqual(['unclaimed']);
});

test('a sweep that says "done" and has done nothing is rejected', async () => {
  const id = await create();
  await age(id);
  const lazy = {
    id: 'sweep-lazy',
    started_at: new Date().toISOString(),
    idle_before: new Date(Date.now() - 3_600_000).toISOString(),
  };
  await insertSweep(db, lazy);
  await saveReport(db, lazy);
  await verifySweep(services, { id: lazy.id, examined: 99 });
  expect(await operator.get(lazy.id)).toMatchObject({
    state: 'rejected',
    correction_task_id: null,
    feedback: [
      { name: 'both canaries got their verdicts' },
      { name: 'no idle task is left unescalated', observed: '1' },
    ],
  });
});

test("the ledger's own role runs no query but a sweep's", async () => {
  const query = { source: '@ledger', sql: 'select 1', values: {}, timeoutMs: 1000, rows: 1 };
  expect(await services.sources.query(query)).toMatchObject({ problem: 'misconfigured' });
});

test('a submission whose workflow runs and never answers is escalated', async () => {
  const id = await create({
    criteria: [{ type: 'sql_count', query: 'select count(*) from pg_sleep(600)', min: 1, timeout: '11m' }],
  });
  await ada.complete(id, { result: 'done', wait: 0 });
  await workflow(id).terminate();
  await services.temporal.workflow.start('task', {
    workflowId: `task:${id}`,
    taskQueue: `nobody-polls-${id}`,
    args: [{ id }],
  });
  expect((await operator.sweep()).errors.ids).toEqual([id]);
  expect(await escalated(id)).toEqual(['sweep_error']);
});
