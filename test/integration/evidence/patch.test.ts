import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { chmodSync, existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parsePatch } from 'diff';
import { describe, expect, test } from 'vitest';
import { EVIDENCE_LIMITS } from '../../../core/limits.ts';
import { readPatch } from '../../../criteria/workspace/patch.ts';
import { maskFor } from '../../../operations/checks/evidence.ts';
import { inspectWorkspace } from '../../../operations/checks/inspect.ts';
import { scratchFolder } from '../../support/product.ts';
import { CART, createRepository, FIXED, inFolder } from '../../support/repository.ts';

const root = await scratchFolder();
const SECRET = 'hunter2-of-the-worker';
const mask = maskFor({ commandSecrets: [SECRET], masksIntake: true });
const lines = (count, word = 'line') => Array.from({ length: count }, (_, index) => `${word} ${index}\n`).join('');

async function patchOf({ folder, base }, { commit = false, workspaceRoot = root } = {}) {
  const request = { workspace: folder, purpose: 'verdict', base: { commit: base }, reports: ['junit.xml'] };
  const inspection = await inspectWorkspace(
    { workspaceRoot },
    { ...request, commit: commit && {} },
    new AbortController().signal,
  );
  const patch = await readPatch(inspection.patch, mask);
  return { ...patch, file: Object.fromEntries(patch.files.map((file) => [file.path, file])) };
}

describe.each([
  ['a commit', true],
  ['the work tree', false],
])('the patch of %s', (_, commit) => {
  async function after(change, files = CART) {
    const repository = createRepository(root, files);
    change(repository);
    if (commit) repository.commit();
    return { ...repository, ...(await patchOf(repository, { commit })) };
  }

  test('has every kind of change, and git can apply it', async () => {
    const before = { ...CART, 'old name.txt': lines(30), gone: 'x\n', link: 'a file\n', 'run.sh': 'true\n' };
    const odd = 'notes/é "1"\t\\\nb/.txt';
    const { file, files, folder, base, uncommitted } = await after(({ folder, write }) => {
      for (const path of ['old name.txt', 'gone', 'link']) rmSync(join(folder, path));
      symlinkSync('src/cart.js', join(folder, 'link'));
      chmodSync(join(folder, 'run.sh'), 0o755);
      write({ 'src/cart.js': FIXED, 'new näme.txt': `${lines(30)}more\n`, [odd]: 'diff --git a/x b/x\r\n@@ no end' });
      write({ empty: '', 'local/ignored': 'x' });
    }, before);
    expect(uncommitted).toBe(!commit);
    expect(files.map(({ path, change, added, removed, cut }) => [path, change, added, removed, cut])).toEqual([
      ['empty', 'added', 0, 0, false],
      ['gone', 'deleted', 0, 1, false],
      ['link', 'modified', 1, 1, false],
      ['new näme.txt', 'modified', 1, 0, false],
      [odd, 'added', 2, 0, false],
      ['run.sh', 'modified', 0, 0, false],
      ['src/cart.js', 'modified', 1, 1, false],
    ]);
    expect(file['new näme.txt'].renamed_from).toBe('old name.txt');

    const original = inFolder(folder);
    original.git('add', '--all');
    const tree = original.git('write-tree');
    original.git('read-tree', base);
    execFileSync('git', ['apply', '--cached'], {
      cwd: folder,
      input: files.map(({ diff }) => diff).join(''),
      stdio: 'pipe',
    });
    expect(original.git('write-tree')).toBe(tree);
  });

  test('lists a binary file, and reads bytes that are not UTF-8', async () => {
    const { file } = await after(({ folder, write }) => {
      write({ 'logo.png': '\0PNG', latin: Buffer.from('caf\xe9\n', 'latin1'), late: `${lines(2000)}\0\n` });
      if (process.platform === 'linux') writeFileSync(Buffer.from(`${folder}/n\xe9`, 'latin1'), 'named\n');
    });
    expect(file['logo.png']).toMatchObject({ change: 'added', added: null, diff: null, cut: false });
    expect(file.latin.diff).toContain('+caf\uFFFD\n');
    expect(file.late.diff).toMatch(/\+\uFFFD\n$/);
    if (process.platform === 'linux') expect(file['n\uFFFD'].diff).toContain('+named');
  });

  test('is masked, also where a key has many lines or git cuts a line short', async () => {
    const token = `ghp_${randomBytes(18).toString('hex')}`;
    const keyLines = Array.from({ length: 6 }, () => randomBytes(48).toString('base64'));
    const key = `-----BEGIN RSA PRIVATE KEY-----\n${keyLines.join('\n')}\n-----END RSA PRIVATE KEY-----\n`;
    const long = `const theTokenThatThisProgramUsesForItsRequests = "${token}";\n`;
    const body = lines(9, '  step');
    const { file, files } = await after(
      ({ write }) =>
        write({ removed: 'before\nafter\n', added: `a\n${key}b\n${SECRET}\n`, 'f.js': `${long}${body}  more\n` }),
      { removed: `before\n${key}after\n`, 'f.js': long + body },
    );
    for (const secret of [SECRET, token.slice(0, 12), ...keyLines]) expect(JSON.stringify(files)).not.toContain(secret);
    expect(file.added.diff).toContain(`+a\n${'+[secret]\n'.repeat(8)}+b\n+[secret]\n`);
    expect(file.removed.diff).toContain(` before\n${'-[secret]\n'.repeat(8)} after\n`);
  });

  test("runs none of the repository's programs, and its settings hide nothing", async () => {
    const repository = createRepository(root);
    const { folder, git, write } = repository;
    write({ 'src/cart.js': FIXED, '.gitattributes': '*.js -diff linguist-generated\n', 'a.txt': 'text\n' });
    if (commit) repository.commit();
    const ran = join(root, `${repository.name}.ran`);
    write({
      '.git/info/attributes': '*.js binary\n*.txt filter=own diff=own\n',
      '.git/spy': `#!/bin/sh\ntouch ${ran}\n`,
    });
    chmodSync(join(folder, '.git/spy'), 0o755);
    for (const key of ['filter.own.clean', 'diff.own.textconv', 'diff.own.command', 'diff.external', 'gpg.program'])
      git('config', key, join(folder, '.git/spy'));
    const settings = {
      'diff.noprefix': 'true',
      'color.ui': 'always',
      'log.showSignature': 'true',
      'core.bigFileThreshold': '1',
    };
    for (const setting of Object.entries(settings)) git('config', ...setting);
    const objects = git('count-objects');

    const { file } = await patchOf(repository, { commit });
    expect(file['src/cart.js']).toMatchObject({ generated: false, diff: expect.stringContaining(`\n+${FIXED}`) });
    expect(file['a.txt'].diff).toContain('+++ b/a.txt\n@@ -0,0 +1 @@\n+text\n');
    expect([existsSync(ran), git('count-objects')]).toEqual([false, objects]);
  });

  test('keeps 5,000 lines and the small files whole beside huge ones, and marks each cut', async () => {
    const huge = Object.fromEntries([1, 2, 3, 4, 5, 6].map((n) => [`a${n}.csv`, lines(60_000, `${n}`.repeat(50))]));
    const { file, files } = await after(
      ({ write }) =>
        write({
          ...huge,
          'api.ts': lines(9),
          'b.js': 'x'.repeat(3e6),
          'feature.js': lines(5000, 'y'.repeat(90)),
          'yarn.lock': lines(90_000),
          'z.js': 'last\n',
          'junit.xml': '<a/>',
        }),
      { '.gitattributes': 'api.ts linguist-generated\n' },
    );
    expect(files.filter(({ cut }) => cut).map(({ path }) => path)).toEqual([...Object.keys(huge), 'b.js', 'yarn.lock']);
    expect(files.filter(({ generated }) => generated).map(({ path }) => path)).toEqual([
      'api.ts',
      'junit.xml',
      'yarn.lock',
    ]);
    expect(file['a1.csv'].added).toBe(60_000);
    expect(parsePatch(file['feature.js'].diff)[0].hunks[0].lines).toHaveLength(5000);
    // The parser refuses a hunk whose header has other counts than its lines.
    expect(parsePatch(file['a1.csv'].diff)[0].hunks[0].newLines).toBeGreaterThan(10_000);
    expect(files.map(({ diff }) => diff).join('').length).toBeLessThanOrEqual(EVIDENCE_LIMITS.patchBytes);
  });

  test('only lists a file that is too large to compare', async () => {
    const data = 'a row\n'.repeat(EVIDENCE_LIMITS.comparedFileBytes / 4);
    const { files } = await after(({ write }) => write({ 'data.csv': data, 'z.js': 'last\n' }));
    expect(files).toMatchObject([
      { path: 'data.csv', change: 'added', diff: null },
      { added: 1, cut: false },
    ]);
  });

  test('drops generated files first when there are too many', async () => {
    const packages = Array.from({ length: EVIDENCE_LIMITS.files + 10 }, (_, n) => [`node_modules/${n}.js`, `${n}\n`]);
    const { file, files, not_kept } = await after(({ write }) =>
      write({ ...Object.fromEntries(packages), 'z.js': 'last\n' }),
    );
    expect([files.length, not_kept, file['z.js'].cut]).toEqual([EVIDENCE_LIMITS.files, 11, false]);
  });

  test("has nothing of Countersign's own data", async () => {
    const { file } = await after(({ write }) => write({ '.countersign/secrets.json': '{"postgres":"plain"}' }));
    expect(file['.countersign/secrets.json']).toMatchObject({ diff: null });
  });
});

test('has the commit messages, oldest first, masked and bounded', async () => {
  const repository = createRepository(root);
  repository.git('commit', '--allow-empty', '-m', `Round prices\n\nIt needs ${SECRET}. Grüße`);
  repository.write({ '.git/message': lines(50_000) });
  repository.git('commit', '--allow-empty', '-F', '.git/message');
  const { commits, commits_not_kept, head } = await patchOf(repository, { commit: true });
  expect(commits[0].message).toBe('Round prices\n\nIt needs [secret]. Grüße');
  expect(commits[1]).toEqual({ id: head, message: `${lines(50_000).slice(0, EVIDENCE_LIMITS.messageLength - 1)}…` });
  expect(commits_not_kept).toBe(0);
});

test('reads a linked worktree, and a repository with SHA-256', async () => {
  const { git, base, name } = createRepository(root);
  const folder = join(root, `${name}-linked`);
  git('worktree', 'add', folder);
  const other = inFolder(join(root, `${name}-sha256`));
  mkdirSync(other.folder);
  other.git('init', '--object-format=sha256');
  for (const repository of [
    { ...inFolder(folder), base },
    { ...other, base: other.commit(CART) },
  ]) {
    repository.commit({ 'src/cart.js': FIXED });
    repository.write({ untracked: 'new\n' });
    const { files, commits } = await patchOf(repository);
    expect([files.map(({ added }) => added), commits]).toEqual([
      [1, 1],
      [{ id: repository.git('rev-parse', 'HEAD'), message: 'A change' }],
    ]);
  }
});

test("has no content from outside the worker's root, where the repository reaches beyond that", async () => {
  const { folder, base, write } = createRepository(root, { 'work/a.txt': 'a\n', '.profile': 'private\n' });
  write({ 'work/a.txt': 'b\n', '.profile': 'more private\n', 'diary.txt': 'private\n' });
  const workspaceRoot = join(folder, 'work');
  const patch = await patchOf({ folder: workspaceRoot, base }, { workspaceRoot });
  expect(patch).toMatchObject({
    workspace: 'work',
    files: [{ path: '.profile', cut: true }, { path: 'diary.txt', cut: true }, { cut: false }],
  });
  expect(JSON.stringify(patch)).not.toContain('private');
});
