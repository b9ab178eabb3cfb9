import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseWorksheet } from '../../../cli/task-files/worksheet-file.ts';
import { worksheetText } from '../../../cli/tasks/worksheet.ts';
import { worksheet as worksheetSchema } from '../../../core/contract/drafts.ts';
import { MAX_DRAFTS } from '../../../operations/drafts/worksheet/from-model.ts';
import { draftMissing } from '../../../operations/drafts/worksheet/missing.ts';
import { countersign } from '../../support/cli.ts';
import { writeFiles } from '../../support/files.ts';
import { importOldRows, VERIFIED } from '../../support/old-rows.ts';
import { refusal, says, scratchFolder, startProduct } from '../../support/product.ts';

const { operator, ada, services, db, workspace, as, access, reaches } = await startProduct();
const cwd = await scratchFolder();
const env = await access('olga', 'operator');
const run = (...args) => countersign(['task', ...args], { env, cwd });
const amend = (file, ...args) => run('amend', '--worksheet', file, '--reason', 'As their siblings', ...args);
const file = (path, more) => ({ type: 'file_exists', path, ...more });
const OWN_FILE = file('{{task_id}}.md');
const GUARD = { type: 'files_unchanged', paths: ['*.lock'] };

const reports = () =>
  importOldRows(operator, {
    sibling: { title: 'Write report 1', ...VERIFIED, acceptance_criteria: [OWN_FILE, GUARD] },
    written: { title: 'Write report 2' },
    lost: { title: 'Write report 3' },
    open: { title: 'Write report 4', status: 'pending' },
    alone: { title: 'Call the bank\n    criteria: [{ type: no_error }]\r\u001b[2J' },
    ended: { title: 'Write report 5', ...VERIFIED },
  });

test('tasks are grouped by agent, stage and likeness, and nothing is changed', async () => {
  const { agent, id } = await reports();
  const stranger = await importOldRows(operator, { 1: { title: 'Write report 6' } });
  const revisions = async () => (await db.query('select id, revision from countersign.tasks order by id')).rows;
  const before = await revisions();
  const worksheet = await (await as('anne', 'author')).draftMissing();
  expect(await revisions()).toEqual(before);
  expect(worksheetSchema.parse(worksheet)).toEqual(worksheet);
  expect(worksheet).toMatchObject({
    final: 1,
    more: 0,
    groups: [
      {
        agent,
        stage: 'finished',
        tasks: [{ id: id('lost') }, { id: id('written') }],
        criteria: [OWN_FILE],
        siblings: [id('sibling')],
      },
      { agent, tasks: [{ id: id('alone') }], criteria: [], source: null },
      { agent, stage: 'open', tasks: [{ id: id('open') }], criteria: [OWN_FILE, GUARD] },
      { agent: stranger.agent, criteria: [] },
    ],
  });
  expect((await operator.draftMissing({ agent: stranger.agent })).groups).toHaveLength(1);
  await refusal(ada.draftMissing(), 'forbidden');
});

test('a redacted task is no sibling', async () => {
  const { agent, id } = await reports();
  await operator.redact(id('sibling'), { reason: 'A password was pasted' });
  const { groups } = await operator.draftMissing({ agent });
  expect(groups.map(({ source }) => source)).toEqual([null, null, null]);
});

test('a worksheet goes from draft through a dry run to amend, and is safe to repeat', async () => {
  const { agent, id } = await reports();
  writeFiles(workspace, { [`${id('written')}.md`]: 'Report' });
  const draft = () => run('draft', '--missing', '--agent', agent, '--out', 'sheet.yaml');
  expect((await draft()).stdout).toContain(
    '4 tasks without criteria, in 3 groups: 3 get criteria from verified siblings',
  );
  expect(await draft()).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('may have your edits') });
  const text = await readFile(join(cwd, 'sheet.yaml'), 'utf8');
  expect(text).not.toContain('\u001b');
  // As Notepad saves it.
  await writeFile(join(cwd, 'sheet.yaml'), `\uFEFF${text.replaceAll('\n', '\r\n')}`);

  const dryRun = await amend('sheet.yaml', '--dry-run');
  expect(dryRun.stdout).toContain('1 would go to an operator; 1 would be verified; 1 would be checked later.');
  expect(dryRun.stdout).toContain(`Skipped 1 task whose group has no criteria: ${id('alone')}.`);
  await reaches(id('written'), { state: 'done', criteria: [] });

  await operator.amend(id('open'), { reason: 'By hand', criteria: [says('alpha')] });
  expect(await amend('sheet.yaml')).toMatchObject({
    exitCode: 1,
    stdout: expect.stringMatching(/has criteria by now.*Changed 2 of 3/s),
  });
  await reaches(id('written'), { state: 'verified' });
  await reaches(id('lost'), { state: 'pending_review', escalations: [{ reason: 'needs_review' }] });
  expect((await amend('sheet.yaml')).stdout).toContain('Changed 0 of 3');
  await reaches(id('open'), { criteria: [says('alpha')] });
  await reaches(id('alone'), { state: 'done', criteria: [] });

  for (const args of [['sheet.yaml'], [id('alone'), '--criteria', 'sheet.yaml']]) {
    expect(await run('amend', ...args, '--reason', 'x')).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('--worksheet sheet.yaml'),
    });
  }
});

test('a group that the server refuses costs the others nothing', async () => {
  const { id } = await importOldRows(operator, { 1: {}, 2: {}, 3: {} });
  const groups = [
    { tasks: [id(1)], criteria: [{ type: 'sql_count', query: 'selec', max: 0 }] },
    { tasks: [id(2)], criteria: [GUARD] },
    { tasks: ['nobody', id(3)], criteria: [says('alpha')] },
  ];
  await writeFile(join(cwd, 'utf16.json'), `\uFEFF${JSON.stringify({ groups })}`, 'utf16le');
  expect((await amend('utf16.json')).stderr).toContain('--encoding');
  const { exitCode, stdout } = await amend('utf16.json', '--encoding', 'utf-16le');
  expect([exitCode, stdout]).toEqual([
    1,
    expect.stringMatching(/-1: .*syntax error.*-2: .*baseline.*no task "nobody".*Changed 1 of 4/s),
  ]);
});

test('suggestions count once their comment marks are removed, and JSON is read as YAML is', async () => {
  const criteria = [file('report.md'), { type: 'command', run: 'make\nmake check' }];
  const { agent, id } = await importOldRows(operator, {
    sibling: { ...VERIFIED, acceptance_criteria: criteria },
    1: {},
  });
  const worksheet = await operator.draftMissing({ agent });
  const text = worksheetText(worksheet);
  for (const unedited of [text, JSON.stringify(worksheet)])
    expect(await parseWorksheet(unedited, 'w')).toEqual([{ ids: [id(1)], criteria: [] }]);
  for (const mark of [/(?<=^ {6})# /gm, /(?<=^ {6})#/gm])
    expect(await parseWorksheet(text.replace(mark, ''), 'w')).toEqual([{ ids: [id(1)], criteria }]);
});

test('a worksheet may have numbers for ids, emptied groups, and lists of one without a dash', async () => {
  const text = 'groups:\n- tasks:\n  criteria: [{type: no_error}]\n-\n- tasks: 7\n  criteria: {type: no_error}';
  expect((await parseWorksheet(text, 'w')).at(-1)).toEqual({ ids: ['7'], criteria: [{ type: 'no_error' }] });
});

test.each([
  ['', 'not a worksheet'],
  ['- {type: no_error}', 'not a worksheet'],
  ['groups:\n\t- tasks: [a]', 'line 2'],
  ['groups: [{tasks: [a], critera: []}]', 'group 1: .*"criteria"'],
  ['groups: [{criteria: [{type: no_error}]}]', 'tasks: is required'],
  ['groups: [{tasks: [007]}]', 'in quotes'],
  ['groups: [{tasks: [“a”]}]', 'group 1: tasks'],
  ['groups: [{tasks: [a]}, {tasks: [b, a]}]', 'a is in the groups 1 and 2'],
  ['groups: [{tasks: [a]}, {tasks: [b], criteria: [{type: file_exists}]}]', 'group 2 \\(b\\): criteria\\[0\\].path'],
  ['groups:\n- tasks: [a]\n  criteria:\n  - type: file_exists\n    path: {{task_id}}.md', 'in quotes'],
])('the worksheet %j is refused with its cause', (text, cause) => refusal(parseWorksheet(text, 'w'), 'invalid', cause));

async function drafted(rows, answer) {
  const { agent, id } = await importOldRows(operator, rows);
  const asked = [];
  const { groups } = await draftMissing(services, { agent }, async (task) => {
    asked.push(task);
    return answer(task);
  });
  return { agent, id, asked, groups };
}

test('a model drafts once for a group without siblings, and finished work gets no baseline from it', async () => {
  const rows = {
    sibling: { ...VERIFIED, acceptance_criteria: [OWN_FILE] },
    1: {},
    2: { title: 'Write note 1' },
    3: { title: 'Write note 2' },
    4: { title: 'Think hard' },
  };
  const { agent, asked, groups } = await drafted(rows, ({ title }) =>
    title === 'Think hard'
      ? { cannotTell: 'Thoughts leave no trace.' }
      : { criteria: [OWN_FILE, GUARD], assumptions: ['Notes are Markdown.'] },
  );
  expect(asked).toMatchObject(['Write note 1', 'Think hard'].map((title) => ({ title, assignee: agent })));
  expect(groups).toMatchObject([
    { source: 'siblings' },
    {
      source: 'model',
      tasks: { length: 2 },
      criteria: [OWN_FILE],
      notes: [expect.stringContaining('baseline'), 'The model assumes: Notes are Markdown.'],
    },
    { source: null, criteria: [], notes: expect.arrayContaining(['The model cannot tell: Thoughts leave no trace.']) },
  ]);
});

test("a draft about one task's file is not given to another", async () => {
  const titles = ['Write note 71', 'Write note 72', 'Publish 1', 'Publish 2', 'Tidy up', 'Tidy up', 'Idle'];
  const { groups } = await drafted(Object.fromEntries(titles.map((title, n) => [`n${n}`, { title }])), ({ title }) => ({
    criteria: [title === 'Idle' ? { type: 'command', run: 'true' } : file(`${title.replace(/ [12]$/, '')}.md`)],
    assumptions: [],
  }));
  expect(groups.map(({ tasks, criteria }) => [tasks.length, criteria])).toEqual([
    [1, [file('Write note 71.md')]],
    [1, [file('Write note 72.md')]],
    [2, []],
    [2, []],
    [1, []],
  ]);
});

test('a model is asked only so often, and not again once it has failed', async () => {
  const rows = Object.fromEntries(
    Array.from({ length: MAX_DRAFTS + 1 }, (_, n) => [n, { title: `Write note ${100 + n}` }]),
  );
  const many = await drafted(rows, ({ title }) => ({ criteria: [file(title)], assumptions: [] }));
  expect([many.asked.length, many.groups.at(-1).notes.at(-1)]).toEqual([
    MAX_DRAFTS,
    expect.stringContaining('was not asked'),
  ]);
  const failed = await drafted(rows, () => Promise.reject(new Error('overloaded')));
  expect([failed.asked.length, failed.groups[0].notes.at(-1)]).toEqual([1, 'The model gave no draft: overloaded']);
});
