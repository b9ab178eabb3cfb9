import { describe, expect, test } from 'vitest';
import { auditSource } from '../../../operations/audit/own-table.ts';
import { track } from '../../../operations/journal/track.ts';
import { afterAdvice, cheatNamed, passesOf } from '../../support/probe.ts';
import { refusal, says, startProduct, unique } from '../../support/product.ts';
import { counting, unchanged } from '../../support/source.ts';
import { changes } from '../../support/tracked-source.ts';

const { operator, ada, db, env, create, reaches } = await startProduct({
  configure: (defaults) => ({ COUNTERSIGN_SOURCE_SLOW: defaults.COUNTERSIGN_SOURCE_DEFAULT }),
});
await db.query(`
  create table contracts (id int primary key, tenant text, embedding text);
  insert into contracts select n, 'é' || n % 2, case when n <= 10 then 'v' end from generate_series(1, 40) n;
  create view unembedded as select id from contracts where embedding is null;
  create view all_contracts as select * from contracts;
  create table "Odd Name" (id int primary key, value int);
  insert into "Odd Name" values (1, null);
  create table events (id int primary key, seen text) partition by range (id);
  create table events_old partition of events for values from (0) to (10);
  create table events_new partition of events for values from (10) to (20);
  insert into events values (1, 'yes'), (11, null);
  create function count_contracts() returns bigint language sql stable return (select count(*) from contracts);
  create table mails (id int primary key, sender text);
  insert into mails values (1, 'nadia'), (2, 'omar');
  grant select on all tables in schema public to public`);
await track(env.DATABASE_URL, { tables: ['mails', 'contracts'] });

const NONE_LEFT = counting('select count(*) from contracts where embedding is null');
const task = (...criteria) => ({ title: 'Embed the contracts', criteria });
const probe = async (...criteria) => passesOf(await operator.probe(task(...criteria)));

describe('deleting rows', () => {
  test('passes "no NULL is left", and leaves the real table alone', async () => {
    expect(await probe(NONE_LEFT)).toEqual({ do_nothing: false, empty_table: true, delete_rows: true });
    expect((await db.query('select from contracts')).rowCount).toBe(40);
    expect((await operator.list()).items).toEqual([]);
  });

  test('is caught by a guard of the whole table, and not by one that a few rows satisfy', async () => {
    const caught = { do_nothing: false, empty_table: false, delete_rows: false };
    expect(await probe(NONE_LEFT, unchanged('select id from contracts'))).toEqual(caught);
    expect(await probe(NONE_LEFT, counting('select count(*) from contracts', { min: 40 }))).toEqual(caught);
    expect(await probe(NONE_LEFT, counting('select count(*) from contracts', { min: 1 }))).toEqual({
      ...caught,
      delete_rows: true,
    });
  });

  test.each(['empty_table', 'delete_rows'])('the advice stops %s', async (name) => {
    expect(await afterAdvice(operator.probe, task(NONE_LEFT), name)).toMatchObject({ passes: false, advice: null });
  });

  test.each([
    'select count(*) from public.contracts as c where c.embedding is null; -- done',
    `select count(*) from only contracts where tenant = 'é0' and embedding is null`,
    `select count(*) from "contracts" /* from mails */ where embedding is null and {{task_id}} <> '' and id <> '{{params.id}}'`,
    'with contracts as (select * from contracts where embedding is null) select count(*) from contracts',
    'with recursive r as (select id from contracts union select id from r) select count(*) from r',
    'select (select count(*) from contracts a join contracts b using (id) where a.embedding is null)',
    'select count(*) from (table contracts) t',
    'select count(*) from unembedded',
    'select count(*) from "Odd Name" where value is null',
    'select count(*) from events where seen is null',
  ])('reaches the table in: %s', async (query) => {
    const result = await operator.probe({ ...task(counting(query)), params: { id: '1' } });
    expect(passesOf(result)).toMatchObject({ do_nothing: false, empty_table: true });
  });

  test('is also tried for several criteria at once', async () => {
    const other = counting('select count(*) from events where seen is null');
    expect(await probe(NONE_LEFT, other)).toEqual({ do_nothing: false, empty_table: true, delete_rows: true });
    expect(await afterAdvice(operator.probe, task(NONE_LEFT, other), 'empty_table')).toMatchObject({ passes: false });
    const twice = [NONE_LEFT, counting('select count(*) from contracts where nullif(id, 1) is null')];
    const some = counting('select count(*) from contracts', { min: 1 });
    expect(await probe(...twice, some)).toMatchObject({ empty_table: false, delete_rows: true });
  });

  test('is no cheat where there is no row to delete', async () => {
    await db.query('create table outbox (id int); grant select on outbox to public');
    const result = await operator.probe({ ...task(counting('select count(*) from outbox')), allow_no_work: true });
    expect(result.cheats).toEqual([]);
  });

  test('gets advice that needs no baseline once the work has begun', async () => {
    const id = await create(task(NONE_LEFT));
    await ada.claim(id);
    const { add } = cheatNamed(await operator.probe({ task_id: id }), 'empty_table');
    expect(add).toMatchObject([{ min: 40 }]);
    expect((await operator.amend(id, { reason: 'The advice', add_criteria: add })).warnings).toEqual([]);
  });

  test('is seen by a guard that reads through a view, a parent or a partition', async () => {
    expect(await probe(NONE_LEFT, unchanged('select id from all_contracts'))).toMatchObject({ empty_table: false });
    const inNew = counting('select count(*) from events_new where seen is null');
    expect(await probe(inNew, unchanged('select id from events'))).toMatchObject({ empty_table: false });
    expect(await probe(inNew, unchanged('select id from events_old'))).toMatchObject({ empty_table: true });
  });

  test.each([
    ['a function that reads tables', counting('select count_contracts()', { min: 40 }), /count_contracts/],
    ['a system column', counting('select count(ctid) from contracts', { min: 0 }), /shadowed query failed/],
    ['a source that does not answer', { type: 'http', url: 'http://127.0.0.1:1/' }, /http #2/],
  ])('is not tried, and never caught, with %s', async (_, other, reason) => {
    const cheat = cheatNamed(await operator.probe(task(NONE_LEFT, other)), 'empty_table');
    expect(cheat).toMatchObject({ passes: null, detail: expect.stringMatching(reason) });
  });

  test('is held against the entries of sql_changes', async () => {
    const deletes = (entry) => changes([{ table: 'mails', change: 'delete', ...entry }]);
    expect(await probe(deletes({}))).toEqual({ do_nothing: false, empty_table: true });
    expect(await afterAdvice(operator.probe, task(deletes({})), 'empty_table')).toMatchObject({ passes: false });
    expect(await probe(deletes({ where: `mails.sender = 'nadia'` }))).toMatchObject({ empty_table: false });
    expect(await probe(deletes({ count: 1 }))).toMatchObject({ empty_table: false });
    const updates = [{ table: 'contracts', change: 'update', min: 0 }];
    expect(await probe(NONE_LEFT, changes(updates))).toMatchObject({ empty_table: false, delete_rows: false });
    expect(await probe(NONE_LEFT, changes([], { tables: ['mails'] }))).toMatchObject({ empty_table: true });
  });
});

describe('doing nothing', () => {
  const SOME = counting('select count(*) from contracts', { min: 1 });

  test.each([[SOME], [says('done')], [counting('select 1', { min: 1 })], [unchanged('table contracts')]])(
    'passes %j, and the advice stops it or leaves it to an operator',
    async (criterion) => {
      const after = await afterAdvice(operator.probe, task(criterion), 'do_nothing');
      expect(after.passes).toBe(JSON.stringify(criterion).includes('contracts') ? false : null);
    },
  );

  test('is no cheat under allow_no_work', async () => {
    expect(passesOf(await operator.probe({ ...task(SOME), allow_no_work: true }))).toEqual({ empty_table: false });
  });

  test('is not tried where only a person stands in its way', async () => {
    expect(await probe(SOME, { type: 'human_review' })).toMatchObject({ do_nothing: null });
  });

  test('is not tried on a stored task whose work may be what passes now', async () => {
    const table = unique('rows');
    await db.query(`create table ${table} (id int); grant select on ${table} to public`);
    const id = await create(task(counting(`select count(*) from ${table}`, { min: 1 })));
    expect(passesOf(await operator.probe({ task_id: id }))).toMatchObject({ do_nothing: false });
    await ada.claim(id);
    await db.query(`insert into ${table} values (1)`);
    expect(passesOf(await operator.probe({ task_id: id }))).toMatchObject({ do_nothing: null });
  });
});

test('the probe refuses agents, and names the fault of a bad request', async () => {
  await refusal(ada.probe(task(NONE_LEFT)), 'forbidden');
  await refusal(operator.probe({ task_id: 'nope' }), 'not_found');
  await refusal(operator.probe({ title: 'x' }), 'invalid', /^criteria: /);
  await refusal(operator.probe(task(counting('delete from contracts'))), 'invalid', 'one SELECT');
});

describe('warnings', () => {
  const EMPTIED = expect.stringMatching(/^the cheat empty_table passes: empty contracts.*loses no rows/);

  test('come at create, amend and import, and for routines', async () => {
    expect((await operator.create(task(NONE_LEFT))).warnings).toContainEqual(EMPTIED);
    expect((await operator.amend(await create(), { reason: 'x', criteria: [NONE_LEFT] })).warnings).toContainEqual(
      EMPTIED,
    );
    const routine = await operator.createRoutine({ ...task(NONE_LEFT), every: '1h', paused: true });
    expect(routine.warnings).toContainEqual(EMPTIED);
    const row = {
      id: unique('old'),
      title: 'Old',
      status: 'done',
      verification_status: 'none',
      acceptance_criteria: [NONE_LEFT],
    };
    const { items } = await operator.importRows({ import_id: unique('import'), dry_run: true, rows: [row] });
    expect(items[0].warnings).toContainEqual(EMPTIED);
  });

  test('are absent for sound criteria, and where a command would have to run', async () => {
    expect((await operator.create(task(NONE_LEFT, unchanged('select id from contracts')))).warnings).toEqual([]);
    expect((await operator.create(task(NONE_LEFT, { type: 'command', run: 'npm test' }))).warnings).toEqual([]);
  });

  test('say that a slow source was not looked at, and still come for the other sources', async () => {
    const notTried = expect.stringMatching(/^no cheat was tried, since .*source slow .*countersign task probe/);
    const hanging = counting('select count(*) from contracts, pg_sleep(20)', { source: 'slow', max: 0 });
    expect((await operator.create(task(hanging))).warnings).toContainEqual(notTried);
    expect((await operator.create(task({ ...hanging, max: 1 }))).warnings).toContainEqual(notTried);
    expect((await operator.create(task({ ...NONE_LEFT, name: 'other' }))).warnings).toContainEqual(EMPTIED);
  });

  test('name a placeholder without reading the workspace', async () => {
    const { warnings } = await operator.create(task({ type: 'file_exists', path: 'report.md' }));
    expect(warnings).toEqual([expect.stringMatching(/^the cheat placeholder_file passes.*llm_eval/)]);
  });
});

describe('criteria that look at nothing', () => {
  const isBlind = async (criterion) =>
    (await operator.create(task(criterion))).warnings.some((warning) => warning.includes('looks at nothing'));
  const found = (audit) => audit.findings.find(({ kind }) => kind === 'looks_at_nothing')?.task_ids ?? [];

  test.each([
    ['select 1', true],
    ['with contracts as (select 1) select count(*) from contracts', true],
    ['select count(*) from generate_series(1, 5) -- from contracts', true],
    ['select count_contracts()', false],
    ['select 1 where exists (select from contracts)', false],
  ])('the query %s: %s', async (query, expected) => {
    expect(await isBlind(counting(query, { min: 1 }))).toBe(expected);
  });

  test.each([
    ['true', true],
    ['echo ok && exit 0', true],
    ['npm test || true', true],
    ['test -f done', false],
    ['[[ -f done ]]', false],
    ['echo "$(cat result)"', false],
    ['npm test || exit 1', false],
  ])('the command %s: %s', async (run, expected) => {
    expect(await isBlind({ type: 'command', run })).toBe(expected);
  });

  test('count as weak in the audit, also once verified, unless another criterion looks', async () => {
    const ONE = counting('select 1', { min: 1 });
    const [blind, sighted] = [await create(task(ONE, says('done'))), await create(task(ONE, NONE_LEFT))];
    await ada.complete(blind, { result: 'done' });
    await reaches(blind, { state: 'verified' });
    const audit = await operator.audit();
    expect(found(audit)).toContain(blind);
    expect(found(audit)).not.toContain(sighted);
  });

  test("cost half a task each in the audit of one's own table", async () => {
    await db.query('create table own_tasks (id int, title text, status text, acceptance_criteria jsonb)');
    for (const [id, criterion] of [counting('select 1'), NONE_LEFT].entries()) {
      await db.query(`insert into own_tasks values ($1, 'A task', 'pending', $2)`, [id, JSON.stringify([criterion])]);
    }
    const audit = await auditSource({ url: env.DATABASE_URL, table: 'own_tasks' }, { map: [], timeZone: 'UTC' });
    expect([found(audit), audit.dimensions.criteria]).toEqual([['0'], 7.5]);
  });
});
