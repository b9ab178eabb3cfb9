import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { briefing } from '../../../core/task/briefing.ts';
import { loadCriteria } from '../../../criteria/plugins/plugins.ts';
import { BUILT_IN } from '../../../criteria/registry.ts';
import { startRunner } from '../../../workers/runner.ts';
import { readCheckSettings } from '../../../workers/settings.ts';
import { countersign, PROJECT } from '../../support/cli.ts';
import { writeFiles } from '../../support/files.ts';
import { refusal, scratchFolder, startProduct, unique } from '../../support/product.ts';

const configure = () => ({
  COUNTERSIGN_PLUGINS: join(PROJECT, 'test/support/plugin.js'),
  COUNTERSIGN_JUDGE: 'heuristic',
});
const { operator, ada, db, url, services, create, look, access, reaches } = await startProduct({ configure });
const mismatched = await startProduct({ configure, worker: false });
const folder = await scratchFolder();

await db.query('create table stock as select 1 as item');
const grows = { type: 'table_grows', table: 'stock' };
const completeInSql = (id, result) => db.query(`select countersign.complete_task($1::text, $2, 'ada')`, [id, result]);

describe("a plug-in's type", () => {
  test.each([
    [{ type: 'table_grow' }, 'nearest valid one is "table_grows"'],
    [{ ...grows, tabel: 'a' }, 'criteria\\[0\\]: unknown key "tabel"'],
    [{ ...grows, traits: { expected: 'nothing' } }, 'unknown key "traits"'],
    [{ ...grows, table: 'a\0' }, 'NUL'],
    [{ ...grows, by: 0 }, 'criteria\\[0\\].by: has to be above 0'],
    [{ type: 'faulty', how: 'cannot describe' }, 'plug-in for faulty failed: out of luck'],
    [{ type: 'faulty', how: 'misspells a trait' }, 'unknown key "needs_baseline"'],
  ])('refuses %j', (criterion, cause) => refusal(create({ criteria: [criterion] }), 'invalid', cause));

  test.each([
    [{ ...grows, table: 'later' }, 'table_grows #1: no such table yet'],
    [{ type: 'faulty', how: 'cannot validate' }, expect.stringContaining('out of luck')],
  ])('warns of %j', async (criterion, warning) => {
    expect((await operator.create({ title: 'A', criteria: [criterion] })).warnings).toEqual([warning]);
  });

  test('is described to agents and in the API, and its traits are shown nowhere', async () => {
    const id = await create({ criteria: [grows] });
    const task = await operator.amend(id, { reason: 'More.', criteria: [{ ...grows, by: 2 }] });
    expect(briefing(task)).toContain('table_grows #1: 2 more rows, by stock');
    const { rows } = await db.query('select acceptance_criteria from countersign.agent_tasks where id = $1', [id]);
    expect([task.criteria, rows[0].acceptance_criteria]).toEqual([[{ ...grows, by: 2 }], [{ ...grows, by: 2 }]]);
    expect(JSON.stringify([task, await operator.events(id)])).not.toContain('traits');

    const { items } = await ada.criterionTypes();
    expect(items.find(({ type }) => type === 'table_grows').schema.required).toEqual(['type', 'table']);
    for (const path of ['openapi.json', 'metrics']) {
      expect(await (await fetch(`${url}/${path}`)).text()).toContain('table_grows');
    }
  });

  test('gets a baseline, which SQL demands and an amendment keeps only for the same table', async () => {
    const id = await create({ criteria: [grows, { type: 'no_error' }] });
    await expect(completeInSql(id, 'Done.')).rejects.toThrow('claim_required');
    await ada.claim(id);
    await db.query('insert into stock values (2)');
    await refusal(operator.amend(id, { reason: 'a', criteria: [{ ...grows, table: 'b' }] }), 'invalid', 'rebaseline');
    await operator.amend(id, { reason: 'More.', criteria: [{ ...grows, by: 2 }, { type: 'no_error' }] });
    expect((await ada.complete(id, { result: 'Done.' })).feedback).toMatchObject([{ observed: '2 rows' }]);
    await db.query('insert into stock values (3)');
    expect((await ada.complete(id, { result: 'Done.' })).state).toBe('verified');
  });

  test('is treated by its traits, and not by the spelling of its name or fields', async () => {
    const id = await create({
      runner: 'absent',
      criteria: [{ type: 'text_unchanged', path: '/a', run: 'b', fresh: true }],
    });
    await completeInSql(id, 'See /a.');
    await reaches(id, { state: 'verified' });
    const { findings } = await operator.audit();
    expect(findings.find(({ kind }) => kind === 'only_own_words').task_ids).toContain(id);
  });

  test('that needs the workspace runs on the runner', async () => {
    writeFiles(folder, { note: 'on the runner' });
    const settings = readCheckSettings({ COUNTERSIGN_WORKSPACE: folder });
    onTestFinished((await startRunner('box', services.settings, settings, services.criteria, services.log)).stop);
    expect(await look({ type: 'note' }, '', { runner: 'box' })).toMatchObject({ observed: 'on the runner' });
  });

  test('may ask the judge', async () => {
    const { verification } = await ada.complete(await create({ criteria: [{ type: 'polite' }] }), { result: 'No.' });
    expect(verification.checks).toMatchObject([{ status: 'fail', judge: { model: 'heuristic' } }]);
  });

  test("works in a routine's file and in an import, from a command line that lacks the plug-in", async () => {
    const env = await access('olga', 'operator');
    const [routine, row] = [unique('routine'), unique('row')];
    const input = JSON.stringify({ id: routine, title: 'A', every: '300d', criteria: [grows] });
    for (const _ of ['new', 'repeated']) {
      expect(await countersign(['routine', 'create', '-'], { env, input })).toMatchObject({ exitCode: 0 });
    }
    expect((await operator.triggerRoutine(routine)).expectations).toMatchObject([{ needs_baseline: true }]);

    const rows = [
      { id: row, title: 'A', status: 'pending', acceptance_criteria: [{ type: 'mentions', path: '/a' }] },
      { id: 'bad', title: 'A', status: 'pending', acceptance_criteria: [{ type: 'mentions' }] },
    ];
    const args = ['import', '-', '--map', 'mentions=text_unchanged'];
    const { stdout } = await countersign(args, { env, input: JSON.stringify(rows) });
    expect(stdout).toContain('id bad: acceptance_criteria[0].path: is required');
    expect((await operator.get(row)).criteria).toEqual([{ type: 'text_unchanged', path: '/a' }]);
  });
});

test.each([
  ['throws', 'out of luck'],
  ['throws later', 'out of luck'],
  ['exits', 'exited with code 0'],
  ['returns true', 'has to return'],
  ['returns nothing', 'has to return'],
  ['never answers', 'did not end within 3 s', '3s'],
  ['loops for ever', 'did not end within 3 s', '3s'],
])('a check that %s is an error, and the others still run', async (...[how, cause, timeout]) => {
  const id = await create({ criteria: [{ type: 'faulty', how, timeout }, { type: 'no_error' }] });
  expect(await ada.check(id, { result: 'Done.' })).toMatchObject({
    verdict: null,
    checks: [{ status: 'error', observed: expect.stringContaining(cause) }, { status: 'pass' }],
  });
});

test('a worker without the plug-in gives an error at no cost, and doctor names the type', async () => {
  const { operator, ada, create, addWorker, reaches } = mismatched;
  const types = async () => (await operator.doctor()).checks.find(({ name }) => name === 'criterion types');
  const lacking = await addWorker({ criteria: BUILT_IN });
  const id = await create({ criteria: [{ type: 'text_unchanged', path: 'a' }] });
  await ada.complete(id, { result: 'a' });
  await reaches(id, {
    attempts_left: 3,
    escalations: [{ reason: 'check_error', detail: expect.stringMatching(/type text_unchanged.*--plugin/) }],
  });
  expect(await types()).toMatchObject({
    ok: false,
    cause: expect.stringMatching(/text_unchanged.*unknown to a worker/),
  });

  await lacking.stop();
  await addWorker();
  await operator.retry(id, { reason: 'It has the plug-in now.' });
  await reaches(id, { state: 'verified' });
  expect(await types()).toMatchObject({ ok: true });
});

test.each([
  ['export const a = 1', 'no default export'],
  ['export default {', 'Cannot load the plug-in .*\\.mjs'],
  [`export default { type: 'a', fields: {}, expects() {} }`, 'needs a function.*check'],
  [`export default { type: 'a', fields: { b: String }, expects() {}, check() {} }`, 'needs a zod schema'],
  [`export default { type: 'http', fields: {}, expects() {}, check() {} }`, 'a type http already'],
])('the plug-in `%s` is refused at the start', async (source, cause) => {
  const file = join(folder, `${unique('plugin')}.mjs`);
  writeFileSync(file, source);
  await refusal(loadCriteria([file]), 'invalid', cause);
});

test("a finding in place of the judge's question has no evidence, which would go into a history", async () => {
  const criterion = { type: 'polite', settled: true };
  const { askJudge } = (await loadCriteria([configure().COUNTERSIGN_PLUGINS])).find(criterion);
  expect(await askJudge(criterion, {})).toEqual({ status: 'fail', observed: 'rude' });
});
