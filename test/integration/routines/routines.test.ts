import { expect, test } from 'vitest';
import { nextFiring, parseCron } from '../../../core/contract/cron.ts';
import { ALPHA_BETA, refusal, startProduct, unique } from '../../support/product.ts';

const { operator, ada, bob, services, create, events } = await startProduct();
const schedule = (id) => services.temporal.schedule.getHandle(`routine:${id}`);
const failing = async (id) =>
  (await operator.escalations({ reason: 'routine_failing' })).items.some(({ subject }) => subject === `routine:${id}`);

async function routine(spec = { cron: '@yearly', paused: true }) {
  return (await operator.createRoutine({ id: unique('routine'), title: 'Tidy up', criteria: ALPHA_BETA, ...spec })).id;
}

test('its schedule makes a fresh task at each firing, while an earlier one is still held', async () => {
  const id = await routine({ every: '1s', paused: true });
  await refusal(ada.claim(id), 'not_ready', 'not fired yet');
  await operator.triggerRoutine(id);
  await ada.claim(id);
  await operator.resumeRoutine(id);
  await expect.poll(async () => (await operator.routine(id)).occurrences).toBeGreaterThanOrEqual(3);
  await operator.pauseRoutine(id);

  expect((await schedule(id).describe()).state.paused).toBe(true);
  expect(await operator.get(`${id}.run-1`)).toMatchObject({ state: 'in_progress', holder: 'ada', routine_id: id });
  await expect.poll(() => events(`${id}.run-2`, 'superseded')).toMatchObject([{ data: { by: `${id}.run-3` } }]);
});

test.each(['0 0 8 * 5', '15 */7 */2 * 0,3'])('Temporal fires %s just when crontab would', async (cron) => {
  const { nextActionTimes } = (await schedule(await routine({ cron })).describe()).info;
  const times = nextActionTimes.map(Number);
  expect(times.length).toBeGreaterThan(4);
  expect(times.slice(1)).toEqual(times.slice(0, -1).map((time) => nextFiring(parseCron(cron), time)));
});

test('a time zone moves the firing', async () => {
  const { nextActionTimes } = (await schedule(await routine({ cron: '0 9 * * *', time_zone: 'Asia/Tokyo' })).describe())
    .info;
  expect(nextActionTimes[0].getUTCHours()).toBe(0);
});

test("a new occurrence supersedes an unheld one and inherits its feedback, and the routine's id stands for it", async () => {
  const id = await routine();
  await operator.triggerRoutine(id);
  const { feedback } = await ada.complete(id, { result: 'nothing' });
  expect(await operator.get(id)).toMatchObject({ id: `${id}.run-1.fix-1` });

  expect(await operator.triggerRoutine(id)).toMatchObject({
    id: `${id}.run-2`,
    state: 'pending',
    attempts: 0,
    feedback,
  });
  expect(await operator.get(`${id}.run-1.fix-1`)).toMatchObject({ state: 'cancelled' });
  const monday = await ada.claim(id);
  await operator.triggerRoutine(id);
  expect(await bob.complete(id, { result: 'alpha beta' })).toMatchObject({ id: `${id}.run-3`, state: 'verified' });
  expect(await ada.complete(id, { result: 'alpha beta', claim_id: monday.claim_id })).toMatchObject({
    id: `${id}.run-2`,
    state: 'verified',
  });
});

test('three in a row without a verified one escalate, until one is verified', async () => {
  const id = await routine();
  for (let times = 0; times < 3; times++) await operator.triggerRoutine(id);
  expect(await failing(id)).toBe(false);
  await ada.complete(id, { result: 'nothing' });
  expect(await failing(id)).toBe(true);
  expect((await operator.audit()).routines).toContainEqual({ id, health: 'failing' });
  await ada.complete(id, { result: 'alpha beta' });
  expect([await failing(id), (await operator.routine(id)).missed]).toEqual([false, 0]);
});

test('a repeated trigger fires once', async () => {
  const [id, key] = [await routine(), { idempotencyKey: unique('key') }];
  await Promise.all([operator.triggerRoutine(id, key), operator.triggerRoutine(id, key)]);
  expect(await operator.triggerRoutine(id, key)).toMatchObject({ id: `${id}.run-1` });
  expect(await operator.routine(id)).toMatchObject({ occurrences: 1 });
});

test('an update changes what it names, for later occurrences', async () => {
  const id = await routine({ cron: '0 9 1 1 *', time_zone: 'Asia/Tokyo', max_attempts: 5, paused: true });
  await operator.triggerRoutine(id);
  await ada.claim(id);
  expect(await operator.updateRoutine(id, { title: 'Renamed' })).toMatchObject({
    max_attempts: 5,
    cron: '0 9 1 1 *',
    time_zone: 'Asia/Tokyo',
    paused: true,
  });
  expect(await operator.updateRoutine(id, { every: '30d' })).toMatchObject({
    title: 'Renamed',
    cron: null,
    time_zone: 'UTC',
  });
  await expect
    .poll(async () => (await schedule(id).describe()).spec.intervals)
    .toMatchObject([{ every: 30 * 86_400_000 }]);
  expect([(await operator.get(id)).title, (await operator.triggerRoutine(id)).title]).toEqual(['Tidy up', 'Renamed']);
  await refusal(operator.updateRoutine(id, { cron: '0 0 0 * * *' }), 'invalid', 'five fields');
  await refusal(ada.pauseRoutine(id), 'forbidden');
});

test('deleting keeps its tasks, and its id can be used again', async () => {
  const id = await routine();
  await operator.triggerRoutine(id);
  await operator.deleteRoutine(id);
  await expect(schedule(id).describe()).rejects.toThrow();
  await refusal(operator.triggerRoutine(id), 'not_found');
  expect(await ada.complete(`${id}.run-1`, { result: 'alpha beta' })).toMatchObject({ state: 'verified' });
  await routine({ id, cron: '@yearly' });
  expect(await operator.triggerRoutine(id)).toMatchObject({ id: `${id}.run-2` });
});

test('tasks and routines share their ids, and a routine needs one timing', async () => {
  const id = await routine();
  expect(await routine({ id, cron: '@yearly' })).toBe(id);
  await refusal(routine({ id, cron: '@daily' }), 'already_exists');
  await refusal(create({ id }), 'already_exists', 'routine');
  await refusal(routine({ id: await create(), cron: '@daily' }), 'already_exists');
  await refusal(routine({}), 'invalid', 'either cron or every');
  await refusal(routine({ cron: '@daily', every: '1h' }), 'invalid', 'either cron or every');
});

test('work that began before the last firing goes to the occurrence that it began on', async () => {
  const id = await routine();
  await operator.triggerRoutine(id);
  await ada.claim(id);
  await operator.triggerRoutine(id);
  expect(await ada.complete(id, { result: 'alpha beta' })).toMatchObject({ id: `${id}.run-1` });
  expect(await operator.get(id)).toMatchObject({ id: `${id}.run-2`, state: 'pending' });
});

test('a sweep escalates a routine that has stopped firing, until it fires', async () => {
  const id = await routine({ cron: '@yearly' });
  await services.db.query(`update countersign.routines set changed_at = now() - interval '2 years' where id = $1`, [
    id,
  ]);
  expect((await operator.sweep()).routines_restored.ids).toEqual([id]);
  expect(await failing(id)).toBe(true);
  await operator.triggerRoutine(id);
  expect(await failing(id)).toBe(false);
});
