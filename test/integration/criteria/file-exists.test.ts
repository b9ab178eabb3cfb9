import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { refusal, scratchFolder, startProduct } from '../../support/product.ts';

const { workspace, create, look } = await startProduct();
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
