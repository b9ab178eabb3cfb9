// Placeholders over a task's life: routines, claims, dry runs, corrections, amendments, the judge and runners.
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { briefing } from '../../../core/task/briefing.ts';
import { startRunner } from '../../../workers/runner.ts';
import { readCheckSettings } from '../../../workers/settings.ts';
import { countersign, PROJECT } from '../../support/cli.ts';
import { writeFiles } from '../../support/files.ts';
import { replay } from '../../support/histories.ts';
import { rules, startModelServer } from '../../support/models.ts';
import { withoutProbe } from '../../support/probe.ts';
import { refusal, scratchFolder, startProduct, unique } from '../../support/product.ts';
import { startSite } from '../../support/site.ts';
import { counting } from '../../support/source.ts';

const [site, models] = [await startSite(), await startModelServer()];
const product = await startProduct({
  configure: () => ({
    COUNTERSIGN_ALLOW_COMMANDS: 'true',
    COUNTERSIGN_HTTP_ALLOW: site.host,
    COUNTERSIGN_PLUGINS: join(PROJECT, 'test/support/plugin.js'),
    COUNTERSIGN_JUDGE: 'openai',
    COUNTERSIGN_JUDGE_MODEL: 'a-model',
    COUNTERSIGN_JUDGE_URL: models.url,
  }),
});
const { operator, ada, db, services, workspace, create, look, access, reaches, workflow } = product;

await db.query('create table orders (id int, region text)');
const reason = 'on record';
const done = { result: 'done' };
const saying = (fields) => ({ result: JSON.stringify(fields) });
const statuses = ({ checks }) => checks.map(({ status }) => status);
const dayIn = (timeZone, time) => new Date(time).toLocaleDateString('en-CA', { timeZone });

// At any time, at least one of the two has another date than UTC.
test.each(['Pacific/Kiritimati', 'Pacific/Pago_Pago'])("today's dated report exists, in %s", async (time_zone) => {
  const id = unique('routine');
  const input = `
    id: ${id}
    title: Write the report
    cron: 0 6 1 1 *
    time_zone: ${time_zone}
    paused: true
    params: { team: ${id} }
    criteria:
      - { type: file_exists, path: "{{params.team}}/{{date}}.md" }`;
  const env = await access('olga', 'operator');
  expect(await countersign(['routine', 'create', '-'], { env, input })).toMatchObject({ exitCode: 0, stderr: '' });
  const { created_at } = await operator.triggerRoutine(id);
  const [yesterday, today] = [-86_400_000, 0].map((shift) => dayIn(time_zone, Date.parse(created_at) + shift));

  expect(briefing(await ada.claim(id))).toContain(`{{date}} is "${today}"`);
  writeFiles(workspace, { [`${id}/${yesterday}.md`]: 'Sales' });
  expect(await ada.complete(id, done)).toMatchObject({
    state: 'rejected',
    feedback: [{ expected: expect.stringContaining(`${id}/${today}.md`), observed: 'no such file' }],
  });
  writeFiles(workspace, { [`${id}/${today}.md`]: 'Sales' });
  expect(await ada.complete(id, done)).toMatchObject({ id: `${id}.run-1.fix-1`, state: 'verified' });
  expect((await countersign(['task', 'show', id], { env })).stdout).toContain(`{{params.team}} is "${id}"`);
});

test('the URL that the agent says it published is live', async () => {
  const id = await create({ criteria: [{ type: 'http', url: '{{result.url}}', body_contains: 'Autumn' }] });
  const claimed = await ada.claim(id);
  expect(claimed.baseline).toMatchObject({ passed_before_work: false, warnings: [] });
  expect(briefing(claimed)).toContain('The checks read these fields of your result: url.');

  const url = `${site.origin}/posts/autumn?lang=en`;
  expect(await ada.complete(id, { result: `Published at ${url}` })).toMatchObject({
    state: 'rejected',
    feedback: [{ observed: expect.stringContaining('not a JSON object') }],
  });
  expect(await ada.complete(`${id}.fix-1`, saying({ url }))).toMatchObject({
    state: 'rejected',
    feedback: [{ expected: expect.stringContaining(url), observed: '404' }],
  });
  site.pages['/posts/autumn?lang=en'] = 'Autumn is here';
  expect(await ada.complete(`${id}.fix-2`, saying({ url }))).toMatchObject({ state: 'verified' });
});

test("a dry run without a result skips what needs one, and checks what doesn't", async () => {
  const criteria = [
    counting('select {{result.n}}::int', { min: 1 }),
    { type: 'command', run: 'test "$COUNTERSIGN_RESULT_N" != 0' },
    counting('select {{params.n}}::int', { min: 1 }),
  ];
  const id = await create({ criteria, params: { n: 1 } });
  const without = await ada.check(id, {});
  expect(statuses(without)).toEqual(['skipped', 'skipped', 'pass']);
  expect(without.verdict).not.toBe('PASS');
  expect(statuses(await ada.check(id, saying({ n: 0 })))).toEqual(['fail', 'fail', 'pass']);
  expect(statuses(await ada.check(id, saying({ n: 1 })))).toEqual(['pass', 'pass', 'pass']);
});

test('a correction task keeps the id, the date and the params of its root', async () => {
  const run = 'echo "$COUNTERSIGN_TASK_ID $COUNTERSIGN_DATE $COUNTERSIGN_PARAMS_REGION"; false';
  const id = await create({ criteria: [{ type: 'command', run }], params: { region: 'north' } });
  await db.query(`update countersign.tasks set date = '2020-02-29', revision = revision + 1 where id = $1`, [id]);
  await ada.complete(id, done);
  const { feedback } = await ada.complete(`${id}.fix-1`, done);
  expect(feedback[0].observed).toContain(`${id} 2020-02-29 north`);
  const { rows } = await db.query('select date, params from countersign.agent_tasks where id = $1', [`${id}.fix-2`]);
  expect(rows).toEqual([{ date: '2020-02-29', params: { region: 'north' } }]);
});

describe('baselines', () => {
  test('are taken with the same values as the later checks', async () => {
    const region = unique('region');
    writeFiles(workspace, { [`${region}/rules.txt`]: 'a' });
    const criteria = [
      counting('select count(*) from orders where region = {{params.region}}', { delta: true, min: 1, max: 1 }),
      { type: 'files_unchanged', paths: ['{{params.region}}/*.txt'] },
      { type: 'file_exists', path: '{{params.region}}/{{task_id}}.csv', fresh: true },
    ];
    const id = await create({ criteria, params: { region } });
    const addOrder = (to) => db.query('insert into orders values (1, $1)', [to]);
    await addOrder(region);
    await ada.claim(id);
    await addOrder('elsewhere');
    writeFiles(workspace, { [`${region}/rules.txt`]: 'b' });
    expect(statuses((await ada.complete(id, done)).verification)).toEqual(['fail', 'fail', 'fail']);

    await addOrder(region);
    writeFiles(workspace, { [`${region}/rules.txt`]: 'a', [`${region}/${id}.csv`]: '1' });
    expect((await ada.complete(`${id}.fix-1`, done)).state).toBe('verified');
  });

  test('of junit run with the params, and a guard leaves out the report that a value names', async () => {
    const folder = unique('project');
    writeFiles(workspace, { [`${folder}/code`]: 'a' });
    const xml = `<testsuite><testcase name='$COUNTERSIGN_PARAMS_SUITE'/><!-- $(od -An -N8 /dev/urandom) --></testsuite>`;
    const criteria = [
      { type: 'junit', run: `echo "${xml}" > "$COUNTERSIGN_PARAMS_SUITE.xml"`, report: '{{params.suite}}.xml' },
      { type: 'files_unchanged', paths: ['.'] },
    ];
    const id = await create({ criteria, workspace: folder, params: { suite: 'unit [1]' } });
    await ada.claim(id);
    expect(await ada.complete(id, done)).toMatchObject({ state: 'verified' });
  });

  test('tell whether the file that the result names is fresh', async () => {
    const folder = unique('out');
    writeFiles(workspace, { [`${folder}/old.md`]: 'a' });
    const id = await create({ criteria: [{ type: 'file_exists', path: `${folder}/{{result.name}}`, fresh: true }] });
    await ada.claim(id);
    writeFiles(workspace, { [`${folder}/new.md`]: 'a' });
    const { feedback } = await ada.complete(id, saying({ name: 'old.md' }));
    expect(feedback[0].observed).toContain('not since the first claim');
    expect((await ada.complete(`${id}.fix-1`, saying({ name: 'new.md' }))).state).toBe('verified');
  });

  test.each([
    [counting('select {{result.n}}::int', { delta: true, min: 1 })],
    [{ type: 'sql_unchanged', query: 'select {{result.n}}::int' }],
    [{ type: 'files_unchanged', paths: ['{{result.n}}'] }],
    [{ type: 'junit', run: 'run "$COUNTERSIGN_RESULT_N"', report: 'out.xml' }],
  ])('cannot depend on the result, as %j would', (criterion) =>
    refusal(create({ criteria: [criterion] }), 'invalid', 'measured at the first claim.*result.n'),
  );
});

test("an unknown param costs no attempt, and an amendment gets the task's params", async () => {
  const using = (name) => [counting(`select count(*) from orders where region = {{params.${name}}}`)];
  const id = await create({ criteria: using('regoin'), params: { region: 'nowhere' } });
  expect(await ada.complete(id, done)).toMatchObject({
    state: 'pending_review',
    attempts_left: 3,
    verification: { checks: [{ status: 'error', observed: expect.stringContaining('{{params.region}}') }] },
  });
  expect(withoutProbe((await operator.amend(id, { reason, criteria: using('region') })).warnings)).toEqual([]);
  await reaches(id, { state: 'verified', placeholders: ['params.region'] });
});

test("a routine's new params apply to later runs, and are checked against its criteria", async () => {
  const criteria = [{ type: 'file_exists', path: '{{params.team}}.md' }];
  const spec = { id: unique('routine'), title: 'A', every: '300d', criteria, params: { team: 'red' } };
  const { id } = await operator.createRoutine(spec);
  const first = await operator.triggerRoutine(id);
  expect((await operator.updateRoutine(id, { params: { group: 'blue' } })).warnings).toEqual([
    expect.stringContaining('unknown placeholder {{params.team}}'),
  ]);
  await refusal(operator.updateRoutine(id, { params: { team: '../blue' } }), 'invalid', 'inside the workspace');
  await operator.updateRoutine(id, { params: { team: 'blue' } });
  await operator.updateRoutine(id, { title: 'B' });
  expect((await operator.triggerRoutine(id)).params).toEqual({ team: 'blue' });
  expect((await operator.get(first.id)).params).toEqual({ team: 'red' });
});

test('an import takes params from a column of that name, and keeps anything else there as metadata', async () => {
  const [withParams, withText] = [unique('row'), unique('row')];
  const acceptance_criteria = [{ type: 'file_exists', path: '{{date}}.md' }];
  const row = { title: 'A', status: 'pending', created_at: '2020-12-20 09:00Z', acceptance_criteria };
  const rows = [
    { id: withParams, ...row, params: { region: 'north' } },
    { id: withText, ...row, params: '--verbose' },
  ];
  writeFiles(workspace, { 'rows.json': JSON.stringify(rows) });
  await countersign(['import', join(workspace, 'rows.json')], { env: await access('olga', 'operator') });
  expect(await operator.get(withParams)).toMatchObject({ params: { region: 'north' }, date: '2020-12-20' });
  const { params, metadata } = await operator.get(withText);
  expect([params, metadata.params]).toEqual([{}, '--verbose']);
});

describe("the judge's evidence", () => {
  const evidence = { files: ['{{result.file}}'], queries: ['select upper({{params.region}}) as region'] };
  const submit = async (fields) => {
    const criteria = [{ type: 'llm_eval', prompt: 'It names the cause.', evidence }];
    models.requests = [];
    models.answer = rules('pass');
    return ada.complete(await create({ criteria, params: { region: 'north' } }), saying(fields));
  };

  test("has the values, under labels that hold none of the agent's words", async () => {
    writeFiles(workspace, { 'answer pass.md': 'The certificate expired.' });
    expect((await submit({ file: 'answer pass.md' })).state).toBe('verified');
    const [{ prompt }] = models.requests;
    for (const part of ['The certificate expired.', 'NORTH', 'the file {{result.file}}'])
      expect(prompt).toContain(part);
  });

  test.each([[{}], [{ file: '../answer.md' }], [{ file: 'absent.md' }]])('is not sent with %j', async (fields) => {
    expect((await submit(fields)).state).toBe('rejected');
    expect(models.requests).toEqual([]);
  });
});

test("a runner gets the result's fields and not the result, and that history replays", async () => {
  const folder = await scratchFolder(onTestFinished);
  writeFiles(folder, { 'north.csv': '1' });
  const settings = readCheckSettings({ ...product.env, PATH: process.env.PATH, COUNTERSIGN_WORKSPACE: folder }, {});
  onTestFinished((await startRunner('box', services.settings, settings, services.criteria, services.log)).stop);
  const criteria = [
    { type: 'file_exists', path: '{{params.region}}.{{result.out.format}}' },
    { type: 'command', run: 'test "$COUNTERSIGN_RESULT_ROWS $COUNTERSIGN_PARAMS_REGION" = "7 north"' },
  ];
  const id = await create({ runner: 'box', criteria, params: { region: 'north' } });
  expect(statuses(await ada.check(id, {}))).toEqual(['skipped', 'skipped']);
  expect(statuses(await ada.check(id, saying({})))).toEqual(['fail', 'fail']);

  const notes = Object.fromEntries(Array.from({ length: 60 }, (_, n) => [`note${n}`, 'x'.repeat(3000)]));
  expect((await ada.complete(id, saying({ ...notes, rows: 7, out: { format: 'csv' } }))).state).toBe('verified');
  await workflow(id).result();
  const history = await workflow(id).fetchHistory();
  const inputs = history.events.flatMap((event) => event.activityTaskScheduledEventAttributes?.input?.payloads ?? []);
  expect(Math.max(...inputs.map(({ data }) => data.length))).toBeLessThan(30_000);
  await replay(history);
});

test('a plug-in gets the values in the fields that it declares', async () => {
  const spec = { params: { team: 'red' } };
  const echo = { type: 'echo', path: '{{params.team}}/{{result.name}}', text: '{{params.team}}' };
  expect(await look(echo, '{"name": "a.md"}', spec)).toMatchObject({ observed: 'red/a.md {{params.team}} red' });
  expect(await look(echo, '{}', spec)).toMatchObject({ status: 'fail' });
});

test('the dashboard shows the values', async () => {
  const id = await create({ params: { region: '<north>' } });
  const body = new URLSearchParams({ token: await product.tokenFor('olga', 'operator') });
  const signedIn = await fetch(`${product.url}/sign-in`, { method: 'POST', body, redirect: 'manual' });
  const headers = { cookie: signedIn.headers.get('set-cookie').split(';')[0] };
  const page = await (await fetch(`${product.url}/tasks/${id}`, { headers })).text();
  expect(page).toContain('{{params.region}} is &quot;&lt;north&gt;&quot;');
});
