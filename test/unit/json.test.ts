import { expect, test } from 'vitest';
import { readResultFields } from '../../core/task/result-fields.ts';

const idIn = (result) => {
  const { values, faults } = readResultFields(result, ['id']);
  return values.id ?? faults.id;
};

test.each([
  '```json\n{"id": 7}\n```',
  '```\n{"id": 7}\n```\n',
  '~~~JSON\r\n{"id": 7}\r\n~~~\r\n',
  '```json {"id": 7}```',
  'It is sent: ```json\n{"id": 7}\n```\nAnything else?',
  '1. Sent.\n   ````json\n   {"id": 7, "body": "```json\\n{}\\n```"}\n   ````',
  '```json\n{"id": 7, "body": "```"}\n```',
  'I ran\n```sh\ncurl -d \'{"id": 1}\' $URL\n```\nand got\n```js\n{"id": 7}\n```',
  '```json\n{"id": 7}\n```\nOnce more:\n```json\n{"id": 7}\n```',
  '```json\n{"id": 7}',
])('the JSON in %j is read', (result) => expect(idIn(result)).toBe('7'));

test.each([
  ['Sent. {"id": 7}', 'put it in one code fence'],
  ['```json\n{"id": 1}\n```\n```\n{"id": 7}\n```', '2 code fences of JSON'],
  ['```json\n{"id": 1,}\n```\n```json\n{"id": 7}\n```', '2 code fences of JSON'],
  ['```json\n{"id": 7,}\n```', 'in its code fence, Expected'],
  ['```json\n[7]\n```', 'not a JSON object with the fields id'],
  ['```x '.repeat(50_000), 'put it in one code fence'],
])('a result without one clear object is told why: %#', (result, cause) => expect(idIn(result)).toContain(cause));

test.each(['1234567890123456789', '-9007199254740993', '0.12345678901234567890', '1e400', '42'])(
  'the number %s keeps its digits',
  (digits) => expect(idIn(`{"a": "\\\\", "b": "\\" ${digits}", "id": ${digits}}`)).toBe(digits),
);
