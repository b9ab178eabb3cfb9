import { chmodSync, readFileSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { countersign, PROJECT } from '../support/cli.ts';
import { writeFiles } from '../support/files.ts';
import { scratchFolder, startProduct } from '../support/product.ts';
import { CART, CART_TESTS, createRepository, FIXED, testOf } from '../support/repository.ts';

const folder = await scratchFolder();
const GUARD = { name: 'guard', type: 'files_unchanged', paths: ['test'] };
const WEAK = [{ type: 'command', run: 'true' }];

/** A branch of a project whose base has the criteria. */
function pullRequest(task, files = {}) {
  const repository = createRepository(folder, {
    ...CART,
    'countersign.yaml': JSON.stringify({ checks: { tests: [CART_TESTS, GUARD] } }),
    'ci/task.yaml': JSON.stringify({ title: 'Pull request', use: ['tests'], ...task }),
    ...files,
  });
  repository.git('checkout', '-b', 'change');
  const verify = (args = ['--base', 'main'], file = 'ci/task.yaml') =>
    countersign(['verify', file, ...args], { cwd: repository.folder });
  return { ...repository, verify };
}
const exits = (exitCode, words) => ({ exitCode, stdout: expect.stringContaining(words) });

test('it waits for a check that has time under `within`, and fails it when the time is up', async () => {
  const late = (within) => pullRequest({ use: [], criteria: [{ type: 'file_exists', path: 'late', within }] });
  const repository = late('1h');
  const verifying = repository.verify();
  await new Promise((resolve) => verifying.stderr.on('data', (text) => /Waiting until/.test(text) && resolve()));
  repository.write({ late: 'x' });
  expect(await verifying).toMatchObject(exits(0, 'PASS'));
  expect(await late('500ms').verify()).toMatchObject(exits(1, 'FAIL'));
});

describe.each([true, false])('with commit: %s', (commit) => {
  test('it fails until the work is done, and a pull request cannot weaken its criteria', async () => {
    const repository = pullRequest({ commit });
    repository.commit({
      'countersign.yaml': JSON.stringify({ checks: { tests: WEAK } }),
      'ci/task.yaml': JSON.stringify({ title: 'Weak', criteria: WEAK }),
      'test/cart.test.js': testOf('rounds up', 1.6, 1),
    });
    expect(await repository.verify()).toMatchObject(exits(1, 'edited test/cart.test.js'));
    repository.git('reset', '--hard', 'main');
    expect(await repository.verify()).toMatchObject(exits(1, 'rounds up'));
    repository.commit({ 'src/cart.js': FIXED });
    expect(await repository.verify()).toMatchObject(exits(0, 'PASS  Pull request'));
  });

  test("what the base has gained since is not the branch's change", async () => {
    const criteria = [
      { type: 'files_changed', only: ['src'] },
      { type: 'file_exists', path: 'src/cart.js', fresh: true },
    ];
    const repository = pullRequest({ commit, criteria, use: [] });
    expect(await repository.verify()).toMatchObject(exits(1, 'as in the base commit'));
    repository.commit({ 'src/cart.js': FIXED });
    repository.git('checkout', 'main');
    repository.commit({ 'README.md': 'Later' });
    repository.git('checkout', 'change');
    expect(await repository.verify()).toMatchObject(exits(0, '1 file, +1 -1'));
    repository.write({ 'notes.txt': '' });
    expect(await repository.verify()).toMatchObject(exits(1, 'notes.txt'));
  });
});

test.for(['folder', 'link'])("without commit: true, the base's tests get the node_modules %s", async (kind) => {
  const needsPackage = `require('helper');${CART['test/cart.test.js']}`;
  const files = {
    '.gitignore': 'node_modules\npackages\n',
    'packages/helper/index.js': '',
    'test/cart.test.js': needsPackage,
  };
  const { verify, commit, folder: top } = pullRequest({ criteria: [CART_TESTS], use: [] }, files);
  (kind === 'link' ? symlinkSync : renameSync)(join(top, 'packages'), join(top, 'node_modules'));
  commit({ 'test/cart.test.js': testOf('another', 1, 1) });
  expect(await verify()).toMatchObject(exits(1, 'rounds up)'));
});

test('what it cannot check does not pass', async () => {
  const { verify, commit, write } = pullRequest({});
  commit({ 'src/cart.js': FIXED });
  expect(await verify([])).toMatchObject(exits(1, 'name one with --base'));
  for (const [criterion, words] of [
    [{ type: 'human_review' }, 'asks'],
    [{ type: 'result_contains', pattern: 'done' }, 'no result was given'],
    [{ type: 'sql_count', query: 'select 1', min: 1 }, 'no source'],
    [{ type: 'sql_unchanged', query: 'select 1' }, 'no commit records that'],
  ]) {
    write({ 'own.yaml': JSON.stringify({ title: 'Own', criteria: [criterion] }) });
    expect(await verify(undefined, 'own.yaml')).toMatchObject(exits(1, words));
  }
});

test('it refuses a task file that only the change has, and reads one that the change deleted', async () => {
  const { verify, commit, folder } = pullRequest({});
  rmSync(join(folder, 'ci'), { recursive: true });
  commit({ 'own.yaml': JSON.stringify({ title: 'Weak', criteria: WEAK }) });
  expect(await verify(undefined, 'own.yaml')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('not in the base'),
  });
  expect(await verify()).toMatchObject(exits(1, 'rounds up'));
  expect(await verify(['--base', 'origin/main'])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('whole history'),
  });
});

test("the summary is Markdown in which the change's output stays text", async () => {
  const criteria = [{ name: 'build', type: 'command', run: 'cat output; exit 1' }];
  const { verify, commit } = pullRequest({ criteria, use: [] });
  commit({ output: '| <img src=x>\n```\n[a](b)' });
  const summary = join(folder, 'summary.md');
  writeFiles(folder, { 'summary.md': 'Earlier\n' });
  await verify(['--base', 'main', '--summary', summary]);
  const [earlier, heading, , ...lines] = readFileSync(summary, 'utf8').split('\n');
  expect([earlier, heading]).toEqual(['Earlier', '### FAIL: `Pull request`']);
  expect(lines.slice(0, lines.indexOf('```'))).toEqual([
    '```text',
    '  fail     build: exit code 1:',
    '    │ | <img src=x>',
    '    │ ```',
    '    │ [a](b)',
    '    Expected "cat output; exit 1" to exit with 0',
  ]);
});

test('a failure comes with its evidence, in the output, the summary and the JSON', async () => {
  const criteria = [
    { name: 'build', type: 'command', run: 'cat output; seq 50000; exit 1' },
    { name: 'quiet', type: 'command', run: 'seq 3' },
  ];
  const { verify, commit } = pullRequest({ criteria, use: [] });
  commit({ output: 'postgres://app:letmein@db\n```\n</details>\n::error::forged\n' });
  const summary = join(folder, 'evidence.md');
  const { stdout } = await verify(['--base', 'main', '--summary', summary]);
  expect(stdout).toMatch(/^== build\nOutput:\n {2}postgres:\/\/app:\[secret\]@db\n.*left out.* {2}50000\n\nPARTIAL/s);
  const markdown = readFileSync(summary, 'utf8');
  expect(markdown).toContain('      ```\n      </details>\n');
  expect([markdown.match(/^<\/details>/gm).length, markdown.length < 120_000]).toEqual([1, true]);
  const [{ checks }] = JSON.parse((await verify(['--base', 'main', '--json'])).stdout).tasks;
  expect(checks.map(({ output }) => output?.split('\n').length)).toEqual([50_004, undefined]);
});

const product = await startProduct();

test("the manual's pre-push hook lets only a verified commit reach main", async () => {
  const { name, folder, git, write, commit } = createRepository(product.workspace);
  const [, hook] = /```sh\n(#!.*?)```/s.exec(readFileSync(`${PROJECT}docs/tests-and-commits.md`, 'utf8'));
  const { COUNTERSIGN_URL, COUNTERSIGN_TOKEN } = await product.access('ci');
  const program = `COUNTERSIGN_URL=${COUNTERSIGN_URL} COUNTERSIGN_TOKEN=${COUNTERSIGN_TOKEN} node ${PROJECT}dist/cli/main.js`;
  write({ '.git/hooks/pre-push': hook.replace('countersign gate', `${program} gate`) });
  chmodSync(join(folder, '.git/hooks/pre-push'), 0o755);
  const remote = join(product.workspace, 'remote.git');
  git('init', '--bare', remote);

  const criteria = [{ type: 'file_exists', path: 'src/cart.js', contains: 'Math.round' }];
  const id = await product.create({ commit: true, workspace: name, criteria });
  await product.ada.claim(id);
  const head = commit({ 'src/cart.js': FIXED });
  // Not the blocking `git`: the hook asks the server, which runs in this process.
  const push = (what) => execa('git', ['push', remote, what], { cwd: folder });
  await push('main:draft');
  await expect(push('main')).rejects.toThrow('is not verified');
  await product.ada.complete(id, { result: 'done' });
  await push('main');
  expect(git('ls-remote', remote, 'main')).toContain(head);
});

test('countersign.yml is read from the disk and from the base, and refused beside countersign.yaml', async () => {
  const { git, commit, verify } = pullRequest({});
  git('mv', 'countersign.yaml', 'countersign.yml');
  commit({ 'countersign.yml': 'checks: { tests: [{ type: file_exists, path: missing.md }] }' });
  for (const args of [[], ['--base', 'HEAD']]) expect(await verify(args)).toMatchObject(exits(1, 'missing.md'));

  commit({ 'countersign.yaml': '{}' });
  for (const args of [[], ['--base', 'HEAD']])
    expect((await verify(args)).stderr).toMatch(/countersign\.yaml.* and .*countersign\.yml.* both exist/);
});

test('files in the base commit are decoded as those on disk are', async () => {
  const task = 'title: Größe\ndefaults: false\nuse: [size]';
  const { verify } = pullRequest(
    {},
    {
      'countersign.yaml': Buffer.from(
        '\uFEFFchecks: { size: [{ type: file_exists, path: a.txt, contains: Größe }] }\n',
        'utf16le',
      ).swap16(),
      'ci/task.yaml': Buffer.from(task, 'latin1'),
      'a.txt': 'Größe',
    },
  );
  expect((await verify()).stderr).toContain('--encoding');
  expect(await verify(['--base', 'main', '--encoding', 'windows-1252'])).toMatchObject(exits(0, 'PASS  Größe'));
});
