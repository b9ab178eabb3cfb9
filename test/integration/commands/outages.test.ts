import { expect, test } from 'vitest';
import { withoutProbe } from '../../support/probe.ts';
import { refusal, says, startProduct } from '../../support/product.ts';
import { startProxy } from '../../support/proxy.ts';

const [source, ledger, temporal] = [await startProxy(), await startProxy(), await startProxy()];
const { operator, ada, db, url, create, events, escalated, reaches, workflow } = await startProduct({
  configure: (env) => ({
    COUNTERSIGN_SOURCE_DEFAULT: source.before(env.COUNTERSIGN_SOURCE_DEFAULT),
    DATABASE_URL: ledger.before(env.DATABASE_URL),
    TEMPORAL_ADDRESS: temporal.before(env.TEMPORAL_ADDRESS),
    COUNTERSIGN_RECHECK_AFTER: '50ms,50ms',
  }),
});
const ONE = { type: 'sql_count', query: 'select 1', min: 1 };
const unwell = async () =>
  (await (await fetch(`${url}/healthz`)).json()).checks.filter(({ ok }) => !ok).map(({ name }) => name);

test('a source that is away gives no verdict and costs no attempt: it is tried again, then escalated', async () => {
  const id = await create({ max_attempts: 1, criteria: [ONE, says('alpha')] });
  const task = await source.cutDuring(() => ada.complete(id, { result: 'alpha' }));
  expect(task).toMatchObject({
    state: 'pending_review',
    attempts_left: 1,
    verification: { verdict: null, checks: [{ status: 'error' }, { status: 'pass' }] },
  });
  expect(await events(id, 'check_error')).toHaveLength(3);
  expect(await escalated(id)).toEqual(['check_error']);
  const started = (await workflow(id).fetchHistory()).events.flatMap(
    (event) => event.activityTaskStartedEventAttributes ?? [],
  );
  expect(started.map(({ attempt }) => attempt)).toEqual([3, 3, 3]);
  await refusal(operator.approve(id, { reason: 'probably fine' }), 'wrong_state', 'override');

  await operator.retry(id, { reason: 'it is back' });
  await reaches(id, { state: 'verified', attempts: 1, escalations: [] });
});

test('a check that recovers within the backoff needs no operator', async () => {
  await db.query('create table divisor as select 0 as n');
  // The fix commits together with the first error, so the second round is sure to see it.
  await db.query(`
    create function mend() returns trigger language plpgsql as $$ begin update divisor set n = 1; return null; end $$;
    create trigger mend after insert on countersign.verifications execute function mend()`);
  const id = await create({ criteria: [{ type: 'sql_count', query: 'select 1 / n from divisor', min: 1 }] });
  expect(await ada.complete(id, { result: 'done' })).toMatchObject({ state: 'verified', attempts: 1 });
  expect([(await events(id, 'check_error')).length, (await events(id, 'escalated')).length]).toEqual([1, 0]);
});

test('a critical failure stands whatever else is broken, and a task can be created meanwhile', async () => {
  await source.cutDuring(async () => {
    const { id, warnings } = await operator.create({
      title: 'A task',
      criteria: [ONE, { ...says('alpha'), critical: true }],
    });
    expect(withoutProbe(warnings)).toEqual([expect.stringContaining('could not be tried')]);
    expect(await ada.complete(id, { result: 'nothing' })).toMatchObject({ state: 'rejected' });
  });
});

test('while Postgres is away calls are unavailable, and a signal waits for it', async () => {
  const id = await create();
  await ledger.cutDuring(async () => {
    await refusal(ada.claim(id), 'unavailable', 'Postgres');
    await workflow(id).signal('complete', { agent: 'sig', result: 'alpha beta' });
    expect(await unwell()).toEqual(['postgres']);
  });
  await reaches(id, { state: 'verified', attempts: 1 });
});

test('while Temporal is away tasks can be created and read, and their workflows start when it is back', async () => {
  const id = await temporal.cutDuring(async () => {
    const created = await create();
    await Promise.all(Array.from({ length: 30 }, () => refusal(ada.claim(created), 'unavailable', 'Temporal')));
    expect(await unwell()).toContain('temporal');
    return created;
  });
  await expect.poll(async () => (await workflow(id).describe()).status.name).toBe('RUNNING');
  await expect
    .poll(
      async () =>
        (await db.query(`select from countersign.jobs where kind in ('start_workflow', 'sql_completion')`)).rowCount,
    )
    .toBe(0);
});
