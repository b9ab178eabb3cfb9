import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { startJobs } from '../../../runtime/jobs.ts';
import { transaction } from '../../../store/database.ts';
import { findFailedJobs, queueJob, takeJobs } from '../../../store/jobs.ts';
import { startProduct, unique } from '../../support/product.ts';

const { db, services, create, addWorker, reaches } = await startProduct({ worker: false });

const start = (...kinds) => onTestFinished(startJobs(services, kinds));
const queue = (kind, name, options) => queueJob(db, { kind, payload: { name }, ...options });
const rowsOf = async (kind) =>
  (await db.query('select * from countersign.jobs where kind = $1 order by id', [kind])).rows;

test('a job commits with its cause, is queued once for each key, and is deleted when it has run', async () => {
  const [kind, ran] = [unique('kind'), []];
  const rolledBack = transaction(services.db, async (tx) => {
    await queueJob(tx, { kind, payload: { name: 'rolled back' } });
    throw new Error('no');
  });
  await expect(rolledBack).rejects.toThrow('no');
  await queue(kind, 'first', { key: 'k' });
  await queue(kind, 'second', { key: 'k' });
  await queue(kind, 'without a key');

  start({ kind, runJob: async (_, { payload }) => ran.push(payload.name) });
  await expect.poll(() => rowsOf(kind)).toEqual([]);
  expect(ran).toEqual(['first', 'without a key']);
});

test('a job that fails holds up only its own queue, until it has succeeded', async () => {
  const [kind, done] = [unique('kind'), []];
  let isBroken = true;
  for (const name of ['a1', 'a2', 'b1', 'b2']) await queue(kind, name, { queue: `${kind}:${name[0]}` });
  start({
    kind,
    concurrency: 4,
    async runJob(_, { payload: { name } }) {
      if (name === 'a1' && isBroken) throw new Error('broken');
      done.push(name);
    },
  });
  await expect.poll(() => done).toEqual(['b1', 'b2']);
  await expect.poll(() => findFailedJobs(db, [kind])).toEqual({ count: 1, cause: 'broken' });
  isBroken = false;
  await expect.poll(() => done).toEqual(['b1', 'b2', 'a1', 'a2']);
});

test('a job does not wait for an earlier one of a kind that this process does not run', async () => {
  const [unwanted, wanted] = [unique('kind'), unique('kind')];
  for (const kind of [unwanted, wanted]) await queue(kind, kind, { queue: wanted });
  start({ kind: wanted, runJob: async () => {} });
  await expect.poll(() => rowsOf(wanted)).toEqual([]);
  expect(await rowsOf(unwanted)).toMatchObject([{ attempts: 0 }]);
});

test('the delay before a retry doubles, up to its limit', async () => {
  const kind = unique('kind');
  await db.query('insert into countersign.jobs (kind, attempts) select $1, unnest(array[0, 1, 2, 5000])', [kind]);
  start({ kind, batchSize: 4, backoff: { from: '1h', to: '10h' }, runBatch: (_, { jobs, retry }) => retry(jobs) });
  const hours = async () => (await rowsOf(kind)).map((job) => Math.round((job.run_at - job.created_at) / 3_600_000));
  await expect.poll(hours).toEqual([1, 2, 4, 10]);
  expect(await findFailedJobs(db, [kind])).toBeUndefined();
});

test('a kind that hangs keeps its lease, and holds up no other kind', async () => {
  const [slow, quick] = [unique('kind'), unique('kind')];
  const release = new AbortController();
  const released = once(release.signal, 'abort');
  for (const name of ['taken', 'waiting']) await queue(slow, name);
  start(
    { kind: slow, runJob: () => released },
    { name: 'hang', every: '1s', run: () => released },
    { kind: quick, runJob: async () => {} },
  );
  onTestFinished(() => release.abort());
  await expect.poll(async () => (await rowsOf(slow))[0].attempts).toBe(1);
  const [{ leased_until }] = await rowsOf(slow);

  await queue(quick, 'passes');
  await expect.poll(() => rowsOf(quick)).toEqual([]);
  await expect.poll(async () => (await rowsOf(slow))[0].leased_until > leased_until).toBe(true);
  expect(await rowsOf(slow)).toMatchObject([{ attempts: 1 }, { attempts: 0 }]);
});

test('a periodic job that fails is retried before its period is over', async () => {
  let runs = 0;
  start({ name: 'fail once', every: '1d', run: async () => ++runs > 1 || Promise.reject(new Error('not yet')) });
  await expect.poll(() => runs).toBe(2);
});

test('workers take different completions without waiting, and one that a dead worker took is still delivered', async () => {
  const ids = [await create(), await create()];
  for (const id of ids) await db.query(`select countersign.complete_task($1::text, 'alpha beta', 'ada')`, [id]);
  const take = async (from, limit) =>
    (await takeJobs(from, { kind: 'sql_completion' }, limit)).map(({ payload }) => payload.task_id);

  const taken = await transaction(services.db, async (tx) => [await take(tx, 1), await take(services.db, 2)]);
  expect(taken).toEqual([[ids[0]], [ids[1]]]);
  expect(await take(services.db, 2)).toEqual([]);

  await addWorker();
  for (const id of ids) await reaches(id, { state: 'verified', attempts: 1 });
});
