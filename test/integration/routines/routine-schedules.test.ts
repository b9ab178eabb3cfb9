import { expect, test } from 'vitest';
import { countersign } from '../../support/cli.ts';
import { ALPHA_BETA, refusal, startProduct, unique } from '../../support/product.ts';
import { startProxy } from '../../support/proxy.ts';

const temporal = await startProxy();
const { operator, services, db, access } = await startProduct({
  configure: (env) => ({ TEMPORAL_ADDRESS: temporal.before(env.TEMPORAL_ADDRESS) }),
});
const schedule = (id) => services.temporal.schedule.getHandle(`routine:${id}`);
const zoneOf = async (id) => (await schedule(id).describe()).spec.timezone;
const doctor = async () => (await operator.doctor()).checks.find(({ name }) => name === 'routines');
const create = (spec) =>
  operator.createRoutine({ id: unique('routine'), title: 'Tidy up', criteria: ALPHA_BETA, cron: '0 9 1 1 *', ...spec });

/** A row as 0.2.0 left it when Temporal refused the zone. */
async function storedWith(zone) {
  const id = unique('routine');
  const { id: model } = await create();
  await db.query(
    `insert into countersign.routines (id, job, cron, time_zone, paused, metadata)
     select $1, job, cron, $2, paused, metadata from countersign.routines where id = $3`,
    [id, zone, model],
  );
  return id;
}

test.each([
  ['utc', 'UTC'],
  ['europe/berlin', 'Europe/Berlin'],
  ['asia/kolkata', 'Asia/Kolkata'],
])('a routine in %s is scheduled in %s', async (time_zone, name) => {
  const routine = await create({ time_zone });
  expect(routine).toMatchObject({
    time_zone: name,
    warnings: expect.not.arrayContaining([expect.stringMatching(/Schedule/)]),
  });
  expect(await zoneOf(routine.id)).toBe(name);
});

test('an abbreviation is refused, at creation and in an update', async () => {
  await refusal(create({ time_zone: 'PST' }), 'invalid', '"PST" is not a time zone.*America/Los_Angeles');
  const { id } = await create();
  await refusal(operator.updateRoutine(id, { time_zone: 'BST' }), 'invalid', 'not a time zone');
  expect(await operator.updateRoutine(id, { time_zone: 'ASIA/TOKYO' })).toMatchObject({ time_zone: 'Asia/Tokyo' });
});

test('an imported routine gets its Schedule, whatever the case of its zone', async () => {
  const id = unique('routine');
  const row = { id, title: 'Tidy up', status: 'pending', cron: '0 9 * * *', time_zone: 'europe/berlin' };
  await operator.importRows({ import_id: 'zones', rows: [row] });
  expect([await zoneOf(id), (await operator.routine(id)).time_zone]).toEqual(['Europe/Berlin', 'Europe/Berlin']);
});

test("a Schedule that Temporal refuses is red everywhere, in Temporal's words, until the routine is corrected", async () => {
  const id = await storedWith('+05:30');
  const cause = /has no Schedule.*time zone \+05:30/;
  await expect.poll(doctor).toMatchObject({ ok: false, cause: expect.stringMatching(cause) });
  const env = await access('otto', 'operator');
  expect((await countersign(['routine', 'show', id], { env })).stdout).toMatch(cause);
  expect((await countersign(['routine', 'list'], { env })).stdout).toMatch(cause);
  expect((await operator.audit()).routines).toContainEqual({ id, health: 'failing' });

  expect(await operator.updateRoutine(id, { time_zone: 'Asia/Kolkata' })).toMatchObject({ warnings: [] });
  await expect.poll(doctor).toMatchObject({ ok: true });
});

test('a Schedule that Temporal has lost is red before any sweep', async () => {
  const { id } = await create();
  await schedule(id).delete();
  await expect.poll(doctor).toMatchObject({ ok: false, cause: expect.stringContaining(`${id} has no Schedule`) });
  expect((await operator.routine(id)).warnings).toEqual([expect.stringContaining('Temporal has lost it')]);
  await operator.sweep();
  expect(await doctor()).toMatchObject({ ok: true });
});

test('a routine that is created while Temporal is away says so, and gets its Schedule later', async () => {
  const { id, warnings } = await temporal.cutDuring(() => create());
  expect(warnings).toContainEqual(expect.stringMatching(/has no Schedule.*Temporal is not answering/));
  await expect.poll(async () => (await operator.routine(id)).warnings).toEqual([]);
  await expect.poll(() => zoneOf(id)).toBe('UTC');
});
