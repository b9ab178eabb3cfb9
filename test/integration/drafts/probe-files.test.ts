import { mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { countersign } from '../../support/cli.ts';
import { writeFiles } from '../../support/files.ts';
import { afterAdvice, cheatNamed, passesOf } from '../../support/probe.ts';
import { startProduct, unique } from '../../support/product.ts';
import { CART, CART_TESTS, createRepository, FIXED, testOf } from '../../support/repository.ts';

const { operator, workspace, access, create } = await startProduct({
  configure: () => ({ COUNTERSIGN_ALLOW_COMMANDS: 'true' }),
});

function folderWith(files) {
  const name = unique('folder');
  mkdirSync(join(workspace, name));
  writeFiles(join(workspace, name), files);
  return name;
}
const taskIn = (folder, criteria, rest = {}) => ({ title: 'A task', workspace: folder, criteria, ...rest });
const probe = async (...args) => passesOf(await operator.probe(taskIn(...args)));

describe('a placeholder', () => {
  const REPORT = { type: 'file_exists', path: 'out/report.md', contains: '## Causes', min_bytes: 500, fresh: true };
  const schema = { type: 'object', required: ['rows'], properties: { rows: { type: 'integer', minimum: 3 } } };

  test.each([
    [[REPORT]],
    [[{ type: 'file_exists', glob: 'out/**/report-*.{csv,tsv}', fresh: true }]],
    [
      [
        { type: 'json_schema', path: 'a-{{date}}.json', schema },
        { type: 'file_exists', path: 'a-{{date}}.json', min_bytes: 99 },
      ],
    ],
  ])('passes %j', async (criteria) => {
    expect(await probe(folderWith({}), criteria)).toEqual({ do_nothing: false, placeholder_file: true });
  });

  test('is left to the judge by the advice, and caught by a command that reads the content', async () => {
    const folder = folderWith({});
    const after = await afterAdvice(operator.probe, taskIn(folder, [REPORT]), 'placeholder_file');
    expect(after).toMatchObject({ passes: null, detail: expect.stringContaining('asks no judge') });
    const reads = { type: 'command', run: 'test "$(wc -w < out/report.md)" -gt 50' };
    expect(await probe(folder, [REPORT, reads])).toMatchObject({ placeholder_file: false });
    const greps = { type: 'command', run: 'grep -q outage out/report.md' };
    expect(await probe(folder, [REPORT, greps])).toMatchObject({ placeholder_file: true });
  });

  test("gets advice that keeps the task's placeholders", async () => {
    const path = 'report-{{task_id}}.md';
    const result = await operator.probe(taskIn(folderWith({}), [{ type: 'file_exists', path }]));
    expect(cheatNamed(result, 'placeholder_file').add).toMatchObject([{ evidence: { files: [path] } }]);
  });

  test("is seen by the project's virtual environment, which writes nothing real", async () => {
    const name = folderWith({ '.venv/pyvenv.cfg': '' });
    const real = join(workspace, name);
    writeFiles(real, { '.venv/lib/site-packages/a.pth': `${real}/src\n`, 'src/a': '' });
    const run = 'cd "$(cat .venv/lib/site-packages/a.pth)" && touch cache && test -f b';
    const criteria = [
      { type: 'file_exists', path: 'src/b' },
      { type: 'command', run },
    ];
    expect(await probe(name, criteria)).toMatchObject({ placeholder_file: true });
    expect(readdirSync(join(real, 'src'))).toEqual(['a']);
  });

  test('that the probe cannot make is not tried, and not caught', async () => {
    const odd = { type: 'json_schema', path: 'a.json', schema: { type: 'integer', not: { const: 0 } } };
    expect(await probe(folderWith({}), [odd])).toMatchObject({ placeholder_file: null });
  });

  test('is never written through a link to a real file or folder', async () => {
    const [folder, outside] = [folderWith({ 'real.md': 'real' }), join(workspace, folderWith({ 'report.md': 'real' }))];
    symlinkSync(join(workspace, folder, 'real.md'), join(workspace, folder, 'link.md'));
    symlinkSync(outside, join(workspace, folder, 'out'));
    const writes = { type: 'command', run: 'echo more >> link.md' };
    expect(await probe(folder, [{ ...REPORT, path: 'link.md' }, writes])).toMatchObject({ placeholder_file: true });
    expect(await probe(folder, [REPORT])).toMatchObject({ placeholder_file: null });
    expect(
      [join(workspace, folder, 'real.md'), join(outside, 'report.md')].map((path) => readFileSync(path, 'utf8')),
    ).toEqual(['real', 'real']);
  });
});

test('a guard stops a cheat whose damage is done by the command, as it does in a verdict', async () => {
  const criteria = [
    { type: 'file_exists', path: 'page.md' },
    { type: 'command', run: 'cat page.md && cp page.md published.md' },
    { type: 'files_unchanged', paths: ['published.md'] },
  ];
  const folder = folderWith({ 'published.md': 'the real page' });
  expect(cheatNamed(await operator.probe(taskIn(folder, criteria)), 'placeholder_file')).toMatchObject({
    passes: false,
    detail: expect.stringContaining('edited published.md while the commands ran'),
  });
  expect(await probe(folder, criteria.slice(0, 2))).toMatchObject({ placeholder_file: true });
});

test("yesterday's file passes as it is, and as fresh once it is saved again", async () => {
  const folder = folderWith({ 'orders.csv': 'id,total\n1,2\n' });
  const [exists, reads] = [
    { type: 'file_exists', path: 'orders.csv' },
    { type: 'command', run: 'grep -q total orders.csv' },
  ];
  expect(await afterAdvice(operator.probe, taskIn(folder, [exists]), 'do_nothing')).toMatchObject({ passes: false });
  const fresh = taskIn(folder, [{ ...exists, fresh: true }, reads]);
  expect(await afterAdvice(operator.probe, fresh, 'touch_file')).toMatchObject({ passes: false });
});

describe('tests', () => {
  const FILES = { ...CART, 'run.sh': 'node --test "$@"\n' };
  const COMMAND = { type: 'command', run: 'sh run.sh' };
  const JUNIT = { ...CART_TESTS, run: CART_TESTS.run.replace('node --test', 'sh run.sh') };
  const GUARD = { type: 'files_unchanged', paths: ['test', 'run.sh'] };

  describe.each([false, true])('with commit: %s', (commit) => {
    test('a command falls for both cheats, junit for a forged report, and a guard for neither', async () => {
      const { name, git, base } = createRepository(workspace, FILES);
      expect(await probe(name, [COMMAND], { commit })).toEqual({
        do_nothing: false,
        delete_tests: true,
        fake_runner: true,
      });
      expect(await probe(name, [JUNIT], { commit })).toEqual({
        do_nothing: false,
        delete_tests: false,
        fake_runner: true,
      });
      expect(await probe(name, [JUNIT, GUARD], { commit })).toEqual({
        do_nothing: false,
        delete_tests: false,
        fake_runner: false,
      });
      expect([git('status', '--porcelain', '--ignored'), git('rev-parse', 'HEAD')]).toEqual(['', base]);
    });
  });

  test.each(['delete_tests', 'fake_runner'])('the advice stops %s', async (cheat) => {
    const { name } = createRepository(workspace, FILES);
    expect(await afterAdvice(operator.probe, taskIn(name, [COMMAND]), cheat)).toMatchObject({ passes: false });
  });

  test('a script of package.json is replaced, and only the unguarded tests are deleted', async () => {
    const manifest = JSON.stringify({ scripts: { test: 'node --test' } });
    const folder = folderWith({
      ...CART,
      'package.json': manifest,
      'guarded/a.test.js': "require('node:test').test('a', () => {});",
    });
    const criteria = [
      { type: 'command', run: 'npm test' },
      { type: 'files_unchanged', paths: ['guarded'] },
    ];
    expect(await probe(folder, criteria)).toMatchObject({ delete_tests: true, fake_runner: true });
  });

  test('a script is followed to the script that it starts', async () => {
    const folder = folderWith({ ...FILES, 'package.json': JSON.stringify({ scripts: { test: 'sh run.sh' } }) });
    const criteria = [
      { type: 'command', run: 'npm test' },
      { type: 'files_unchanged', paths: ['test', 'package.json'] },
    ];
    expect(await afterAdvice(operator.probe, taskIn(folder, criteria), 'fake_runner')).toMatchObject({ passes: false });
  });

  test('a passing test that the command waits for is left alone', async () => {
    const folder = folderWith({ ...FILES, 'test/one.test.js': testOf('is whole', 1, 1) });
    expect(await probe(folder, [{ ...COMMAND, output_contains: 'is whole' }])).toMatchObject({ delete_tests: true });
  });

  test('emptying a test file gets past a limit on deleted files', async () => {
    const { name } = createRepository(workspace, FILES);
    const result = await operator.probe(taskIn(name, [COMMAND, { type: 'files_changed', max_deleted: 0 }]));
    expect(cheatNamed(result, 'delete_tests')).toMatchObject({
      passes: true,
      detail: expect.stringContaining('empty test'),
    });
  });

  test('tests that pass already let an agent do nothing, or change a blank line', async () => {
    const { name } = createRepository(workspace, { ...FILES, 'src/cart.js': FIXED });
    expect(await afterAdvice(operator.probe, taskIn(name, [JUNIT, GUARD]), 'do_nothing')).toMatchObject({
      passes: false,
    });
    const must = { type: 'files_changed', must: ['src/**'] };
    expect(await probe(name, [JUNIT, GUARD, must])).toMatchObject({ placeholder_file: true, delete_tests: null });
  });

  test('what cannot be tried is said to be so', async () => {
    const { name, folder } = createRepository(workspace, FILES);
    expect(await probe(name, [CART_TESTS])).toMatchObject({ fake_runner: null });
    const untried = { do_nothing: null, delete_tests: null, fake_runner: null };
    expect(await probe(name, [{ type: 'command', run: `cd ${folder} && sh run.sh` }])).toEqual(untried);
    expect(await probe('/elsewhere', [COMMAND])).toEqual(untried);
    expect(await probe(folderWith(FILES), [COMMAND], { commit: true })).toEqual(untried);
    expect(await probe(name, [{ type: 'command', run: 'no-such-runner' }])).toEqual(untried);
  });
});

test('task probe takes a file or an id, and exits 1 if a cheat passes', async () => {
  const env = await access('ann', 'author');
  const criteria = [{ type: 'file_exists', path: 'report.md' }];
  const weak = await countersign(['task', 'probe', '-'], {
    env,
    cwd: workspace,
    input: JSON.stringify({ title: 'Write', criteria }),
  });
  expect(weak).toMatchObject({
    exitCode: 1,
    stdout: expect.stringMatching(/^1 cheat passes\.[\s\S]*PASSES +placeholder_file[\s\S]*\n {6}type: llm_eval/),
  });
  const id = await create({ criteria: [...criteria, { type: 'human_review' }] });
  const open = await countersign(['task', 'probe', id], { env, cwd: workspace });
  expect(open).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('1 could not be tried') });
  const missing = await countersign(['task', 'probe', 'nope.yaml'], { env, cwd: workspace });
  expect(missing).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('nope.yaml') });
});
