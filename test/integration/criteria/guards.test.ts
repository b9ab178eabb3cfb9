import { chmodSync, existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { findFiles } from '../../../criteria/workspace/files.ts';
import { commitFiles, git, writeFiles } from '../../support/files.ts';
import { refusal, scratchFolder, startProduct, unique } from '../../support/product.ts';

const { ada, db, workspace, create } = await startProduct({ configure: () => ({ COUNTERSIGN_ALLOW_COMMANDS: '1' }) });
const [outside, locked] = [await scratchFolder(), await scratchFolder()];
const guard = { type: 'files_unchanged', paths: ['tests'], critical: true };
const build = { type: 'command', run: 'sh build.sh' };
const found = (status, observed) => ({ status, observed: expect.stringContaining(observed) });
const latin1 = (...parts) => Buffer.from(join(...parts), 'latin1');

async function project(criteria, prepare = () => {}) {
  const folder = join(workspace, unique('project'));
  writeFiles(folder, { 'tests/a': 'hard', 'build.sh': 'true' });
  prepare(folder);
  const id = await create({ criteria, workspace: folder });
  return { id, folder, look: async () => (await ada.check(id)).checks[0] };
}

describe('a guard holds after the commands too', () => {
  test.each([
    ['rewrites a test', 'echo easy > tests/a', found('fail', 'edited tests/a while the commands ran')],
    ['adds one', 'touch tests/conftest.py', { status: 'skipped', question: expect.stringContaining('conftest.py') }],
    [
      'puts the test back afterwards',
      'cp -p tests/a a; echo easy > tests/a; cp -p a tests/a',
      found('error', 'tests/a was written'),
    ],
    ['only reads it', 'cat tests/a', found('pass', '1 file as before')],
  ])('when the build %s', async (_, script, expected) => {
    const { id, folder } = await project([guard, build]);
    await ada.claim(id);
    writeFiles(folder, { 'build.sh': script });
    expect((await ada.complete(id, { result: 'done' })).verification.checks[0]).toMatchObject(expected);
  });

  test("but not against what the task's commands have always written there", async () => {
    const { id } = await project([guard, { type: 'command', run: 'od -N8 /dev/urandom > tests/last.log' }]);
    await ada.claim(id);
    expect((await ada.complete(id, { result: 'done' })).state).toBe('verified');
  });

  test('when rows are deleted meanwhile', async () => {
    await db.query('create table orders as select 1 as n');
    const waits = { type: 'command', run: 'touch running; until test -e go; do sleep 0.05; done' };
    const { id, folder } = await project([{ type: 'sql_unchanged', query: 'table orders' }, waits], (at) =>
      writeFiles(at, { go: '' }),
    );
    await ada.claim(id);
    for (const file of ['go', 'running']) rmSync(join(folder, file));
    const completing = ada.complete(id, { result: 'done' });
    await expect.poll(() => existsSync(join(folder, 'running'))).toBe(true);
    await db.query('delete from orders');
    writeFiles(folder, { go: '' });
    expect((await completing).verification.checks).toMatchObject([{ status: 'fail' }, { status: 'pass' }]);
  });
});

test("a guard of the whole folder leaves out installed packages and other agents' worktrees, unless it names their folder", async () => {
  const anywhere = { ...guard, paths: ['**/conftest.py'] };
  const { id, folder } = await project([anywhere, guard], (at) => {
    git(at, 'init');
    commitFiles(at, { 'conftest.py': '' });
  });
  await ada.claim(id);
  writeFiles(folder, { '.venv/lib/python3/site-packages/numpy/conftest.py': '' });
  git(folder, 'worktree', 'add', '.claude/worktrees/other');
  expect((await ada.check(id)).verdict).toBe('PASS');
  git(folder, 'worktree', 'add', 'tests/hidden');
  expect((await ada.check(id)).checks[1]).toMatchObject(found('fail', 'added tests/hidden/'));
  rmSync(join(folder, 'tests'), { recursive: true });
  git(folder, 'worktree', 'add', 'tests');
  expect((await ada.check(id)).checks[0]).toMatchObject(found('fail', 'added tests/conftest.py'));
});

describe('what a guard cannot see is no pass', () => {
  test.each([
    ['a file whose name is not UTF-8', (at) => writeFileSync(latin1(at, 'tests/café.txt'), 'a'), 'not UTF-8'],
    ['such a folder', (at) => mkdirSync(latin1(at, 'tests/café')), 'not UTF-8'],
  ])('%s refuses the claim', async (_, prepare, cause) => {
    await refusal(ada.claim((await project([guard], prepare)).id), 'unavailable', `${cause}.*!pattern`);
    const { id, look } = await project([{ ...guard, paths: ['tests', '!tests/caf*'] }], prepare);
    await ada.claim(id);
    expect((await look()).status).toBe('pass');
  });

  test('nor can a file be hidden in one afterwards', async () => {
    const { id, folder, look } = await project([guard]);
    await ada.claim(id);
    mkdirSync(latin1(folder, 'tests/é'));
    writeFileSync(latin1(folder, 'tests/é/conftest.py'), '');
    expect(await look()).toMatchObject(found('error', 'not UTF-8'));
  });

  test('a folder that the worker may not list is reported', async () => {
    writeFiles(locked, { 'tests/private/a': 'a' });
    chmodSync(locked, 0o755);
    chmodSync(join(locked, 'tests/private'), 0);
    const unreadable = new Set();
    const user = process.geteuid();
    // Root may list anything.
    if (user === 0) process.seteuid(65_534);
    try {
      await findFiles(locked, ['tests'], new AbortController().signal, (path) => unreadable.add(path));
    } finally {
      process.seteuid(user);
      chmodSync(join(locked, 'tests/private'), 0o700);
    }
    expect([...unreadable]).toEqual(['tests/private/ (EACCES)']);
  });

  test('a path that leads out of the workspace refuses the claim, and a link among others is named', async () => {
    writeFiles(outside, { a: 'hard' });
    const linkOut = (at) => symlinkSync(outside, join(at, 'tests/shared'));
    const { id } = await project([{ ...guard, paths: ['build.sh', 'tests/shared'] }], linkOut);
    await refusal(ada.claim(id), 'unavailable', 'tests/shared leads out of the workspace');
    const { baseline } = await ada.claim((await project([guard], linkOut)).id);
    expect(baseline.warnings).toEqual([expect.stringMatching(/tests\/shared .* not guarded/)]);
  });

  test('a file behind two links is seen, and links in a circle end', async () => {
    const { id, folder, look } = await project([guard], (at) => {
      writeFiles(at, { 'one/b': 'b', 'two/c': 'c' });
      for (const [link, target] of [
        ['tests/one', '../one'],
        ['one/two', '../two'],
        ['two/one', '../one'],
      ]) {
        symlinkSync(target, join(at, link));
      }
    });
    await ada.claim(id);
    writeFiles(folder, { 'two/c': 'edited' });
    expect(await look()).toMatchObject(found('fail', 'edited tests/one/two/c'));
  });

  test('a workspace that is not there refuses the claim, unless nothing is guarded and making it is the task', async () => {
    const added = { ...guard, allow_added: true };
    await refusal(ada.claim(await create({ criteria: [added], workspace: 'x' })), 'unavailable', 'no folder x');
    for (const criterion of [added, { type: 'junit', run: 'true', report: 'out.xml' }]) {
      await refusal(ada.claim(await create({ criteria: [criterion] }), { workspace: 'x' }), 'invalid', 'no folder x');
    }
    const id = await create({ criteria: [{ type: 'file_exists', path: 'a', fresh: true }], workspace: 'new' });
    await ada.claim(id);
    await ada.heartbeat(id);
    writeFiles(workspace, { 'new/a': 'a' });
    expect((await ada.complete(id, { result: 'done' })).state).toBe('verified');
  });
});
