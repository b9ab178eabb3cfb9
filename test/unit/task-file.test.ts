import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readTaskFile } from '../../cli/task-files/task-file.ts';
import { refusal, scratchFolder } from '../support/product.ts';

const file = join(await scratchFolder(), 'tasks.yaml');
const read = async (content, encoding?) => {
  writeFileSync(file, content);
  return (await readTaskFile(file, { encoding })).tasks;
};
const task = (id, more = '') => `{ id: ${id}, title: Größe, criteria: [{ type: no_error }]${more} }`;
const CLEAN = 'id: 112\ntitle: Größe\ncriteria:\n  - type: no_error\n';

test.each([
  ['as YAML', CLEAN],
  ['as Windows saves it', `\uFEFF${CLEAN.replaceAll('\n', '\r\n')}`],
  ['with a comment, blank lines and document marks', `# Tasks\n\n---\n${CLEAN}\n---\n`],
  ['in a Markdown fence', `\`\`\`yaml\n${CLEAN}\`\`\`\n`],
  ['as a list with an empty entry', `- ${task(112)}\n-\n`],
  [
    'as JSON indented with tabs',
    JSON.stringify({ id: '112', title: 'Größe', criteria: [{ type: 'no_error' }] }, null, '\t'),
  ],
])('a task reads the same %s', async (_, content) => {
  expect(await read(content)).toEqual([
    { id: '112', title: 'Größe', criteria: [{ type: 'no_error' }], depends_on: [], lease: '1h', max_attempts: 3 },
  ]);
});

test.each([
  ['windows-1252', Buffer.from(CLEAN, 'latin1')],
  ['utf-16le', Buffer.from(`\uFEFF${CLEAN}`, 'utf16le')],
])('a task in %s is read, given that encoding', async (encoding, content) => {
  expect(await read(content, encoding)).toMatchObject([{ id: '112', title: 'Größe' }]);
});

test('tasks come after their dependencies, and otherwise as they were written', async () => {
  const tasks = await read(`[${task('c', ', depends_on: [b, elsewhere]')}, ${task('a')}]\n---\n${task('b')}`);
  expect(tasks.map(({ id }) => id)).toEqual(['b', 'c', 'a']);
});

test.each([
  ['nothing', '# soon\n', 'holds no task'],
  ['broken YAML', 'title: [\ncriteria: x', 'line \\d'],
  ['a key given twice', `${CLEAN}title: Again`, 'unique.*line 5'],
  ['one id twice', `[${task('a')}, ${task('a')}]`, 'two tasks have the id a'],
  ['a circle', `[${task('a', ', depends_on: [b]')}, ${task('b', ', depends_on: [a]')}]`, 'a → b → a'],
  ['a routine', task('a', ', every: 12h'), 'is a routine.*apply'],
  ['an id that YAML would change', task('007'), 'quotes'],
  ['a number in quotes', `${CLEAN}max_attempts: "3"`, 'max_attempts: .*write 3 without quotes'],
  ['a priority in quotes', `${CLEAN}priority: "3"`, 'priority: .*write 3 without quotes'],
  ['yes for true', `${CLEAN}commit: yes`, 'commit: .*true or false, without quotes'],
  ['a number for a pattern', `${CLEAN}    pattern: 404`, 'pattern: .*needs quotes'],
  ['a command in brackets', `${CLEAN}setup: [ -f a ]`, 'setup: .*needs quotes'],
  ['another encoding', Buffer.from(CLEAN, 'latin1'), 'UTF-8.*--encoding'],
])('a file with %s is refused', (_, content, cause) => refusal(read(content), 'invalid', cause));

test.each([
  ['criteria:\n  - type: http\n    url: {{result.url}}', 'url: put a text that has a placeholder in quotes'],
  ['criteria:\n  - type: file_exists\n    path: {{date}}.md', 'put a text that has a placeholder in quotes'],
  ['criteria: [{ type: file_exists, path: out/{{date}}.md }]', 'put a text that has a placeholder in quotes'],
  ['criteria: [{ type: no_error }]\nparams: { version: 1.10 }', 'version: put 1.10 in quotes'],
])('what YAML would misread in %j is refused', (yaml, cause) => refusal(read(`title: A\n${yaml}`), 'invalid', cause));
