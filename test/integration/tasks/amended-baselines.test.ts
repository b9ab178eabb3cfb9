import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeFiles } from '../../support/files.ts';
import { startProduct, unique } from '../../support/product.ts';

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
