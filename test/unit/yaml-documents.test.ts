import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { globSync } from 'glob';
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { parseDocuments } from '../../cli/task-files/yaml-documents.ts';

const read = (text) => parseDocuments(text, 'a.yaml')[0];
const raw = String.raw;

describe('what YAML would change is refused, with the line and the fix', () => {
  test.each([
    ['run: ! grep -q TODO draft.txt', 'run: .*leading !.*single quotes'],
    ['run: ! [ -f draft.txt ]', 'run: .*leading !'],
    ['run: !grep -q TODO draft.txt', 'run: .*leading !'],
    ['run: ! "grep -q TODO draft.txt"', 'run: .*leading !'],
    ['only: [src, !src/generated ]', 'only: .*leading !'],
    ['contains: !important', 'contains: .*leading !'],
    ['contains: &copy; 2030', 'contains: .*&copy; for an anchor.*single quotes'],
    ['glob: *.csv', 'glob: .*alias.*single quotes'],
    ['contains: Fixed #12', 'contains: .*"#12" for a comment.*quotes'],
    ['contains: Order # 12', '"# 12" for a comment'],
    ['contains: see ## Summary', '"## Summary" for a comment'],
    ['equals: # Summary', '"# Summary" for a comment'],
    ['equals: 1 #2', '"#2" for a comment'],
    ['title: Fix #12', 'title: .*"#12"'],
    ['description: #12 is broken', 'description: .*"#12 is broken"'],
    ['params: { ticket: a #12\n }', 'ticket: .*"#12"'],
    ['field_of_a_plug_in: Fixed #12', '"#12" for a comment'],
    ['run: grep -q "a # b" notes.md', 'run: .*for a comment'],
    ["query: select count(*) from posts where title = 'a # b'", 'query: .*for a comment'],
    ["where: data #>> '{a}' = 'b'", 'where: .*for a comment'],
    ['run: >\n  npm run build\n  npm test', raw`run: YAML joins "npm run build" and "npm test".*with \|`],
    ['setup: npm ci\n  npm run build', 'setup: YAML joins "npm ci" and "npm run build"'],
    ['run: "npm ci\n  npm test"', 'run: YAML joins'],
    ['run: >-\n  pytest \\\n  -q', 'run: YAML joins'],
    ['run: >-\n  make && # build\n  -q', 'run: YAML joins'],
    ['query: >\n  select count(*) from posts -- all\n  where draft', 'query: YAML joins'],
    ['pattern: >-\n  failed|\n  broken', 'pattern: YAML joins'],
    ['pattern: >\n  failed', 'pattern: .*line break'],
    [raw`pattern: "\berror\b"`, 'pattern: .*backspace.*single quotes'],
    [raw`run: "grep -q '\bTODO' a"`, 'run: .*backspace'],
    [raw`pattern: "\P{L}"`, 'invisible character'],
    [raw`run: "test -f a\ b"`, 'is a space'],
    [raw`path: "out\report.txt"`, 'path: .*invisible character'],
    ['equals: 1.10', 'equals: put 1.10 in quotes.*write 1.1'],
    ['contains: 007', 'contains: put 007 in quotes'],
    ['enum: [1e3]', 'put 1e3 in quotes'],
    ['mode: 0755', 'put 0755 in quotes'],
    ['check: { type: command, run: cut -f 1,2 }', 'comma ends a value, so "2" would be a key.*quotes'],
    ['check: { type:command }', 'space after the colon'],
    ['run: \u00a0make', raw`no-break space.*U\+00A0`],
    ['run\u00a0: make', 'no-break space'],
    ['list: [{ run:\u00a0make }]', 'no-break space'],
  ])('%j', (line, cause) => {
    expect(() => read(`# A comment\nfirst: 1\n${line}\n`)).toThrow(new RegExp(`^a.yaml, line 3: .*${cause}`));
  });

  test('in JSON, in a later document and with the line breaks of Windows', () => {
    expect(() => read(raw`{ "pattern": "\berror" }`)).toThrow('backspace');
    expect(() => read('a: 1\r\n---\r\nrun: ! make\r\n')).toThrow('line 3: run:');
  });
});

test.each([
  ['title:\u00a0A\nid: a', 'line 1 there is a no-break space'],
  ['id: a\ntitle:\u00a0A\nlease: 1h', 'line 2 there is a no-break space'],
  ['id: a\ntitle:\u00a0A', 'line 2 there is a no-break space'],
  ['criteria:\n  - type:\u00a0no_error', 'line 2: .*no-break space'],
  ['criteria:\n  -\u00a0type: no_error', 'line 2: .*no-break space'],
  ['defaults:\n\u00a0\u00a0commit: true', 'line 2: .*no-break space'],
  ['Here it is:\n```yaml\ntitle: A\n```', 'line 2 is a Markdown fence'],
  ['run: [ -f a ] && make', 'line 1.*single quotes'],
  ['// A task\n{\n"title": "A" }', 'line 1.*comment begins with #'],
  ['run: echo a: b', 'line 1.*single quotes'],
  [raw`pattern: "\d+"`, 'line 1.*backslash twice'],
])('the error for %j names the cause', (text, cause) => expect(() => read(text)).toThrow(new RegExp(cause)));

test.each([
  ["run: '! grep -q TODO draft.txt'", '! grep -q TODO draft.txt'],
  ['run: |\n  ! grep -q TODO a # b\n  make', '! grep -q TODO a # b\nmake\n'],
  ['contains: "Fixed #12" #13', 'Fixed #12'],
  ['contains: Fixed#12', 'Fixed#12'],
  ['contains: Total # the last line', 'Total'],
  ['run: grep -q "a" b # the "a" is needed', 'grep -q "a" b'],
  ["title: Fix Ada's report # it's late", "Fix Ada's report"],
  ['redo: manual #never twice', 'manual'],
  ['max_attempts: 3 #1 is too few', 3],
  ['setup: # none yet', null],
  ['contains: !!str 007', '007'],
  ['max: 0.50', 0.5],
  ['{ "equals": 1.0 }', 1],
  ['run: >-\n  npm ci &&\n  npx vitest run\n  --silent\n  | tee log', 'npm ci && npx vitest run --silent | tee log'],
  ['run: >\n  npm ci\n\n  npm test', 'npm ci\nnpm test\n'],
  ['run: "pytest \\\n  tests"', 'pytest tests'],
  ["query: >-\n  select '--'\n  from posts", "select '--' from posts"],
  ['description: >-\n  Two\n  lines', 'Two lines'],
  [raw`pattern: "\\berror\t\"a\""`, '\\berror\t"a"'],
  [raw`pattern: '\berror\b'`, raw`\berror\b`],
  ['pattern: Total:\u00a01\u00a0€', 'Total:\u00a01\u00a0€'],
  ['a: &tests make test\nrun: *tests', 'make test'],
  ['a: &base { run: make }\nb: { <<: *base }', { run: 'make' }],
  ['```yaml\nrun: make\n```\n', 'make'],
  ['\n````\r\ndescription: |\r\n  ```\r\n  a\r\n  ```\r\n````', '```\na\n```\n'],
])('%j is read as written', (text, value) => expect(Object.values(read(text)).at(-1)).toEqual(value));

test('lines in a Markdown fence keep their numbers', () => {
  expect(() => read('```yaml\nrun: ! make\n```')).toThrow('line 2');
});

test('a long command that a library has wrapped is read', () => {
  const run = Array.from({ length: 40 }, (_, index) => `tests/case_${index ** 3}.py`).join(' ');
  for (const blockQuote of [true, false])
    expect(read(stringify({ criteria: [{ run }] }, { blockQuote }))).toEqual({ criteria: [{ run }] });
  const byPyYaml = `run: ${'pytest '.repeat(11)}\n  tests`.replace(' \n', '\n');
  expect(read(byPyYaml).run).toBe(`${'pytest '.repeat(11)}tests`);
});

test('whatever export and init write is read back', () => {
  const pieces = [...' \n\t#!&*,:\'"\\|>-{}[]b\u001b\u00e9', '007', '1.10', ' -- ', '```', 'a longer run of words'];
  const text = fc.array(fc.constantFrom(...pieces), { maxLength: 20 }).map((parts) => `${parts.join('')}x`);
  const task = fc.record({ title: text, setup: text, query: text, pattern: text, must_pass: fc.array(text) });
  fc.assert(
    fc.property(task, fc.constantFrom(null, true), (written, singleQuote) => {
      expect(read(stringify([written], { lineWidth: 0, singleQuote }))).toEqual([written]);
    }),
    { numRuns: 1000, seed: 1 },
  );
});

test("the manual's and the examples' YAML is read", () => {
  const blocks = globSync('{README.md,{docs,examples}/**/*.md}', { ignore: '**/node_modules/**' }).flatMap((path) =>
    [...readFileSync(path, 'utf8').matchAll(/^```yaml\n(.*?)^```/gms)].map(([, text]) => [text, path]),
  );
  const files = globSync('examples/**/*.yaml', { ignore: '**/node_modules/**' }).map((path) => [
    readFileSync(path, 'utf8'),
    path,
  ]);
  // A workflow of GitHub Actions is not ours to read.
  const ours = [...blocks, ...files].filter(([text]) => !text.includes('runs-on:'));
  expect(ours.length).toBeGreaterThan(20);
  for (const [text, path] of ours) expect(parseDocuments(text, path)).not.toEqual([]);
});
