import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { tableSource } from '../../cli/audit/own-table.ts';
import { readDate, readInterval } from '../../operations/imports/cells.ts';
import { withRelativePaths } from '../../operations/imports/criteria.ts';
import { importSource } from '../../operations/imports/import-table.ts';
import { readSource } from '../../operations/imports/rows.ts';
import { refusal, scratchFolder } from '../support/product.ts';

const file = join(await scratchFolder(), 'export');
async function read(content, options = {}) {
  writeFileSync(file, content);
  return readSource(await tableSource(file, options), { map: [], timeZone: 'UTC', ...options });
}

const ROW = {
  id: 7,
  title: 'Count; then, stop',
  status: 'in_progress',
  acceptance_criteria: [{ type: 'sql_count', query: 'select 1', min: 1 }],
  updated_at: '2030-01-31T14:00:00.000Z',
  team: 'rag',
};
const CRITERIA = `"${JSON.stringify(ROW.acceptance_criteria).replaceAll('"', '""')}"`;
const csv = (separator, headings = Object.keys(ROW)) =>
  `${headings.join(separator)}\n${['7', `"${ROW.title}"`, 'In Progress', CRITERIA, '2030-01-31 15:00:00+01', 'rag'].join(separator)}\n`;

test.each([
  ['CSV', csv(',')],
  ['CSV with semicolons, as Excel saves it', `\uFEFFsep=;\r\n${csv(';').replaceAll('\n', '\r\n')};;;;;\r\n`],
  ['TSV under a title, with empty rows', `Tasks, exported on Friday\n\n${csv('\t')}\n\n`],
  [
    'CSV with other spellings of the headings',
    csv(', ', ['ID', ' Title', 'STATUS', 'Acceptance Criteria', 'updatedAt', 'team']),
  ],
  ['CSV from a data frame, under a title in brackets', `[tasks]\n${csv(',').replace('\n7,', '\n7.0,')}`],
  [
    'JSON in a Markdown fence, under a comment',
    `\`\`\`json\n// tasks\n${JSON.stringify([ROW], null, 2).replace('"min": 1', '"min": "1"')}\n\`\`\`\n`,
  ],
  ['a JSON list', JSON.stringify([ROW], null, 2)],
  ['a JSON object around the list', JSON.stringify({ count: 1, tasks: [ROW] })],
  [
    'JSON Lines, with criteria as text',
    `\n${JSON.stringify({ ...ROW, acceptance_criteria: JSON.stringify(ROW.acceptance_criteria) })}\n\n`,
  ],
])('%s gives the same row', async (_, content) => {
  const { team, ...columns } = ROW;
  expect(await read(content)).toMatchObject({
    rejections: [],
    rows: [{ row: { ...columns, id: '7', verification_status: 'none', metadata: { team } } }],
  });
});

test('--map renames columns, criterion keys and types', async () => {
  const row = {
    nr: 1,
    name: 'A',
    state: 'Completed',
    title: 'Dr',
    cron_schedule: '@daily',
    checks: { kind: 'sql', sql_text: 'select 1', name: 'one' },
  };
  const map = [
    'nr=id,name=title',
    'state=status,completed=done',
    'checks=acceptance_criteria',
    'kind=type',
    'sql_text=query',
    'sql=sql_count',
  ];
  expect((await read(JSON.stringify([row]), { map })).rows[0].row).toMatchObject({
    ...{ id: '1', title: 'A', cron: '@daily', metadata: { title: 'Dr' } },
    acceptance_criteria: [{ type: 'sql_count', query: 'select 1', name: 'one' }],
  });
});

test("psql's text format is unescaped, and absent columns are pointed out", async () => {
  const { rows, notices } = await read('id\ttitle\tstatus\tlast_result\towner\n1\t"A" b\tdone\tone\\ntwo \\\\n\t\\N\n');
  expect(rows[0].row).toMatchObject({ title: '"A" b', last_result: 'one\ntwo \\n', metadata: {} });
  expect(notices[0]).toContain('--map yours=agent_name');
});

test('each row that cannot be read is named with its cause, and the others are kept', async () => {
  const lines = [
    'id,title,status,acceptance_criteria',
    '1,A,done,',
    '1,B,done,',
    ',C,done,',
    '4,D,finished,',
    '5,E,done,[oops',
    '6,F, and G,done,,x',
  ];
  const { rows, rejections } = await read(lines.join('\n'));
  expect(rows).toHaveLength(1);
  expect(rejections.map(({ place, cause }) => `${place}: ${cause}`)).toEqual(
    [
      'line 3: line 2 has the same id',
      'line 4: it has no id',
      'line 5: unknown status',
      'line 6: acceptance_criteria: is not JSON',
      'line 7: it has 6 cells',
    ].map((part) => expect.stringContaining(part)),
  );
});

test.each([
  ['id,name,status\n1,A,done', {}, 'no column title.*--map yours=title.*id, name, status'],
  ['id,title,Title,status\n1,A,B,done', {}, 'could each be title'],
  ['id,title,status\n1,A,done', { map: ['agent_name=owner'] }, 'Yours goes first'],
  ['id,title,status\n1,A,done', { map: ['owner=agent_name'] }, 'names the column owner'],
  ['[{"id": 1,\n"title": "A",\n"title": "B"}]', {}, 'key "title" twice, in line 3'],
  ['[{"id": 1,', {}, 'neither JSON nor JSON Lines'],
  [Buffer.from('id,title,status\n1,Größe,done', 'latin1'), {}, 'not UTF-8.*--encoding'],
  [Buffer.from('\uFEFFid,title,status', 'utf16le'), {}, '--encoding'],
  [Buffer.from('id,title,status', 'utf16le'), {}, '--encoding'],
  [Buffer.from('\uFEFFid,title,status', 'utf16le'), { encoding: 'windows-1252' }, 'not WINDOWS-1252.*--encoding'],
])('%j is refused', (content, options, cause) => refusal(read(content, options), 'invalid', cause));

test.each([
  '2030-01-31 14:00',
  '2030-01-31T14:00:00Z',
  '2030/01/31 14:00',
  '31.01.2030 14:00',
  '31/01/2030 14:00',
  '1/31/2030 2:00 PM',
  'Jan 31, 2030 14:00',
  'Thu, 31 Jan 2030 14:00:00 GMT',
  '1896098400',
])('the date %s is read', (text) => expect(readDate(text, { timeZone: 'UTC' })).toBe('2030-01-31T14:00:00.000Z'));

test('a date that could be two is not guessed', () => {
  expect(() => readDate('01/02/2030', { timeZone: 'UTC' })).toThrow('--date-order');
  expect(readDate('01/02/2030', { timeZone: 'Asia/Tokyo', dateOrder: 'dmy' })).toBe('2030-01-31T15:00:00.000Z');
  expect(() => readDate('14:00', { timeZone: 'UTC' })).toThrow('not a date');
});

const FRENCH = 'id;title;status\r\n1;L’œuvre à 5 €;done\r\n';
test.each([
  ['windows-1252', Buffer.from('id;title;status\r\n1;L\x92\x9cuvre \xe0 5 \x80;done\r\n', 'latin1')],
  ['utf-16le', Buffer.from(`\uFEFF${FRENCH}`, 'utf16le')],
  ['utf-16be', Buffer.from(`\uFEFF${FRENCH}`, 'utf16le').swap16()],
])('a CSV in %s is read, given that encoding', async (encoding, content) => {
  expect((await read(content, { encoding })).rows).toMatchObject([{ row: { id: '1', title: 'L’œuvre à 5 €' } }]);
});

const readOne = (columns, options?) =>
  read(JSON.stringify([{ id: 1, title: 'A', status: 'pending', ...columns }]), options);
const rowOf = async (columns, options?) => (await readOne(columns, options)).rows[0].row;

test.each([
  ['{803}', ['803']],
  ['{803,"a-b",NULL}', ['803', 'a-b']],
  ['{}', []],
  [
    [803, 'a'],
    ['803', 'a'],
  ],
  ["['803', '804']", ['803', '804']],
  ['803, 804;805|806 807', ['803', '804', '805', '806', '807']],
  [803, ['803']],
  ['803.0', ['803']],
])('depends_on %j is %j', async (depends_on, ids) => {
  expect(await rowOf({ depends_on })).toEqual(expect.objectContaining({ depends_on: ids, metadata: {} }));
});

test.each([
  [{ depends_on: [{ id: 803 }] }, 'not a list of ids'],
  [{ id: 1805, depends_on: '1,805' }, 'one id or several'],
  [{ depends_on: '{803' }, 'not a list of ids'],
  [{ every: 3600 }, 'with its unit'],
  [{ every: '1 mon' }, 'months or years'],
  [{ every: 'P1M' }, 'months or years'],
  [{ every: '1 day -06:00:00' }, 'not an interval'],
  [{ every: '@ 6 hours ago' }, 'not an interval'],
  [{ every: '1,5 h' }, 'not an interval'],
  [{ acceptance_criteria: '{"type": "no_error", "pattern": "a", "pattern": "b"}' }, 'key "pattern" twice'],
  [{ post_id: 2 ** 60 }, 'post_id: this number cannot be read exactly'],
  [{ max_attempts: 'many' }, 'not a whole number'],
])('a row with %j is refused', async (columns, cause) => {
  expect((await readOne(columns)).rejections).toMatchObject([{ cause: expect.stringContaining(cause) }]);
});

test.each([
  ['06:00:00', '6h'],
  ['6:30', '390m'],
  ['1 day', '1d'],
  ['1 day 06:00:00', '30h'],
  ['1 day, 6:00:00', '30h'],
  ['1 6:00:00', '30h'],
  ['@ 1 day 6 hours 30 mins', '1830m'],
  ['P1DT30M', '1470m'],
  ['00:00:01.5', '1500ms'],
  ['1.5h', '90m'],
])('the interval %s is %s', (text, duration) => expect(readInterval('every', text)).toBe(duration));

test('a column that may bear on the verdict is read or pointed out, unless it is mapped to metadata', async () => {
  const columns = { 'Blocked By': '2', requires_approval: true, workspace: 'acme', max_attempts: '5', team: 'rag' };
  const { rows, notices } = await readOne(columns);
  expect(rows[0].row).toMatchObject({ workspace: 'acme', max_attempts: 5, depends_on: [] });
  expect(notices.filter((text) => text.includes('metadata'))).toEqual(
    ['--map blocked_by=depends_on', 'human_review'].map((part) => expect.stringContaining(part)),
  );
  const mapped = await readOne(columns, {
    map: ['blocked_by=depends_on,workspace=metadata,requires_approval=metadata'],
  });
  expect(mapped.rows[0].row).toMatchObject({ workspace: null, depends_on: ['2'], metadata: { workspace: 'acme' } });
  expect(mapped.notices.join()).not.toContain('metadata');
});

test.each([
  ...['Prérequis', 'Pre\u0301requis', 'Bloqué par', 'Bloquée par', 'Prédécesseurs'].map((name) => [name, 'depends_on']),
  ...['Abhängig von', 'Vorgänger', 'Vorgaenger', 'Blockiert durch'].map((name) => [name, 'depends_on']),
  ...['Voraussetzungen', 'Requisitos previos', 'Bloqueada por', 'Predecesoras'].map((name) => [name, 'depends_on']),
  ...['Fréquence', 'Périodicité', 'Planification', 'Récurrence', 'Häufigkeit'].map((name) => [name, 'every']),
  ...['Zeitplan', 'Wiederholung', 'Frecuencia', 'Periodicidad', 'Programación'].map((name) => [name, 'every']),
  ["Critères d'acceptation", 'acceptance_criteria'],
  ['Ergebnis', 'last_result'],
  ['Zona horaria', 'time_zone'],
  ['Tentatives max', 'max_attempts'],
  ['Arbeitsverzeichnis', 'workspace'],
])('the column %s is pointed out as %s, with a --map that works', async (heading, column) => {
  const { notices } = await readOne({ [heading]: '' });
  const [, pair] = notices.join().match(new RegExp(`metadata.*--map (\\S+=${column})`));
  expect((await readOne({ [heading]: '' }, { map: [pair] })).metadataColumns).toEqual([]);
});

test.each(['Validation requise', 'À valider', 'Freigabe erforderlich', 'Genehmigungspflichtig', 'Requiere aprobación'])(
  'the column %s is pointed out as a review',
  async (heading) => expect((await readOne({ [heading]: 'x' })).notices.join()).toContain('human_review'),
);

test('other French, German and Spanish columns get no warning', async () => {
  const headings = ['Équipe', 'Priorité', 'Date de validation', 'Bemerkung', 'Fällig am', 'Programa', 'Responsable'];
  const { notices } = await readOne(Object.fromEntries(headings.map((heading) => [heading, 'x'])));
  expect(notices.join()).not.toContain('metadata');
});

test.each([
  'Suivi des tâches,,,\nN°,Titre,État,Coût\n1,A,fait,2',
  'Suivi des tâches;;;\r\nExporté le;31/01/2030;;\r\n;;;\r\nN°;Titre;État;Coût\r\n1;A;fait;2,5',
  'Suivi des tâches, janvier\nN°;Titre;État;Coût\n1;A;fait;2,5',
  '"Suivi, tâches, janvier","","",""\nN°,Titre,État,Coût\n1,"A, b, c, d, e, f",fait,2\n2,"A, b, c, d, e, f",fait,2',
  'Suivi des tâches\n\nN°\tTitre\tÉtat\tCoût\n1\tA\tfait\n2\tB\tfait',
  'N°,Titre,État,Coût\n1,A,fait,2,x',
  'N°,Titre,État,Coût',
])('with no heading of ours, the header of %j is listed', (content) =>
  refusal(read(content), 'invalid', 'no column id.*It has: N°, Titre, État, Coût\\.$'),
);

test("a criterion's description becomes its name or its missing prompt, and is never lost", async () => {
  const long = 'x'.repeat(300);
  const row = await rowOf({
    acceptance_criteria: [
      { type: 'no_error', description: 'Clean' },
      { type: 'llm_eval', description: 'Is it polite?' },
      { type: 'no_error', name: 'quiet', description: 'No noise' },
      { type: 'no_error', description: long },
    ],
  });
  expect(row.acceptance_criteria).toEqual([
    { type: 'no_error', name: 'Clean' },
    { type: 'llm_eval', prompt: 'Is it polite?' },
    { type: 'no_error', name: 'quiet' },
    { type: 'no_error', name: `${long.slice(0, 199)}…` },
  ]);
  expect(row.metadata).toEqual({ criteria_descriptions: ['No noise', long] });
});

test('absolute paths become relative to the workspace that they lie in', async () => {
  const placed = async (acceptance_criteria, workspace?) =>
    withRelativePaths(await rowOf({ acceptance_criteria, workspace }), '/srv/app');
  expect(
    await placed([
      { type: 'files_unchanged', paths: ['/srv/app/test/**', '!/srv/app/test/tmp', 'docs'] },
      { type: 'junit', cwd: '/srv/app/api', report: '/srv/app/api/junit.xml' },
      { type: 'llm_eval', cwd: '/srv/app', evidence: { files: ['/srv/app/a.md'] } },
    ]),
  ).toMatchObject({
    workspace: '/srv/app',
    acceptance_criteria: [
      { paths: ['test/**', '!test/tmp', 'docs'] },
      { cwd: 'api', report: 'junit.xml' },
      { cwd: '.', evidence: { files: ['a.md'] } },
    ],
  });
  expect(await placed({ type: 'file_exists', path: '/srv/app/api/a' }, 'api')).toMatchObject({
    workspace: '/srv/app/api',
    acceptance_criteria: [{ path: 'a' }],
  });
  expect(await placed({ type: 'file_exists', path: 'a' })).toMatchObject({ workspace: null });
  await refusal(placed({ type: 'file_exists', path: '/srv/app2/a' }), 'invalid', 'outside /srv/app.*--workspace');
});

test('columns that share a heading keep all their values', async () => {
  const { rows, metadataColumns } = await read(
    'id,title,status,Labels,Labels,Blocked by,Blocked by\n1,A,done,bug,ui,2,3\n2,B,done,,ui,,\n3,C,done,,,,',
    { map: ['blocked_by=depends_on'] },
  );
  expect(rows.map(({ row }) => [row.metadata, row.depends_on])).toEqual([
    [{ Labels: ['bug', 'ui'] }, ['2', '3']],
    [{ Labels: ['ui'] }, []],
    [{}, []],
  ]);
  expect(metadataColumns).toEqual(['Labels']);
});

test('a line of JSON Lines with a key twice is refused alone', async () => {
  const { rows, rejections } = await read(
    '{"id":1,"title":"A","status":"done","status":"failed"}\n{"id":2,"title":"B","status":"done"}',
  );
  expect(rows).toMatchObject([{ row: { id: '2' } }]);
  expect(rejections).toMatchObject([{ place: 'line 1', cause: expect.stringContaining('"status" twice') }]);
});

test('a row whose pattern has a backspace for a word boundary is not imported', async () => {
  const acceptance_criteria = [{ type: 'no_error', pattern: '\berror\b', regex: true }];
  const text = JSON.stringify([{ id: 1, title: 'A', status: 'pending', acceptance_criteria }]);
  const send = () => Promise.reject(new Error('Nothing is to be sent.'));
  const { refused } = await importSource(send, { name: 'tasks.json', text }, { map: [], timeZone: 'UTC' });
  expect(refused).toMatchObject([{ id: '1', cause: expect.stringMatching(/pattern: .*backspace/) }]);
});
