import { execFileSync } from 'node:child_process';
import { mkdirSync, renameSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { writeFiles } from '../../support/files.ts';
import { withoutProbe } from '../../support/probe.ts';
import { refusal, scratchFolder, startProduct } from '../../support/product.ts';

const { operator, ada, workspace, create, look } = await startProduct();
const outside = await scratchFolder();
const at = (path) => join(workspace, path);
const file = (path, rest) => ({ type: 'file_exists', path, ...rest });

mkdirSync(at('service'));
writeFileSync(at('report.md'), '# Findings\n');
writeFileSync(at('..dots'), 'x');
writeFileSync(at('empty.txt'), '');
writeFileSync(at('service/out.txt'), 'x');
// The word straddles the end of the first chunk that is read.
writeFileSync(at('long.txt'), `${'x'.repeat(65_534)}größe${'x'.repeat(70_000)}`);
writeFileSync(join(outside, 'secret'), 'hunter2');
symlinkSync('report.md', at('inner-link'));
symlinkSync('../report.md', at('service/up'));
symlinkSync(join(outside, 'secret'), at('outer-link'));
symlinkSync(outside, at('outer-folder'));
symlinkSync('loop', at('loop'));
writeFiles(workspace, { '.countersign/dev.json': 'hunter2', 'secrets.json': '{}', 'postgres/init.sql': 'x' });
symlinkSync('.countersign/dev.json', at('token-link'));
execFileSync('mkfifo', [at('pipe')]);

test.each([
  [file('report.md'), 'pass', '11 bytes'],
  [file('..dots'), 'pass', '1 byte'],
  [file('inner-link'), 'pass', '11 bytes'],
  [file('report.md', { min_bytes: 12 }), 'fail', '11 bytes'],
  [file('report.md', { contains: 'Findings' }), 'pass', '11 bytes'],
  [file('report.md', { contains: 'Summary' }), 'fail', 'without that text'],
  [file('long.txt', { contains: 'größe' }), 'pass', 'bytes'],
  [file('empty.txt'), 'fail', '0 bytes'],
  [file('empty.txt', { min_bytes: 0 }), 'pass', '0 bytes'],
  [file('missing.md'), 'fail', 'no such file'],
  [file('loop'), 'fail', 'no such file'],
  [file('service'), 'fail', 'a directory'],
  [file('pipe', { min_bytes: 0, contains: 'x' }), 'fail', 'not a regular file'],
  [file('outer-link', { contains: 'hunter2' }), 'fail', 'out of the workspace'],
  [file('token-link', { contains: 'hunter2' }), 'fail', "Countersign's own"],
  [file('postgres/init.sql'), 'pass', '1 byte'],
  [file('outer-folder/secret'), 'fail', 'out of the workspace'],
])('%j is a %s', async (criterion, status, observed) => {
  expect(await look(criterion)).toMatchObject({ status, observed: expect.stringContaining(observed) });
});

test("a task's workspace is a folder below the root, and is the boundary", async () => {
  const status = async (path, folder) => (await look(file(path), '', { workspace: folder })).status;
  expect(await status('out.txt', 'service')).toBe('pass');
  expect(await status('out.txt', at('service'))).toBe('pass');
  expect(await status('up', 'service')).toBe('fail');
  expect(await status('out.txt', 'unmade')).toBe('fail');
  expect(await status('secret', outside)).toBe('error');
  expect(await status('secret', 'outer-folder')).toBe('error');
});

test('a path that names a way out is refused at creation', async () => {
  await refusal(create({ criteria: [file('../secret')] }), 'invalid', 'inside the workspace');
  await refusal(create({ criteria: [file('service/../../secret')] }), 'invalid', 'inside the workspace');
  await refusal(create({ criteria: [file(join(outside, 'secret'))] }), 'invalid', 'relative');
  await refusal(create({ workspace: '..' }), 'invalid', 'inside the workspace');
});

describe('with a glob', () => {
  const matching = (glob, rest) => ({ type: 'file_exists', glob, ...rest });
  writeFiles(workspace, { 'out/1.csv': 'id,total', 'out/2.csv': '', 'out/3.csv': 'id', 'node_modules/a/b.lock': 'x' });

  test.each([
    [matching('out/*.csv'), 'pass', 'out/3.csv: 2 bytes'],
    [matching('**/*.{csv,tsv}', { contains: 'total' }), 'pass', 'out/1.csv'],
    [matching('out/[23].csv', { contains: 'total' }), 'fail', 'out/3.csv: 2 bytes, without that text\nout/2.csv: 0'],
    [matching('out/*.pdf'), 'fail', 'no file matches'],
    [matching('ou*'), 'fail', 'out of the workspace'],
    [matching('serv*'), 'fail', 'no file matches'],
    [matching('pip?', { min_bytes: 0 }), 'fail', 'not a regular file'],
    [matching('**/*.lock'), 'fail', 'no file matches'],
    [matching('node_modules/**/*.lock'), 'pass', 'b.lock'],
  ])('%j is a %s', async (criterion, status, observed) => {
    expect(await look(criterion)).toMatchObject({ status, observed: expect.stringContaining(observed) });
  });

  test('files outside the workspace neither count nor are named', async () => {
    for (const [glob, folder] of [['outer-folder/*'], ['{..,none}/*.md', 'service'], [`{${outside},none}/*`]]) {
      const { status, observed } = await look(matching(glob), '', { workspace: folder });
      expect([status, observed]).toEqual(['fail', expect.not.stringMatching(/secret|report/)]);
    }
  });

  test('a match that cannot be read is an error, unless another will do', async () => {
    mkdirSync(at('latin'));
    writeFileSync(Buffer.from(at('latin/caf\xe9.txt'), 'latin1'), 'x');
    expect((await look(matching('latin/*.txt'))).status).toBe('error');
    writeFileSync(at('latin/a.txt'), 'x');
    expect((await look(matching('latin/*.txt'))).status).toBe('pass');
  });

  test('fresh takes only a file that was written since the claim', async () => {
    writeFiles(workspace, { 'daily/old.md': 'a', 'daily/postdated.md': 'a', 'moved.md': 'a' });
    utimesSync(at('daily/postdated.md'), new Date('2099-01-01'), new Date('2099-01-01'));
    const id = await create({ criteria: [matching('daily/*.md', { fresh: true })] });
    await refusal(ada.complete(id, { result: 'done' }), 'claim_required');
    await ada.claim(id);
    renameSync(at('moved.md'), at('daily/moved.md'));
    expect((await ada.complete(id, { result: 'done' })).state).toBe('rejected');
    writeFiles(workspace, { 'daily/new.md': 'a' });
    const { verification } = await ada.complete(`${id}.fix-1`, { result: 'done' });
    expect(verification.checks).toMatchObject([{ status: 'pass', observed: expect.stringContaining('daily/new.md') }]);
  });

  test('it takes the place of path, which stays literal', async () => {
    await refusal(create({ criteria: [{ type: 'file_exists' }] }), 'invalid', 'path: is required');
    await refusal(create({ criteria: [file('a', { glob: 'b' })] }), 'invalid', 'not both');
    await refusal(create({ criteria: [matching('../*')] }), 'invalid', 'inside the workspace');
    const { warnings } = await operator.create({ title: 'A', criteria: [file('out/*.csv')] });
    expect(withoutProbe(warnings)).toEqual([expect.stringContaining('use glob')]);
    expect((await look(file('out/*.csv'))).status).toBe('fail');
  });
});
