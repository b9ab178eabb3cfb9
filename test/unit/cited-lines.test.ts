import { realpathSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { citedLines } from '../../criteria/references/cited-lines.ts';
import { writeFiles } from '../support/files.ts';
import { scratchFolder } from '../support/product.ts';

const top = realpathSync(await scratchFolder());
const folder = join(top, 'work');
writeFiles(top, {
  'outside.txt': 'not for the judge\n',
  'work/src/cart.ts': 'one\r\ntwo\r\nthree\r\n',
  'work/docs/notes.md': 'a note\n',
  'work/.env': 'KEY=1\n',
  'work/long.txt': `${'x'.repeat(99)}\n`.repeat(1000),
});
symlinkSync('../outside.txt', join(folder, 'link.txt'));
const context = { workspace: async () => folder, signal: new AbortController().signal };

test('gives each cited place once, with its lines', async () => {
  const text = '`src/cart.ts:2-3`, [again](../src/cart.ts#L2-L3), [a note](notes.md#L1), `cart.ts:1` and `db:5432`';
  expect(await citedLines(text, { ...context, mask: (lines) => lines.replace('one', '***') }, 'docs/a.md')).toEqual({
    places: [
      { path: 'src/cart.ts', first: 2, last: 3, text: 'two\nthree', cut: false },
      { path: 'docs/notes.md', first: 1, last: 1, text: 'a note', cut: false },
      { path: 'src/cart.ts', first: 1, last: 1, text: '***', cut: false },
    ],
    more: false,
  });
});

test('leaves out what is outside the workspace, secret or not there', async () => {
  const text = `\`../outside.txt:1\` \`${top}/outside.txt:1\` \`link.txt:1\` \`.env:1\` \`src/cart.ts:4\` \`gone.ts:1\``;
  expect(await citedLines(text, context)).toEqual({ places: [], more: false });
});

test('is bounded, and says so', async () => {
  const cite = (last) => Array.from({ length: 200 }, (_, index) => `\`long.txt:${index + 1}${last}\``).join(' ');
  const many = await citedLines(cite(''), context);
  expect([many.places.length, many.more]).toEqual([100, true]);
  const long = await citedLines(cite('-1000'), context);
  expect(long.places.map(({ text, cut }) => [text.length, cut])).toEqual(Array(8).fill([8000, true]));
  expect(long.more).toBe(true);
});
