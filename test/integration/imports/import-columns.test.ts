import { expect, test } from 'vitest';
import { importTable } from '../../../cli/audit/own-table.ts';
import { countersign } from '../../support/cli.ts';
import { writeFiles } from '../../support/files.ts';
import { refusal, says, startProduct, unique } from '../../support/product.ts';

const { operator, ada, db, env, workspace, access, reaches, escalated } = await startProduct();
const cli = await access('olga', 'operator');

/** Ids name workflows, which all test files share. */
function ids() {
  const prefix = unique('row');
  return (name) => `${prefix}-${name}`;
}
const row = (id, more = {}) => ({
  id,
  title: 'A row',
  status: 'pending',
  acceptance_criteria: [says('alpha')],
  ...more,
});
const SUBMITTED = { status: 'done', verification_status: 'pending_review', last_result: 'alpha' };

function importFile(rows, options = {}) {
  const name = unique('rows');
  writeFiles(workspace, { [name]: JSON.stringify(rows) });
  return importTable(operator, `${workspace}/${name}`, { table: '', map: [], timeZone: 'UTC', workspace, ...options });
}

test("a live table's arrays and intervals become dependencies and routines", async () => {
  const id = ids();
  await db.query(`create table jobs (id text, title text default 'A row', status text default 'pending', depends_on text[],
    period interval, acceptance_criteria jsonb default '${JSON.stringify([says('alpha')])}')`);
  await db.query(
    `insert into jobs (id, depends_on, period) values ($1, array[$2], null), ($2, '{}', null), ($3, array[$2], '1 day 6 hours')`,
    [id(804), id(803), id('often')],
  );
  const args = ['import', env.DATABASE_URL, '--table', 'jobs', '--map', 'period=every', '--time-zone', 'Europe/Paris'];
  expect(await countersign(args, { env: cli })).toMatchObject({ exitCode: 0 });
  expect(await operator.routine(id('often'))).toMatchObject({ every: '30h', paused: true, depends_on: [id(803)] });

  await refusal(ada.complete(id(804), { result: 'alpha' }), 'not_ready', id(803));
  await ada.complete(id(803), { result: 'alpha' });
  expect(await ada.complete(id(804), { result: 'alpha' })).toMatchObject({ state: 'verified' });
});

test('a submitted row is checked only if its dependencies are verified, and a dry run says the same', async () => {
  const id = ids();
  const rows = [
    row(id('early'), { ...SUBMITTED, depends_on: [id('open')] }),
    row(id('ready'), { ...SUBMITTED, depends_on: [id('met')] }),
    row(id('held'), { status: 'in_progress', agent_name: 'ada', depends_on: [id('open')] }),
    row(id('doomed'), { depends_on: [id('dropped')] }),
    row(id('open')),
    row(id('met'), { status: 'done', verification_status: 'verified' }),
    row(id('dropped'), { status: 'cancelled' }),
  ];
  const dry = await importFile(rows, { dryRun: true });
  const real = await importFile(rows);
  expect([dry.imported, dry.refused]).toEqual([real.imported, []]);
  expect(real.imported.find((one) => one.id === id('early'))).toMatchObject({
    state: 'done',
    warnings: expect.arrayContaining([expect.stringContaining(`waits for ${id('open')}`)]),
  });
  await reaches(id('ready'), { state: 'verified' });
  await refusal(ada.complete(id('held'), { result: 'alpha' }), 'not_ready');
  expect(await escalated(id('doomed'))).toEqual(['dependency_failed']);

  await refusal(operator.retry(id('early'), { reason: 'Too soon' }), 'not_ready');
  const { refused } = await operator.decideMany('retry', { state: 'done' }, { reason: 'Too soon' });
  expect(refused).toContainEqual(expect.objectContaining({ id: id('early'), code: 'not_ready' }));
  expect(await operator.amend(id('early'), { reason: 'x', criteria: [says('alp')] })).toMatchObject({ state: 'done' });
  await ada.complete(id('open'), { result: 'alpha' });
  await operator.retry(id('early'), { reason: 'Its turn' });
  await reaches(id('early'), { state: 'verified' });
});

test('a dependency may lie in a later batch', async () => {
  const id = ids();
  const rows = Array.from({ length: 103 }, (_, n) =>
    row(id(n), { status: 'cancelled', depends_on: n < 102 ? [id(102)] : [] }),
  );
  for (const dryRun of [true, false])
    expect(await importFile(rows, { dryRun })).toMatchObject({ imported: { length: 103 }, refused: [] });
  expect((await operator.get(id(101))).depends_on).toEqual([id(102)]);
});

test.each([
  ['the command', true],
  ['the command', false],
  ['the API', true],
  ['the API', false],
])('%s refuses a dependency that can never be met, with its cause (dry run: %s)', async (way, dryRun) => {
  const id = ids();
  await operator.create({ id: id('taken'), title: 'Another task', criteria: [says('x')] });
  const cases = [
    ['orphan', ['gone'], `no row or task ${id('gone')}`],
    ['heir', ['orphan'], `needs ${id('orphan')}, which could not be imported`],
    ['a', ['b'], `circle: ${id('a')} → ${id('b')} → ${id('a')}`],
    ['b', ['a'], 'circle'],
    ['behind', ['a'], 'circle'],
    ['self', ['self'], 'circle'],
    ['after', ['nightly'], 'recurs'],
    ['mistaken', ['taken'], `needs ${id('taken')}, which could not be imported`],
    ['taken', [], 'not imported has this id'],
  ];
  const rows = [
    ...cases.map(([name, needed]) => row(id(name), { depends_on: needed.map(id) })),
    row(id('fine'), { depends_on: [id('first')] }),
    row(id('first')),
    row(id('nightly'), { cron: '0 3 * * *' }),
  ];
  const refused =
    way === 'the API'
      ? (await operator.importRows({ import_id: 'one', dry_run: dryRun, rows })).items.filter(({ cause }) => cause)
      : (await importFile(rows, { dryRun })).refused;
  expect(refused).toMatchObject(
    cases.map(([name, , cause]) => ({ id: id(name), cause: expect.stringContaining(cause) })),
  );
});

test('a row that is there already without its dependency is pointed out', async () => {
  const id = ids();
  await importFile([row(id(1)), row(id(2))]);
  const { notices } = await importFile([row(id(1)), row(id(2), { depends_on: id(1) })]);
  expect(notices.at(-1)).toContain(`task amend ${id(2)} --depends-on ${id(1)}`);
});

test("a row's workspace, limits and zone are the task's, and an absolute path is checked where it points", async () => {
  const id = ids();
  writeFiles(workspace, { 'api/report.md': 'Done' });
  const exists = (path) => ({
    ...SUBMITTED,
    acceptance_criteria: { type: 'file_exists', description: 'Written', path },
  });
  const { refused } = await importFile([
    row(id('absolute'), exists(`${workspace}/api/report.md`)),
    row(id('below'), { ...exists('report.md'), workspace: 'api' }),
    row(id('limits'), { max_attempts: 1, lease: '00:30:00', runner: 'gpu' }),
    row(id('zoned'), { cron: '0 3 * * *', time_zone: 'Asia/Tokyo' }),
    row(id('both'), { cron: '0 3 * * *', every: '1 day' }),
  ]);
  expect(refused).toMatchObject([{ id: id('both'), cause: expect.stringContaining('either cron or every') }]);
  await reaches(id('absolute'), { state: 'verified', criteria: [{ name: 'Written', path: 'api/report.md' }] });
  await reaches(id('below'), { state: 'verified' });
  await reaches(id('limits'), { max_attempts: 1, lease: '30m', runner: 'gpu' });
  expect(await operator.routine(id('zoned'))).toMatchObject({ time_zone: 'Asia/Tokyo' });

  await importFile([row(id('elsewhere'), exists('/srv/other/api/report.md'))], { workspace: '/srv/other' });
  await reaches(id('elsewhere'), { verification: { verdict: null, checks: [{ status: 'error' }] } });
});

test("import and audit take --encoding, and import prints its rows' warnings", async () => {
  const criteria = '{"type":"sql_count","query":"select count(*) from absent","min":1}';
  const input = Buffer.from(`id;title;status;acceptance_criteria\n1;Été;pending;${criteria}\n`, 'latin1');
  const run = (...args) => countersign([...args, '--from', '-'], { env: cli, input });
  expect(await run('import', '--dry-run')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('--encoding'),
  });
  expect((await run('import', '--dry-run', '--encoding', 'windows-1252')).stdout).toMatch(/warning: 1: .*absent/);
  expect(await run('audit', '--encoding', 'cp1252')).toMatchObject({ exitCode: 0 });
  expect(await run('audit', '--encoding', 'klingon')).toMatchObject({ exitCode: 2 });
});

test('a literal pattern that looks like a regular expression gets a warning, at import and at creation', async () => {
  const criteria = [{ type: 'no_error', pattern: 'erreur|échec|error' }];
  const warnings = expect.arrayContaining([expect.stringContaining('Add regex: true')]);
  expect(await operator.create({ title: 'A task', criteria })).toMatchObject({ warnings });
  const rows = [row(ids()('pattern'), { acceptance_criteria: criteria })];
  expect((await operator.importRows({ import_id: 'patterns', rows })).items).toMatchObject([{ warnings }]);
});
