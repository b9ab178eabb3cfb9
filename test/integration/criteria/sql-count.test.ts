import { describe, expect, test } from 'vitest';
import { ensureReader } from '../../../cli/dev/postgres.ts';
import { withoutProbe } from '../../support/probe.ts';
import { refusal, startProduct } from '../../support/product.ts';

const { operator, ada, db, env, services, create, look } = await startProduct({
  configure: async ({ DATABASE_URL }) => ({
    COUNTERSIGN_SOURCE_OWNER: DATABASE_URL,
    COUNTERSIGN_SOURCE_PROMOTED: await ensureReader(DATABASE_URL, 'promoted_later', 'secret'),
  }),
});
await db.query(
  `create table notes (task text, at timestamptz default now()); insert into notes (task) values ('a'), ('b'), ('c')`,
);

const sql = (query, rest = { min: 0 }) => ({ type: 'sql_count', query, ...rest });
const noteCount = async () => (await db.query('select count(*)::int from notes')).rows[0].count;

test.each([
  ['select count(*) from notes', { min: 3, max: 3 }, 'pass', '3'],
  ['select count(*) from notes; -- all of them', { min: 3 }, 'pass', '3'],
  ['select count(*) from notes', { min: 4 }, 'fail', '3'],
  ['select count(*) from notes', { max: 2 }, 'fail', '3'],
  ['select -0.25', { min: -0.5, max: 0 }, 'pass', '-0.25'],
  [`select cardinality('{{1}}'::int[])`, { min: 1 }, 'pass', '1'],
  ['select null', { min: 1 }, 'fail', 'NULL'],
  ['select 0 where false', { min: 1 }, 'fail', 'no row'],
  ['select sum(1) where false', { max: 0 }, 'skipped', 'NULL'],
  ['select 0 where false', { max: 0 }, 'skipped', 'no row'],
  ['select 9007199254740993', { max: 2 ** 53 }, 'error', 'too close to the bound'],
  ['select 9007199254740995', { max: 2 ** 53 }, 'fail', '9007199254740995'],
  ['select count(*) from unmade', { max: 0 }, 'fail', 'does not exist'],
  ['select count(unmade) from notes', { max: 0 }, 'fail', 'does not exist'],
  ['select 0 from notes', { max: 0 }, 'error', 'several rows'],
  ['select 0, 0', { max: 0 }, 'error', '2 columns'],
  [`select ''`, { max: 0 }, 'error', 'one number'],
  ['select false', { max: 0 }, 'error', 'one number'],
  [`select 'NaN'::float`, { max: 0 }, 'error', 'one number'],
  ['select 1 / (count(*) - 3) from notes', { max: 0 }, 'error', 'division by zero'],
])('%s with %j is a %s', async (query, range, status, observed) => {
  expect(await look(sql(query, range))).toMatchObject({ status, observed: expect.stringContaining(observed) });
});

test.each([
  ['table', 'select count(*) from notes left join made using (task)', 'create table made (task text)'],
  ['column', 'select count(*) from notes where added is null', 'alter table notes add added int'],
])('delta does not take old rows for new ones if a %s was missing at the claim', async (_, query, change) => {
  const id = await create({ criteria: [sql(query, { delta: true, min: 1 }), sql(query, { delta: true, min: 100 })] });
  await ada.claim(id);
  await db.query(change);
  const { checks } = await ada.check(id);
  expect(checks).toMatchObject([{ question: expect.stringContaining('by at least 1?') }, { status: 'fail' }]);
});

test('a NULL after an unknown start asks about both', async () => {
  const id = await create({ criteria: [sql('select sum(cost) from notes', { delta: true, max: 0 })] });
  await ada.claim(id);
  await db.query('alter table notes add cost int');
  expect((await ada.check(id)).checks[0].question).toMatch(/^Has the work changed .* stand for 0 here\?$/);
});

test('placeholders are bound, and in a fix they still mean the root and its first claim', async () => {
  const id = await create({
    criteria: [
      sql(`select count(*) from notes where task = {{task_id}} and task = '{{ task_id }}' and at >= {{started_at}}`, {
        min: 1,
        max: 1,
      }),
    ],
  });
  await db.query(`insert into notes values ($1, now() - interval '1 day')`, [id]);
  expect(await ada.complete(id, { result: 'done' })).toMatchObject({ state: 'rejected' });
  await db.query('insert into notes values ($1)', [id]);
  expect(await ada.complete(`${id}.fix-1`, { result: 'done' })).toMatchObject({ state: 'verified' });
});

test('without a claim, {{started_at}} still comes before the work', async () => {
  const id = await create({
    criteria: [sql('select count(*) from notes where task = {{task_id}} and at >= {{started_at}}', { max: 0 })],
  });
  await db.query('insert into notes values ($1)', [id]);
  expect(await ada.complete(id, { result: 'touched nothing' })).toMatchObject({ state: 'rejected' });
});

test('cancelling a task ends its query', async () => {
  const sleepers = async () =>
    (await db.query(`select from pg_stat_activity where datname = current_database() and wait_event = 'PgSleep'`))
      .rowCount;
  const id = await create({ criteria: [sql('select count(*) from pg_sleep(600)', { min: 0, timeout: '11m' })] });
  await ada.complete(id, { result: 'done', wait: 0 });
  await expect.poll(sleepers).toBe(1);
  await operator.cancel(id, { reason: 'too slow' });
  await expect.poll(sleepers).toBe(0);
});

describe('at creation', () => {
  test.each([
    ['selec count(*) from notes', 'syntax error'],
    ['select count(*) from unmade wher x y', 'syntax error'],
    ['delete from notes', 'syntax error'],
    ['select 1; drop table notes', 'multiple commands'],
    ['with gone as (delete from notes returning 1) select count(*) from gone', 'data-modifying'],
    ['select 1 into stolen', 'INTO'],
    [`select count(*) from notes where task like '%{{task_id}}%'`, 'bound parameter'],
  ])('%s is refused', (query, cause) => refusal(create({ criteria: [sql(query)] }), 'invalid', cause));

  test('a table that does not exist yet is a warning, and the task may make it', async () => {
    const { id, warnings } = await operator.create({ title: 'Make it', criteria: [sql('select count(*) from later')] });
    expect(withoutProbe(warnings)).toEqual([expect.stringContaining('"later" does not exist')]);
    await db.query('create table later ()');
    expect(await ada.complete(id, { result: 'made' })).toMatchObject({ state: 'verified' });
  });

  test('the query is not run', async () => {
    const { warnings } = await operator.create({
      title: 'Slow',
      criteria: [sql('select count(*) from pg_sleep(600)')],
    });
    expect(withoutProbe(warnings)).toEqual([]);
  });

  test("an unknown source, or a superuser's, is refused", async () => {
    await refusal(
      create({ criteria: [sql('select 1', { min: 1, source: 'crm' })] }),
      'invalid',
      'COUNTERSIGN_SOURCE_CRM',
    );
    await refusal(create({ criteria: [sql('select 1', { min: 1, source: 'owner' })] }), 'invalid', 'superuser');
  });
});

describe('the sandbox', () => {
  const run = (query) =>
    services.sources.query({
      source: 'default',
      sql: query,
      values: { task_id: 't', started_at: '2030-01-01' },
      timeoutMs: 5000,
      rows: 2,
    });

  test('refuses a role that has come to be able to act as a superuser', async () => {
    const id = await create({ criteria: [sql('select 1', { min: 1, source: 'promoted' })] });
    await db.query(`grant ${new URL(env.DATABASE_URL).username} to promoted_later`);
    expect((await ada.check(id)).checks).toMatchObject([
      { status: 'error', observed: expect.stringContaining('superuser') },
    ]);
  });

  test("lets nothing write, not even the owner's own function", async () => {
    await db.query(`create function wipe() returns int security definer language sql as 'delete from notes; select 1'`);
    const before = await noteCount();
    for (const query of [
      'select wipe()',
      'select 1; commit; select wipe()',
      `select length(set_config('transaction_read_only', 'off', true)) + wipe()`,
      `select length(set_config('role', '${new URL(env.DATABASE_URL).username}', false))`,
      `select length(pg_read_file('pg_hba.conf'))`,
    ]) {
      expect(await run(query), query).toHaveProperty('problem');
    }
    expect(await noteCount()).toBe(before);
  });

  test('ends a slow query, even one that lifts its own timeout', async () => {
    const query = `select count(*) from set_config('statement_timeout', '0', false) lifted, pg_sleep(length(lifted) * 600)`;
    expect(await look(sql(query, { min: 0, timeout: '200ms' }))).toMatchObject({
      status: 'error',
      observed: expect.stringContaining('timeout'),
    });
  });

  test('leaves no lock behind', async () => {
    expect(await run('select count(*) from pg_advisory_lock(42)')).toMatchObject({ rows: [['1']] });
    expect((await db.query('select pg_try_advisory_xact_lock(42) as free')).rows).toEqual([{ free: true }]);
  });

  test('reads two rows of a billion, and no huge value', async () => {
    expect(await run('select generate_series(1, 1000000000)')).toEqual({ columns: 1, rows: [['1'], ['2']] });
    expect(await run(`select repeat('9', 20000000)`)).toMatchObject({ message: expect.stringContaining('1 MiB') });
  });

  test('survives a query that ends its own session', async () => {
    expect(await run('select count(*) from pg_terminate_backend(pg_backend_pid()), pg_sleep(1)')).toHaveProperty(
      'problem',
    );
    expect(await run('select 1')).toMatchObject({ rows: [['1']] });
  });
});
