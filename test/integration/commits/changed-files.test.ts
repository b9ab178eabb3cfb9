import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { countersign } from '../../support/cli.ts';
import { signIn } from '../../support/dashboard.ts';
import { refusal, says, startProduct } from '../../support/product.ts';
import { BUGGY, CART, createRepository, FIXED } from '../../support/repository.ts';

const product = await startProduct({ configure: () => ({ COUNTERSIGN_ALLOW_COMMANDS: 'true' }) });
const { operator, ada, workspace, create, access } = product;

async function start(criteria, arrange = (_) => {}) {
  const repository = createRepository(workspace, { ...CART, 'README.md': 'one\ntwo\n' });
  arrange(repository);
  const id = await create({ workspace: repository.name, criteria });
  await ada.claim(id);
  return { ...repository, id, check: async () => (await ada.check(id)).checks.at(-1) };
}
const changed = (fields) => ({ type: 'files_changed', ...fields });
const fails = (words) => ({ status: 'fail', observed: expect.stringContaining(words) });
const PASSES = { status: 'pass' };

describe('files_changed', () => {
  test.each([
    ['committed', ({ commit }) => commit({ 'README.md': 'new' }), 'README.md'],
    ['uncommitted', ({ write }) => write({ 'README.md': 'new' }), 'README.md'],
    ['untracked', ({ write }) => write({ 'notes/é "1".txt': 'new' }), 'notes/é "1".txt'],
    ['deleted', ({ folder }) => rmSync(join(folder, 'README.md')), 'README.md'],
    ['moved into place', ({ git }) => git('mv', 'README.md', 'src/README.md'), '(README.md)'],
    [
      'marked as unchanged',
      ({ git, write }) => {
        git('update-index', '--assume-unchanged', 'README.md');
        write({ 'README.md': 'new' });
      },
      'README.md',
    ],
  ])('sees a file that is %s', async (_, change, words) => {
    const repository = await start([changed({ only: ['src'] })]);
    repository.write({ 'src/cart.js': FIXED, 'local/ignored': '' });
    expect(await repository.check()).toMatchObject({ status: 'pass', observed: '1 file changed' });
    change(repository);
    expect(await repository.check()).toMatchObject(fails(words));
  });

  test('counts deleted files, but not those that moved or got another extension', async () => {
    const { git, check } = await start([changed({ max_deleted: 1 })]);
    git('mv', 'src/cart.js', 'cart.ts');
    git('rm', 'README.md');
    expect(await check()).toMatchObject(PASSES);
    git('rm', 'package.json');
    expect(await check()).toMatchObject(fails('2 files deleted (README.md, package.json)'));
  });

  test('needs a change for each glob of must, and one that is undone is none', async () => {
    const { write, commit, check } = await start([changed({ must: ['src/*.js', '**/*.md'], only: ['.', '!test'] })]);
    commit({ 'src/cart.js': FIXED });
    expect(await check()).toMatchObject(fails('nothing changed in **/*.md'));
    write({ 'README.md': 'new' });
    expect(await check()).toMatchObject(PASSES);
    write({ 'src/cart.js': BUGGY, 'test/new.js': '' });
    expect(await check()).toMatchObject(fails('(test/new.js); undo that\nnothing changed in src/*.js'));
  });

  test("does not take for the agent's what was uncommitted at the claim, or what commands and other worktrees write", async () => {
    const criteria = [{ type: 'command', run: 'date +%N > coverage.txt' }, changed({ only: [] })];
    const { git, check } = await start(criteria, ({ write }) => write({ 'README.md': 'mine', 'task.yaml': '' }));
    git('worktree', 'add', 'nested');
    expect(await check()).toMatchObject(PASSES);
    git('checkout', 'README.md');
    expect(await check()).toMatchObject(fails('(README.md)'));
  });

  test('refuses a claim where git sees nothing, and a criterion that asks for nothing', async () => {
    const { name, write } = createRepository(workspace);
    write({ 'local/file': '' });
    for (const folder of ['.', `${name}/local`]) {
      const id = await create({ workspace: folder, criteria: [changed({ only: ['src'] })] });
      await refusal(ada.claim(id), 'unavailable', 'in no git repository, or git ignores it');
    }
    await refusal(create({ criteria: [changed({})] }), 'invalid', 'needs only, must or max_deleted');
  });
});

test('every verification in a repository records its files, which the command line and the dashboard show', async () => {
  const { id, base, folder, git, commit, write } = await start([says('done')]);
  const head = commit({ 'src/cart.js': FIXED });
  git('rm', 'README.md');
  write({ '<b>.txt': 'a\nb\nc', 'logo.png': '\0' });
  await ada.complete(id, { result: 'done' });
  expect((await operator.diff(id)).files).toEqual({
    ...{ base, total: 4, added: 4, removed: 3 },
    files: [
      { path: '<b>.txt', change: 'added', added: 3, removed: 0 },
      { path: 'README.md', change: 'deleted', added: 0, removed: 2 },
      { path: 'logo.png', change: 'added', added: null, removed: null },
      { path: 'src/cart.js', change: 'modified', added: 1, removed: 1 },
    ],
  });

  const env = await access('olga', 'operator');
  const printed = async (...args) => (await countersign(['task', ...args], { env, cwd: folder })).stdout;
  expect(await printed('diff', id)).toMatch(/4 files, \+4 -3.*modified +\+1 -1 +src\/cart.js/s);
  expect(await printed('list')).toContain(`main ${head.slice(0, 12)} (dirty)  4 files, +4 -3`);
  expect(await printed('show', id)).not.toContain('moved on');
  const later = commit();
  expect(await printed('show', id)).toMatch(
    new RegExp(`4 files, \\+4 -3 since.*moved on to ${later.slice(0, 12)}`, 's'),
  );
  expect(await printed('list')).toContain(`${head.slice(0, 12)} (moved on)`);

  const { read } = await signIn(product);
  expect(await read(`/tasks/${id}`)).toMatch(/4 files, \+4 -3.*&lt;b&gt;\.txt/s);
  expect(await read('/tasks')).toContain(`main ${head.slice(0, 12)} with uncommitted changes: 4 files`);
});
