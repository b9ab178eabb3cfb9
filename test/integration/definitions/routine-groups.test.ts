import { expect, test } from 'vitest';
import { firingAfter } from '../../../operations/routines/schedules.ts';
import { ALPHA_BETA, refusal, startProduct, unique } from '../../support/product.ts';

const { operator, ada, db, services, create } = await startProduct();
const PASS = { result: 'alpha beta' };

async function routine(spec = {}) {
  const fields = { id: unique('routine'), title: 'Tidy up', cron: '@yearly', criteria: ALPHA_BETA };
  return (await operator.createRoutine({ ...fields, ...spec })).id;
}

test("each run waits for the other routine's current run, and follows it when it is superseded", async () => {
  const load = await routine();
  const report = await routine({ depends_on: [load] });
  expect(await operator.triggerRoutine(report)).toMatchObject({ waiting_for: [`${load}.run-1`] });
  await operator.triggerRoutine(load);
  await refusal(ada.claim(report), 'not_ready', `waits for ${load}.run-1`);
  await operator.triggerRoutine(load);
  expect(await operator.get(report)).toMatchObject({ waiting_for: [`${load}.run-2`], escalations: [] });

  await ada.complete(load, PASS);
  await ada.claim(report);
  await operator.triggerRoutine(load);
  expect(await ada.complete(report, PASS)).toMatchObject({ state: 'verified' });
  expect(await operator.triggerRoutine(report)).toMatchObject({ waiting_for: [`${load}.run-3`] });
});

test("a run that fires just before the other's is not let through by the last period's run", async () => {
  const load = await routine();
  const report = await routine({ depends_on: [load] });
  await operator.triggerRoutine(load);
  await ada.complete(load, PASS);
  expect(await operator.triggerRoutine(report)).toMatchObject({ depends_on: [`${load}.run-1`], waiting_for: [] });

  await db.query(`update countersign.routines set changed_at = changed_at - interval '1 year' where id = $1`, [load]);
  await db.query(`update countersign.tasks set created_at = created_at - interval '1 year' where routine_id = $1`, [
    load,
  ]);
  expect(await operator.triggerRoutine(report)).toMatchObject({ waiting_for: [`${load}.run-2`] });
});

test('an ordinary task with the id of the coming run does not stand in for it', async () => {
  const load = await routine();
  await ada.complete(await create({ id: `${load}.run-1` }), PASS);
  const report = await routine({ depends_on: [load] });
  expect(await operator.triggerRoutine(report)).toMatchObject({ waiting_for: [`${load}.run-2`] });
  await refusal(create({ id: `${load}.run-2` }), 'already_exists', 'coming run');
  expect(await operator.triggerRoutine(load)).toMatchObject({ id: `${load}.run-2` });
});

test.each([
  ['2030-03-30T03:00:05Z', '2030-03-31T02:00:00Z'],
  ['2030-10-26T02:00:05Z', '2030-10-27T03:00:00Z'],
])('the firing after %s allows for the change of the clocks', (since, expected) => {
  const timing = { cron: '0 4 * * *', every: null, time_zone: 'Europe/Berlin' };
  expect(firingAfter(timing, Date.parse(since))).toBe(Date.parse(expected));
});

test('a dependency that could never be met is refused', async () => {
  const load = await routine();
  const report = await routine({ depends_on: [load] });
  await refusal(operator.updateRoutine(load, { depends_on: [report] }), 'invalid', 'circle');
  await refusal(routine({ id: 'itself', depends_on: ['itself'] }), 'invalid', 'circle');
  await refusal(routine({ depends_on: ['nowhere'] }), 'invalid', 'no task nowhere');
  await refusal(operator.deleteRoutine(load), 'wrong_state', report);
  await refusal(create({ depends_on: [load] }), 'invalid', 'one of its runs');
});

test('a run gets the labels, the priority and a deadline of its own', async () => {
  const run = await operator.triggerRoutine(await routine({ labels: ['night'], priority: 4, due: '2h' }));
  expect(run).toMatchObject({ labels: ['night'], priority: 4 });
  expect(Date.parse(run.due_at) - Date.parse(run.created_at)).toBe(2 * 3_600_000);
  await refusal(routine({ due: '2030-01-01T00:00:00Z' }), 'invalid', 'needs a duration');
});

test('several routines are paused and resumed at once, or none', async () => {
  const ids = [await routine({ labels: ['crm'] }), await routine({ labels: ['crm'] }), await routine()];
  const isPaused = async (id) => (await services.temporal.schedule.getHandle(`routine:${id}`).describe()).state.paused;
  const paused = () => Promise.all(ids.map(isPaused));
  await refusal(operator.pauseRoutines({ ids: [...ids, 'zzz'] }), 'not_found');
  await refusal(operator.pauseRoutines({}), 'invalid', 'exactly one');
  await operator.pauseRoutines({ label: 'crm' });
  expect(await paused()).toEqual([true, true, false]);
  expect(await operator.routine(ids[2])).toMatchObject({ paused: false });
  await operator.resumeRoutines({ ids: ids.slice(1) });
  expect(await paused()).toEqual([true, false, false]);
  await operator.resumeRoutines({ all: true });
  expect(await paused()).toEqual([false, false, false]);
});
