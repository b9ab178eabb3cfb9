import pg from 'pg';
import { expect, inject, onTestFinished, test, vi } from 'vitest';
import { ensureReader } from '../../../cli/dev/postgres.ts';
import { withoutProbe } from '../../support/probe.ts';
import { refusal, startProduct, unique } from '../../support/product.ts';
import { addRoles, counting, createSource, openSource, unchanged, urlWith } from '../../support/source.ts';
import { testSource } from '../../support/source-cases.ts';

const server = await addRoles(inject('backends').postgresUrl);
const { operator, ada, db, env, create, look } = await startProduct({
  configure: ({ DATABASE_URL }) => ({
    COUNTERSIGN_SOURCE_APP: urlWith(DATABASE_URL, { username: server.reader, password: 'secret' }),
    COUNTERSIGN_JUDGE: 'heuristic',
  }),
});
await db.query(`
  create table documents as select n as id, null::text as embedding from generate_series(1, 40) n;
  alter table documents enable row level security;
  grant select on documents to ${server.reader}`);
const MISSING = 'select count(*) from documents where embedding is null';

testSource(server, 18);

test('hidden rows give no verdict and cost no attempt, to a count or to a judge', async () => {
  for (const criterion of [
    counting(MISSING, { max: 0, source: 'app' }),
    { type: 'llm_eval', prompt: 'None is missing.', evidence: { queries: [{ query: MISSING, source: 'app' }] } },
  ]) {
    const { id, warnings } = await operator.create({ title: 'Backfill', max_attempts: 1, criteria: [criterion] });
    expect(warnings).toContainEqual(expect.stringContaining('public.documents'));
    expect(await ada.complete(id, { result: 'done' })).toMatchObject({
      state: 'pending_review',
      attempts_left: 1,
      verification: { verdict: null, checks: [{ status: 'error', observed: expect.stringContaining('bypassrls') }] },
    });
  }
});

test('hidden rows refuse a claim that would take them for its baseline', async () => {
  for (const criterion of [counting(MISSING, { delta: true, min: 1 }), unchanged('select id from documents')]) {
    const id = await create({ criteria: [{ ...criterion, source: 'app' }] });
    await refusal(ada.claim(id), 'unavailable', 'row level security');
  }
});

test("dev's reader sees every row, also one that an earlier version made", async () => {
  expect(await look(counting(MISSING))).toMatchObject({ status: 'fail', observed: '40' });
  const old = unique('reader');
  await db.query(`create role ${old} login password 'secret' in role pg_read_all_data`);
  const { check } = openSource(await ensureReader(env.DATABASE_URL, old, 'secret'));
  expect(await check(counting(MISSING))).toEqual({ status: 'fail', observed: '40' });
  expect(await check(counting('select count(*) from pg_authid'))).toMatchObject({ status: 'error' });
});

test('an owner that cannot give BYPASSRLS still gets a reader, which says what it cannot see', async () => {
  const owner = unique('owner');
  await db.query(`create role ${owner} login createrole password 'secret';
    grant select on documents to ${owner} with grant option`);
  const ownerUrl = urlWith(env.DATABASE_URL, { username: owner, password: 'secret' });
  const { check } = openSource(await ensureReader(ownerUrl, unique('reader'), 'secret'));
  expect(await check(counting(MISSING))).toMatchObject({ status: 'error' });
  expect(await check(counting('select 0'))).toMatchObject({ status: 'pass' });
});

test('a digest that 0.2.0 stored still compares', async () => {
  const { check, change } = await createSource(
    server,
    `create table typed as select timestamptz '2030-01-01 00:00Z' as at, 1 / 3::float8 as ratio;
     alter database $database set timezone = 'Europe/Paris'; alter database $database set extra_float_digits = 0`,
  );
  const guard = unchanged('select * from typed');
  const stored = {
    buckets: { '209': ['1', '-5476042554051064691', '-2363970753619675381'] },
    rows: { '-5476042554051064691': '("2030-01-01 01:00:00+01",0.333333333333333)' },
  };
  expect(await check(guard, stored)).toMatchObject({ status: 'pass' });
  await change('update typed set ratio = 1');
  expect(await check(guard, stored)).toMatchObject({ status: 'fail' });
});

test('a number that rounds to a bound past 2^53 is no pass', async () => {
  const { check, warnings } = await createSource(server);
  const atMost = (number) => counting(`select ${number}`, { max: 2 ** 53 });
  expect(withoutProbe(await warnings(atMost(1)))).toEqual([expect.stringContaining('2^53')]);
  const found = await Promise.all([-1n, 1n, 2n].map((step) => check(atMost(2n ** 53n + step))));
  expect(found.map(({ status }) => status)).toEqual(['pass', 'error', 'fail']);
});

const extension = (name) => `reset role; create schema extensions; create extension ${name} schema extensions;`;

test('pgvector in an unseen schema gets advice that works, and a test for NULL needs none', async () => {
  const setUp = `${extension('vector')} alter table documents alter embedding type extensions.vector using '[1]'`;
  const { check, doctor, change, sourceUrl } = await createSource(server, setUp);
  const near = counting(`select count(*) from documents where embedding <-> '[1]' < 1`);
  expect(await check(counting(MISSING))).toMatchObject({ status: 'pass' });
  const { observed } = await check(near);
  expect(await doctor()).toMatchObject({ ok: false, mend: expect.stringContaining('usage on schema extensions') });
  await change(`reset role; ${/Run "(.*)" and "(.*)"/.exec(observed).slice(1).join(';')}`);
  expect(await openSource(sourceUrl).check(near)).toEqual({ status: 'fail', observed: '40' });
});

test.each([
  ['no extension', ''],
  ['an unseen citext', extension('citext')],
])('a passing count takes four round trips, with %s', async (_, setUp) => {
  const { check } = await createSource(server, setUp);
  const sent = vi.spyOn(pg.Client.prototype, 'query');
  onTestFinished(() => sent.mockRestore());
  expect(await check(counting('select count(*) from documents', { min: 40 }))).toMatchObject({ status: 'pass' });
  expect(sent.mock.contexts.filter(({ user }) => user === server.reader)).toHaveLength(4);
});
