import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readDate } from '../src/cli/adoption/dates.ts';
import { readSource } from '../src/cli/adoption/rows.ts';
import { refusal, scratchFolder } from './support/product.ts';

const file = join(await scratchFolder(), 'export');
function read(content, options = {}) {
  writeFileSync(file, content);
  return readSource(file, { map: [], timeZone: 'UTC', ...options });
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
  ['[{"id": 1,', {}, 'neither JSON nor JSON Lines'],
  [Buffer.from('id,title,status\n1,Größe,done', 'latin1'), {}, 'UTF-8'],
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
