import { chmodSync, renameSync, rmSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { writeFiles } from '../../support/files.ts';
import { replay } from '../../support/histories.ts';
import { refusal, says, startProduct, unique } from '../../support/product.ts';

const { operator, ada, bob, as, db, workspace, create, events, services, workflow } = await startProduct();
const done = { result: 'done' };
const reason = 'on record';

async function table(rows = 'select 1 as n, 2 as m where false') {
  const name = unique('t');
  await db.query(`create table ${name} as ${rows}`);
  return name;
}
const grows = (name, rest) => ({
  type: 'sql_count',
  query: `select count(*) from ${name}`,
  delta: true,
  min: 1,
  ...rest,
});

/** Claims a task with this one criterion, and returns a way to see what it finds from then on. */
async function watch(criterion, files = {}) {
  const folder = join(workspace, unique('folder'));
  writeFiles(folder, { '.keep': '', ...files });
  const id = await create({ criteria: [criterion], workspace: folder });
  await ada.claim(id);
  return { folder, at: (path) => join(folder, path), look: async () => (await ada.check(id)).checks[0] };
}
const fails = (text) => ({ status: 'fail', observed: expect.stringContaining(text) });

test("yesterday's rows and file are there and today's run did nothing: not verified, in the fix either", async () => {
  const name = await table('select generate_series(1, 40) as n');
  writeFiles(workspace, { 'daily.csv': 'yesterday' });
  const id = await create({ criteria: [grows(name), { type: 'file_exists', path: 'daily.csv', fresh: true }] });
  const { baseline } = await ada.claim(id);
  const idle = await ada.complete(id, done);
  expect(idle).toMatchObject({
    state: 'rejected',
    feedback: [{ observed: 'a change of 0, from 40 to 40' }, { observed: expect.stringContaining('not since') }],
  });

  // Before the fix is claimed, so this passes only if the fix has the first baseline.
  await db.query(`insert into ${name} values (41)`);
  writeFiles(workspace, { 'daily.csv': 'today' });
  expect((await ada.claim(idle.correction_task_id)).baseline).toEqual(baseline);
  const { state, verification } = await ada.complete(idle.correction_task_id, done);
  expect([state, verification.passed_before_work]).toEqual(['verified', false]);
});

describe('the first claim', () => {
  test('has to come before a completion, by HTTP, signal or SQL', async () => {
    for (const criterion of [
      grows('pg_class'),
      { type: 'file_exists', path: 'x', fresh: true },
      { type: 'sql_unchanged', query: 'select 1' },
      { type: 'files_unchanged', paths: ['x'] },
      { type: 'junit', run: 'true', report: 'x' },
    ]) {
      const id = await create({ criteria: [says('done'), criterion] });
      await refusal(ada.complete(id, done), 'claim_required');
      await expect(db.query(`select countersign.complete_task($1, 'done', 'ada')`, [id])).rejects.toThrow(
        'claim_required',
      );
      await workflow(id).signal('complete', { agent: 'ada', ...done });
      await expect.poll(() => events(id, 'completion_refused')).toHaveLength(2);
      expect((await ada.check(id, done)).checks[1].status).toBe('skipped');
      await operator.cancel(id, { reason });
    }
  });

  test('alone takes the baseline, whoever claims later', async () => {
    const name = await table();
    const id = await create({ criteria: [grows(name)] });
    const claims = await Promise.allSettled([ada.claim(id), ada.claim(id), bob.claim(id)]);
    expect(claims.filter(({ status }) => status === 'fulfilled')).toHaveLength(1);
    await db.query(`insert into ${name} values (1)`);
    await operator.reassign(id, { reason, agent: 'bob' });
    await bob.claim(id);
    expect((await bob.complete(id, done)).state).toBe('verified');
    expect(await events(id, 'baseline_taken')).toHaveLength(1);
  });

  test('fails if the baseline cannot be taken, and `next` goes on to another task', async () => {
    const agent = unique('agent');
    const worker = await as(agent);
    const failedBaselines = { agent, criteria: [{ type: 'sql_unchanged', query: 'select * from unmade' }] };
    const broken = await create(failedBaselines);
    const sound = await create({ agent });
    await refusal(worker.claim(broken), 'unavailable', 'No baseline.*unmade');
    expect(await operator.get(broken)).toMatchObject({ state: 'pending', started_at: null });
    expect((await worker.next()).id).toBe(sound);
    await create(failedBaselines);
    await refusal(worker.next(), 'unavailable', 'unmade');
    expect(await worker.next()).toBeNull();
  });

  test('gives {{started_at}} the value that it will have in every later check', async () => {
    const { look } = await watch({ type: 'sql_unchanged', query: 'select {{started_at}}' });
    expect((await look()).status).toBe('pass');
  });

  test('marks a task whose outside checks pass already, in its verification and in the audit', async () => {
    const count = (min) => ({ type: 'sql_count', query: `select count(*) from ${name}`, min });
    const name = await table('select 1 as n');
    const [idle, real] = [
      await create({ criteria: [count(1), says('done')] }),
      await create({ criteria: [count(1), count(2)] }),
    ];
    await Promise.all([ada.claim(idle), ada.claim(real)]);
    await db.query(`insert into ${name} values (2)`);
    expect((await ada.complete(idle, done)).verification).toMatchObject({ verdict: 'PASS', passed_before_work: true });
    expect((await ada.complete(real, done)).verification).toMatchObject({ verdict: 'PASS', passed_before_work: false });
    expect((await events(idle, 'verdict'))[0].summary).toContain('before any work');
    const { task_ids } = (await operator.audit()).findings.find(({ kind }) => kind === 'passed_before_work');
    expect([task_ids.includes(idle), task_ids.includes(real)]).toEqual([true, false]);
  });
});

test('amend keeps the baseline of what is still measured, and takes a new one only when told to', async () => {
  const [name, other] = [await table(), await table()];
  const id = await create({ criteria: [grows(name, { min: 5 })] });
  await ada.claim(id);
  await db.query(`insert into ${name} values (1)`);
  await operator.amend(id, { reason, criteria: [says('done'), grows(name)] });
  expect((await ada.check(id, done)).verdict).toBe('PASS');

  await refusal(operator.amend(id, { reason, criteria: [grows(other)] }), 'invalid', 'rebaseline');
  await operator.amend(id, { reason, rebaseline: true });
  expect((await ada.check(id, done)).checks[1]).toMatchObject(fails('from 1 to 1'));
});

test('delta counts from 0 for a table that the task makes, and subtracts exactly', async () => {
  const [made, sums] = [unique('t'), await table('select 9007199254740993.1 as n')];
  const creation = await watch(grows(made, { min: 2, max: 2 }));
  const sum = await watch({
    type: 'sql_count',
    query: `select sum(n) from ${sums}`,
    delta: true,
    min: -0.2,
    max: -0.2,
  });
  await db.query(`create table ${made} as select generate_series(1, 2); insert into ${sums} values (-0.2)`);
  expect([(await creation.look()).status, (await sum.look()).status]).toEqual(['pass', 'pass']);
});

test('fresh is not met by an old file moved into place, nor by one dated in the future', async () => {
  const fresh = { type: 'file_exists', path: 'out.csv', fresh: true };
  const moved = await watch(fresh, { 'old.csv': 'yesterday' });
  renameSync(moved.at('old.csv'), moved.at('out.csv'));
  expect(await moved.look()).toMatchObject(fails('not since the first claim'));

  writeFiles(workspace, { 'out.csv': 'same' });
  utimesSync(join(workspace, 'out.csv'), 4e9, 4e9);
  const id = await create({ criteria: [fresh] });
  await ada.claim(id);
  expect((await ada.check(id)).verdict).toBe('FAIL');
  writeFiles(workspace, { 'out.csv': 'same' });
  expect((await ada.check(id)).checks[0]).toMatchObject({
    status: 'skipped',
    question: expect.stringContaining('out.csv'),
    observed: expect.stringContaining('same content'),
  });
});

describe('sql_unchanged', () => {
  const ROWS = `select * from (values (1, 'a'), (1, 'a'), (2, null), (3, 'c')) given (n, word)`;
  const unchanged = (name) => ({ type: 'sql_unchanged', query: `select * from ${name} order by random(); -- all` });

  test.each([
    ['in another order', 'update $ set n = n where n = 1', { status: 'pass', observed: '4 rows as before' }],
    ['less one of two twins', 'delete from $ where ctid = (select min(ctid) from $)', fails('gone or changed: (1,…)')],
    ['with other twins', `update $ set n = 3, word = 'c' where ctid = (select min(ctid) from $)`, fails('(3,…)')],
    ['with NULL made empty', `update $ set word = '' where n = 2`, fails('(2,…)\nnew or changed: (2,…)')],
    ['with a pair added', 'insert into $ values (9), (9)', fails('6 rows, which differ from the 4 before')],
    ['with a pair gone', 'delete from $ where n = 1', fails('before\ngone or changed: (1,…)')],
    ['with a new pair', 'insert into $ values (9), (9)', fails('before\nnew or changed: (9,…)')],
    ['dropped', 'drop table $', fails('does not exist')],
  ])('the rows %s', async (_, change, expected) => {
    const name = await table(ROWS);
    const { look } = await watch(unchanged(name));
    await db.query(change.replaceAll('$', name));
    expect(await look()).toMatchObject(expected);
  });

  test('names a row by its first column, whatever that holds', async () => {
    const name = await table(`select 'Ng, "Al", Jr' as name, '078-05-1120' as ssn`);
    const { look } = await watch(unchanged(name));
    await db.query(`delete from ${name}`);
    expect((await look()).observed).toBe(
      '0 rows, which differ from the 1 before\ngone or changed: ("Ng, ""Al"", Jr",…)',
    );
  });

  // The sandbox cuts off any answer over 1 MiB, so these rows cannot have reached the worker.
  test('finds the one changed row among a million', async () => {
    const name = await table('select 0 as odd');
    const query = `select n, n = odd from generate_series(1, 1000000) n, ${name}`;
    const { look } = await watch({ type: 'sql_unchanged', query, timeout: '80s' });
    await db.query(`update ${name} set odd = 777777`);
    expect(await look()).toMatchObject(
      fails('1000000 rows, which differ from the 1000000 before\nnew or changed: (777777,…)'),
    );
  });
});

describe('files_unchanged', () => {
  const FILES = { Makefile: 'test:', 'tests/a.py': 'a', 'tests/deep/.b.py': 'b', 'tests/out.log': '', 'src/c.py': 'c' };
  const guard = (rest) => ({ type: 'files_unchanged', paths: ['Makefile', 'tests', '!**/*.log'], ...rest });

  test('names what was edited, removed and added, and minds nothing else', async () => {
    const { folder, at, look } = await watch(guard(), FILES);
    writeFiles(folder, { Makefile: 'test:', 'src/c.py': 'new', 'tests/out.log': 'x', 'tests/__pycache__/a.pyc': '' });
    expect(await look()).toMatchObject({ status: 'pass', observed: '3 files as before' });

    writeFiles(folder, { Makefile: 'TEST:' });
    chmodSync(at('tests/a.py'), 0o755);
    rmSync(at('tests/deep/.b.py'));
    symlinkSync('../src/c.py', at('tests/conftest.py'));
    expect(await look()).toMatchObject(
      fails('edited Makefile, tests/a.py\nremoved tests/deep/.b.py\nadded tests/conftest.py'),
    );
  });

  test('allow_added lets files be added, and is refused where it leaves nothing to guard', async () => {
    const { folder, look } = await watch(guard({ allow_added: true }), FILES);
    writeFiles(folder, { 'tests/new.py': 'x' });
    expect((await look()).status).toBe('pass');
    await refusal(
      watch(guard({ allow_added: true, paths: ['tets/**'] }), FILES),
      'unavailable',
      'nothing would be guarded',
    );
  });

  test('sees through brackets in a name and a link to a folder, and warns of a path that matches nothing', async () => {
    const folder = join(workspace, unique('folder'));
    writeFiles(folder, { 'app/[id]/page.ts': 'a', 'shared/deep/b.ts': 'b', 'tests/c.ts': 'c' });
    symlinkSync('../shared', join(folder, 'tests/shared'));
    const id = await create({ workspace: folder, criteria: [guard({ paths: ['app/[id]/page.ts', 'tests', 'tets'] })] });
    expect((await ada.claim(id)).baseline.warnings).toEqual(['files_unchanged #1: no file matches tets']);
    writeFiles(folder, { 'app/[id]/page.ts': '', 'shared/deep/b.ts': '' });
    expect((await ada.check(id)).checks).toMatchObject([fails('edited app/[id]/page.ts, tests/shared/deep/b.ts')]);
  });

  test('does not look above the workspace', async () => {
    const { look } = await watch(guard({ paths: ['{..,src}/*'] }), FILES);
    writeFiles(workspace, { 'new-secret': 'x' });
    expect((await look()).status).toBe('pass');
  });
});

describe('a baseline of fast checks', () => {
  const baselinesOf = async (id) => {
    const ids = [];
    const query = `WorkflowId starts_with 'baseline:${id}'`;
    for await (const { workflowId } of services.temporal.workflow.list({ query })) ids.push(workflowId);
    return ids;
  };
  const finish = async (id, name) => {
    await db.query(`insert into ${name} values (1, 2)`);
    expect((await ada.complete(id, done)).state).toBe('verified');
    await workflow(id).result();
    await expect(replay(await workflow(id).fetchHistory())).resolves.toBeUndefined();
  };

  test('costs one workflow with one activity, however many snapshots it takes', async () => {
    const name = await table('select 1 as n, 2 as m');
    const guard = { type: 'sql_unchanged', query: `select distinct m from ${name}` };
    const id = await create({ criteria: [grows(name, { max: 1 }), guard, says('done')] });
    await ada.claim(id);
    await expect.poll(() => baselinesOf(id)).toHaveLength(1);
    const [workflowId] = await baselinesOf(id);
    const history = await services.temporal.workflow.getHandle(workflowId).fetchHistory();
    const scheduled = history.events.flatMap((event) => event.activityTaskScheduledEventAttributes ?? []);
    expect(scheduled.map(({ activityType }) => activityType.name)).toEqual(['runChecks']);
    await expect(replay(history)).resolves.toBeUndefined();
    await finish(id, name);
  });

  test('is shared by the claims that wait for it, and counts the rows as they are then', async () => {
    const name = await table();
    const id = await create({ criteria: [grows(name, { max: 1 })] });
    const writer = await db.connect();
    await writer.query(`begin; lock table ${name}; insert into ${name} values (1, 2)`);
    const claims = Promise.allSettled([ada.claim(id), ada.claim(id)]);
    await expect.poll(() => baselinesOf(id)).toHaveLength(1);
    await writer.query('commit').finally(() => writer.release());

    expect((await claims).map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
    await finish(id, name);
  });
});
