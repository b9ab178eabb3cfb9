import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeFiles } from '../../support/files.ts';
import { startProduct, unique } from '../../support/product.ts';
import { createRepository } from '../../support/repository.ts';

const { operator, ada, workspace } = await startProduct({
  configure: () => ({ COUNTERSIGN_ALLOW_COMMANDS: 'true' }),
});
const done = { result: 'done' };

function folderWith(files) {
  const folder = join(workspace, unique('folder'));
  writeFiles(folder, { '.keep': '', ...files });
  return folder;
}

test.each([
  ['alone', 1],
  ['with a second claim that comes after it', 2],
])('a baseline during which `apply` changes the params is taken again, %s', async (_, claims) => {
  const folder = folderWith({ 'old.txt': 'old', 'new.txt': 'new' });
  const spec = (file) => ({
    id: folder.split('/').at(-1),
    title: 'Leave a file alone',
    workspace: folder,
    params: { file },
    criteria: [
      { type: 'command', run: 'touch began; until test -e go; do sleep 0.1; done' },
      { type: 'files_unchanged', paths: ['{{params.file}}'] },
    ],
  });
  const { id } = spec('');
  await operator.apply({ tasks: [spec('old.txt')] });
  const claiming = [ada.claim(id)];
  await expect.poll(() => existsSync(join(folder, 'began'))).toBe(true);
  await operator.apply({ tasks: [spec('new.txt')] });
  if (claims === 2) claiming.push(ada.claim(id));
  const settled = Promise.allSettled(claiming);
  writeFiles(folder, { go: '' });

  const outcomes = (await settled).map(({ value, reason }) => value?.state ?? reason.code);
  expect(outcomes.sort()).toEqual(['already_claimed', 'in_progress'].slice(-claims));
  expect(await ada.complete(id, done)).toMatchObject({ state: 'verified' });
});

test("a reopened task's guard asks about a change that others may have made, and still fails before that", async () => {
  const folder = folderWith({ 'shared.txt': 'old' });
  const criteria = [
    { type: 'files_unchanged', paths: ['shared.txt'], critical: true },
    { type: 'file_exists', path: 'report.md' },
  ];
  const { id } = await operator.create({ title: 'Write the report', workspace: folder, criteria });
  await ada.claim(id);
  writeFiles(folder, { 'report.md': 'x', 'shared.txt': 'the agent' });
  expect((await ada.check(id, done)).verdict).toBe('FAIL');
  writeFiles(folder, { 'shared.txt': 'old' });
  expect(await ada.complete(id, done)).toMatchObject({ state: 'verified' });

  writeFiles(folder, { 'shared.txt': 'a colleague, weeks later' });
  const { correction_task_id: fix } = await operator.reopen(id, { reason: 'A figure is wrong' });
  await ada.claim(fix);
  const asks = {
    status: 'skipped',
    question: expect.stringContaining('others'),
    observed: expect.stringContaining('shared.txt'),
  };
  expect((await ada.check(fix, done)).checks[0]).toMatchObject(asks);
  expect(await ada.complete(fix, done)).toMatchObject({
    state: 'pending_review',
    verification: { checks: [asks, {}] },
  });
  expect(await operator.approve(fix, { reason: 'That was Kim' })).toMatchObject({ state: 'verified' });
});

test('in a reopened task, work that is missing is a failure and no question', async () => {
  const { name, write } = createRepository(workspace, { 'report.md': 'old' });
  const criteria = [{ type: 'files_changed', must: ['report.md'] }];
  const { id } = await operator.create({ title: 'Update the report', workspace: name, criteria });
  await ada.claim(id);
  write({ 'report.md': 'new' });
  await ada.complete(id, done);
  const { correction_task_id: fix } = await operator.reopen(id, { reason: 'It was undone' });
  await ada.claim(fix);
  write({ 'report.md': 'old' });
  expect((await ada.check(fix, done)).checks).toMatchObject([{ status: 'fail' }]);
});
