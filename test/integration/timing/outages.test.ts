import { expect, test } from 'vitest';
import { saveWatch, unwatchedMsSince } from '../../../store/health.ts';
import { startChangingSite } from '../../support/changing-site.ts';
import { replay } from '../../support/histories.ts';
import { refusal, startProduct } from '../../support/product.ts';

const HOUR_MS = 3_600_000;
const site = await startChangingSite();
const { operator, ada, bob, db, create, reaches, events, addWorker, workflow } = await startProduct({
  worker: false,
  configure: () => ({ COUNTERSIGN_HTTP_ALLOW: site.host }),
});
let worker = await addWorker();

/** Stops the worker, and starts another as if the task's times and the last report were that many hours ago. */
async function afterOutage(id, { hours, taskHours = hours }) {
  await worker.stop();
  const { rows } = await db.query('select claim, review from countersign.tasks where id = $1', [id]);
  const earlier = (value) =>
    value &&
    JSON.stringify(value).replace(/\d{4}-[\d-]+T[\d:.]+Z/g, (time) =>
      new Date(Date.parse(time) - taskHours * HOUR_MS).toISOString(),
    );
  await db.query('update countersign.tasks set revision = revision + 1, claim = $2, review = $3 where id = $1', [
    id,
    earlier(rows[0].claim),
    // A new round ends the workflow's present wait.
    earlier(rows[0].review && { ...rows[0].review, round: rows[0].review.round + 1 }),
  ]);
  await db.query('delete from countersign.outages');
  await db.query('update countersign.surveillance set watched_at = now() - make_interval(hours => $1)', [hours]);
  worker = await addWorker();
  await workflow(id).signal('reload');
}

const hoursUntil = (time) => Math.round((Date.parse(time) - Date.now()) / HOUR_MS);

test('a lease keeps the time that it had left when the workers went away', async () => {
  const id = await create({ lease: '3h', redo: 'manual' });
  const { claim_id } = await ada.claim(id);
  await afterOutage(id, { hours: 5, taskHours: 6 });

  await refusal(bob.claim(id), 'already_claimed');
  await expect.poll(() => events(id, 'time_extended')).toHaveLength(1);
  const task = await operator.get(id);
  expect([task.state, hoursUntil(task.lease_expires_at), task.escalations]).toEqual(['in_progress', 2, []]);
  expect(await ada.complete(id, { result: 'alpha beta', claim_id })).toMatchObject({ state: 'verified' });
  await replay(await workflow(id).fetchHistory());
});

test('a lease still ends once it has had its time without the outage', async () => {
  const id = await create({ lease: '3h' });
  await ada.claim(id);
  await afterOutage(id, { hours: 2, taskHours: 6 });
  await reaches(id, { state: 'pending' });
});

async function waitingFor(page) {
  const id = await create({ criteria: [page.check({ within: '3h' })] });
  await ada.complete(id, { result: 'published', wait: 0 });
  await reaches(id, { waiting_until: expect.any(String) });
  return id;
}

test('`within` keeps the time that it had left, and an outage is added only once', async () => {
  const page = site.page(404);
  const id = await waitingFor(page);
  await afterOutage(id, { hours: 5, taskHours: 6 });
  await expect.poll(() => events(id, 'wait_started')).toHaveLength(2);
  expect(hoursUntil((await operator.get(id)).waiting_until)).toBe(2);

  const [{ at }] = await events(id, 'time_extended');
  expect(await unwatchedMsSince(db, at)).toBeLessThan(HOUR_MS);
  page.status = 200;
  await operator.retry(id, { reason: 'It is there now' });
  await reaches(id, { state: 'verified', attempts: 1 });
});

test('`within` still fails once it has had its time without the outage', async () => {
  const id = await waitingFor(site.page(404));
  await afterOutage(id, { hours: 2, taskHours: 6 });
  await reaches(id, { state: 'rejected' });
});

test('an outage counts before a worker has recorded it, and once if several record it', async () => {
  await worker.stop();
  await db.query(
    `delete from countersign.outages; update countersign.surveillance set watched_at = now() - interval '5 hours'`,
  );
  const hoursSince = async (hours) =>
    Math.round((await unwatchedMsSince(db, new Date(Date.now() - hours * HOUR_MS).toISOString())) / HOUR_MS);
  expect([await hoursSince(9), await hoursSince(2)]).toEqual([5, 2]);
  await Promise.all([saveWatch(db), saveWatch(db), saveWatch(db)]);
  expect([await hoursSince(9), await hoursSince(2), await hoursSince(0)]).toEqual([5, 2, 0]);
});
