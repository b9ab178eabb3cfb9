import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { globSync } from 'glob';
import { expect, test } from 'vitest';

const NOT_OURS = ['**/node_modules/**', 'dist/**'];
const withoutCode = (path) => readFileSync(path, 'utf8').replace(/^```.*?^```/gms, '');

/** The anchors that GitHub gives to a page's headings. */
const anchorsOf = (path) =>
  [...withoutCode(path).matchAll(/^#+ (.+)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

function expectNoneBroken(links) {
  const isBroken = ({ page, anchor }) => !existsSync(page) || (anchor && !anchorsOf(page).includes(anchor));
  expect(links).not.toEqual([]);
  expect(links.filter(isBroken)).toEqual([]);
}

test('every relative link in the Markdown files leads to a file, and to its heading', () => {
  expectNoneBroken(
    globSync('{*,{docs,examples,client}/**/*}.md', { ignore: NOT_OURS }).flatMap((from) =>
      [...withoutCode(from).matchAll(/\]\((?!\w+:)([^)#]*)#?([^)]*)\)/g)].map(([, path, anchor]) => ({
        from,
        page: path ? join(dirname(from), path) : from,
        anchor,
      })),
    ),
  );
});

test('every page of the manual that the source names exists', () => {
  // Tests make up such paths for their own repositories, and fail by themselves if they read a page that is gone.
  const sources = globSync(['**/*.{ts,js,py,sql,yml,yaml,toml}', 'Dockerfile', '.ci/*'], {
    ignore: [...NOT_OURS, 'test/**'],
  });
  expectNoneBroken(
    sources.flatMap((from) =>
      [...readFileSync(from, 'utf8').matchAll(/(docs\/[\w-]+\.md)(?:#([\w-]+))?/g)].map(([, page, anchor]) => ({
        from,
        page,
        anchor,
      })),
    ),
  );
});
