import { join } from 'node:path';
import { expect, test } from 'vitest';
import { toolOfCommand } from '../../cli/agents/tools.ts';
import { lastMessage } from '../../cli/hooks/last-message.ts';
import { findRateLimit } from '../../cli/run/rate-limits.ts';
import { writeFiles } from '../support/files.ts';
import { scratchFolder } from '../support/product.ts';

const folder = await scratchFolder();
const said = (id, content) => ({ id, type: 'gemini', content });
const lines = (...records) => records.map((record) => JSON.stringify(record)).join('\n');

test.each([
  ['a record on each line', lines(said('a', 'Plan.'), said('b', 'One\ntwo'), { $set: {} }), { text: 'One\ntwo' }],
  ['one object', JSON.stringify({ messages: [said('b', [{ text: 'One\ntwo' }])] }, null, 2), { text: 'One\ntwo' }],
  [
    'an earlier message written again',
    lines(said('a', 'Plan.'), said('b', 'two'), said('a', 'Plan.')),
    { text: 'two' },
  ],
  ['the last message missing', lines(said('a', 'Plan.')), { text: 'Plan.\nOne \ntwo', lastLine: 'two' }],
])("Gemini's last message, from a transcript with %s", (_, transcript, expected) => {
  writeFiles(folder, { transcript });
  const input = { prompt_response: 'Plan.\nOne \ntwo', transcript_path: join(folder, 'transcript') };
  expect(lastMessage(input, null)).toEqual(expected);
});

test.each([
  ['{"rows": 1}\nLet me count again.\n{\n  "rows": 2\n}', '{\n  "rows": 2\n}'],
  ['[no response text]', ''],
])("Gemini's last message in %j, without a transcript", (prompt_response, text) => {
  expect(lastMessage({ prompt_response }, null)).toEqual({ text });
});

test.each([
  ['API Error: 429 {"type":"rate_limit_error"}', true],
  ["You've hit your usage limit. Try again at 4pm.", true],
  ['[API Error: RESOURCE_EXHAUSTED]', true],
  ['Rate limit reached for requests', true],
  ['I updated 429 customers.', false],
  ['429 rows were changed', false],
  ['I added a rate limit to the login route.', false],
])('%j is a rate limit: %s', (output, isOne) => {
  expect(findRateLimit(output)).toBe(isOne ? output : undefined);
});

test.each([
  ['/usr/bin/claude -p', 'claude'],
  ['npx -y @openai/codex@latest exec', 'codex'],
  ['npx @google/gemini-cli', 'gemini'],
  ['./claude-wrapper.sh claude', undefined],
])('the tool of "%s" is %s', (command, tool) => {
  expect(toolOfCommand(command.split(' '))).toBe(tool);
});
