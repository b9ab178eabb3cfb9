import { realpathSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import getPort from 'get-port';
import { describe, expect, test } from 'vitest';
import { references } from '../../criteria/references/references.ts';
import { toWorkerPath } from '../../criteria/workspace/workspace.ts';
import { git, writeFiles } from '../support/files.ts';
import { scratchFolder } from '../support/product.ts';
import { createRepository } from '../support/repository.ts';
import { redirectTo, startSite } from '../support/site.ts';

const top = realpathSync(await scratchFolder());
const CART = `// Prices are rounded once, at the end,
// so that no cent is lost.
export function total(items) {
\tconst limit = 100;
\tconst sum = items.reduce((a, b) => a + b, 0);
\treturn unsafe(sum, { limit, ...defaults });
}
`;
const { folder, base } = createRepository(top, {
  'src/cart.ts': CART,
  'src/index.ts': 'a\n',
  'lib/index.ts': 'b\n',
  'app/(shop)/[id].tsx': 'page\n',
  'docs/index.ts': 'c\nd\n',
  'docs/Q3 plan é.md':
    '\uFEFF# Plan\r\n\r\n## Costs & `risks`\r\nWe **won’t** ship [it](gone.md) in May.\r\n## Plan\r\n<a id="x1"></a>\r\n',
  'docs/utf16.txt': Buffer.from('\uFEFFone\ntwo\n', 'utf16le'),
  'docs/ja.txt': '価格は最後に丸めます。\n',
  'db/schema.sql': 'select 1;\n',
  'logo.png': Buffer.of(137, 0, 1),
  'hidden/a.test.ts': 'secret\n',
  '.env': 'KEY=1\n',
  '.countersign/dev.json': '{}\n',
  Makefile: 'all:\n',
});
writeFiles(top, { 'outside/there.txt': 'private\n' });
const links = {
  'alias.ts': 'src/cart.ts',
  out: '../outside',
  'to-there.txt': '../outside/there.txt',
  'to-absent.txt': '../outside/absent.txt',
  'loop.txt': 'loop.txt',
};
for (const [name, target] of Object.entries(links)) symlinkSync(target, join(folder, name));

const other = await startSite({ '/': 'not to be requested' });
const answers = (status, headers, body) => (_, response) => response.writeHead(status, headers).end(body);
const site = await startSite({
  '/a': answers(200, { 'content-type': 'text/html' }, '<p>Round <b>half</b>-even,\nR&amp;D says.</p>'),
  '/a/': redirectTo('/a'),
  '/b': '<p id="x">b</p>',
  '/guide': answers(200, { 'content-type': 'text/html' }, '<h2 id="café">A</h2><a id="user-content-usage"></a>'),
  '/private': redirectTo('/b'),
  '/away': redirectTo(other.origin),
  '/loop': redirectTo('/loop'),
  ...Object.fromEntries([403, 410, 429, 503].map((status) => [`/${status}`, answers(status, { 'retry-after': '2' })])),
});
const closed = `127.0.0.1:${await getPort()}`;

function check(text, min = 1, workspace = folder) {
  writeFiles(workspace, { 'docs/report.md': text });
  const context = {
    workspace: async () => workspace,
    hiddenRoot: join(folder, 'hidden'),
    toWorkerPath: toWorkerPath({ workspaceRoot: folder, hostRoot: '/home/ada/shop' }),
    httpHosts: [site.host, closed],
    mask: (text) => text,
    signal: new AbortController().signal,
  };
  return references.check({ path: 'docs/report.md', min }, context);
}
const found = (status, observed) => ({ status, observed: expect.stringContaining(observed) });
const asks = (observed) => ({ ...found('skipped', observed), question: expect.stringMatching(/^Are these.*\?$/) });
const ONE = { status: 'pass', observed: '1 different reference, all real' };
const fenced = (code) => `\n\n\`\`\`ts\n${code}\n\`\`\`\n`;

describe('files', () => {
  test.each([
    '`src/cart.ts:7`',
    '`./src/cart.ts:3-7`',
    '`src/cart.ts:4:80`',
    '`src/cart.ts:4:9-80`',
    '`src/cart.ts#L3–L4`',
    '`src\\cart.ts:3`',
    '`cart.ts:3`',
    '`../src/cart.ts:3`',
    `\`${folder}/src/cart.ts:3\``,
    '`/home/ada/shop/src/cart.ts:3`',
    '`alias.ts:3`',
    '`Makefile:1`',
    '`app/(shop)/[id].tsx:1`',
    '`docs/Q3 plan é.md:6`',
    '`docs/utf16.txt:2`',
    '`index.ts:2`',
    '[a](src/cart.ts)',
    '[a](../src/cart.ts?plain=1#L3-L7)',
    '[a](/src/cart.ts#L3C2-L4C5)',
    '[a](src/cart.ts:3)',
    `[a](file://${folder}/src/cart.ts#L3)`,
    '[`src/cart.ts:3`](../src/cart.ts)',
    '[a](../src/)',
    '![a](../logo.png)',
    '[a](Q3%20plan%20%C3%A9.md#costs--risks)',
    '[a](<Q3 plan é.md#plan-1>)',
    '[a](<Q3 plan é.md#x1>)',
    '[a][1]\n\n[1]: ../Makefile',
    'So.[^1]\n\n[^1]: `Makefile:1`\n\n[^2]: Ibid.',
    '\uFEFF# Title\r\n\r\n| a |\r\n|---|\r\n| `Makefile:1` |\r\n\r\n[up](#title)',
    '<details>\n`Makefile:1`\n</details>',
    '```markdown\n`Makefile:1`\n```',
  ])('%j is one real reference', async (text) => expect(await check(text)).toEqual(ONE));

  test.each([
    ['a\nb `src/tax.ts:3`', 'line 2: src/tax.ts:3: no such file'],
    ['`tax.py:3`', 'no such file'],
    ['`Dockerfile:3`', 'no such file'],
    ['`src/cart.ts:8`', 'only 7 lines'],
    ['`src/cart.ts:3,9`', 'only 7 lines'],
    ['`src/cart.ts:0`', 'count from 1'],
    ['`src/cart.ts:5-3`', 'goes upwards'],
    ['[a](src/cart.ts#L3-L8)', 'only 7 lines'],
    ['[a](src#L3)', 'a folder'],
    ['[a](cart.ts)', 'give the whole path, as in src/cart.ts'],
    ['[a](a%00b)', 'no such file'],
    ['[`src/tax.ts:3`](src/cart.ts)', 'no such file'],
    ['[a](<Q3 plan é.md#budget>)', 'no such heading'],
    ['[a](#nowhere)', 'no such heading'],
    ['[unused]: gone.md', 'no such file'],
    ['[a](src/)\n\n> See `gone.ts:1`', 'no such file'],
    [`\`${'a'.repeat(40)}\``, 'no such commit'],
  ])('%j fails, beside a real reference', async (text, observed) => {
    expect(await check(`${text}\n\n\`Makefile:1\``)).toMatchObject(found('fail', observed));
  });

  test.each([
    ...['localhost:3000', '12:30', 'Foo::bar', 'db:5432', 'node:20', '127.0.0.1:80', 'api.example.com:443'],
    ...[
      'http://localhost:3000',
      'ghcr.io/acme/app:1',
      'docker run -p 80:80',
      'items[1:2]',
      '2026-01-02T10:30',
      'f'.repeat(64),
    ],
  ])('`%s` is no reference', async (span) => {
    expect(await check(`\`${span}\` [me](mailto:a@example.com) <b@example.com>${fenced('x')}\n\`Makefile:1\``)).toEqual(
      ONE,
    );
  });

  test.each([
    ['`db.prod:5432`', 'may name something else'],
    ['`bitnami/redis:7`', 'may name something else'],
    ['`logo.png:1`', 'no text'],
    ['[a](src/cart.ts#total)', 'not checked'],
    ['[a](doi:10.1000/182)', 'only http and https'],
  ])('%s is a question', async (text, observed) => {
    expect(await check(`${text} \`Makefile:1\``)).toMatchObject(asks(observed));
  });

  test.each([
    ['../outside/there.txt', '../outside/absent.txt'],
    [`${top}/outside/there.txt`, `${top}/outside/absent.txt`],
    ['out/there.txt', 'out/absent.txt'],
    ['to-there.txt', 'to-absent.txt'],
    ['loop.txt', 'absent.txt'],
    ['hidden/a.test.ts', 'hidden/b.test.ts'],
    ['a.test.ts', 'b.test.ts'],
    ['.countersign/dev.json', '.countersign/secrets.json'],
    ['.git/config', '.git/absent'],
  ])('%s gets the same answer as %s', async (there, absent) => {
    const answer = async (path) => (await check(`[a](${path}#L1) \`${path}:1\``)).observed.replaceAll(path, 'PATH');
    expect(await answer(there)).toBe(await answer(absent));
    expect(await answer(there)).toContain('PATH#L1: no such file in the workspace');
  });
});

describe('min', () => {
  test('counts a place once in any spelling, and never the report itself', async () => {
    const same = '`src/cart.ts:3` `./src/cart.ts:3-3` `alias.ts:3:1` [a](../src/cart.ts#L3) [b](src/cart.ts)';
    const own = '`docs/report.md:1` [me](report.md) [top](#) [all](..)';
    expect(await check(`${same} ${own}`, 2)).toMatchObject(found('fail', '1 different reference of the 2 needed'));
    expect(await check(`${same} \`src/cart.ts:4\` \`${base}\``, 3)).toMatchObject(found('pass', '3 different'));
  });

  test('may be 0', async () => {
    expect(await check('Nothing.')).toMatchObject(found('fail', '0 different references of the 1 needed'));
    expect(await check('Nothing.', 0)).toMatchObject({ status: 'pass' });
  });

  test('too many references are refused before any is looked up', async () => {
    const text = `<${site.origin}/many> `.repeat(1001);
    expect(await check(text)).toMatchObject(found('fail', '1001 references, and the limit is 1000'));
    expect(site.requests.map(({ url }) => url)).not.toContain('/many');
  });
});

test('a report that is too long, or no text, is refused', async () => {
  expect(await check(`\`Makefile:1\`${' '.repeat(2_000_000)}`)).toMatchObject(found('fail', 'the limit'));
  expect(await check('`Makefile:1`\0')).toMatchObject(found('fail', 'no text'));
});

describe('quotes', () => {
  test.each([
    `\`src/cart.ts:4\`:${fenced('    const limit = 100;')}`,
    `\`src/cart.ts:5\` adds up:${fenced('items.reduce(\n  (a, b) => a + b,\n  0\n)')}`,
    `\`src/cart.ts:3\`${fenced('export function total(items) {\n  // ... the sum\n  return unsafe(…);\n}')}`,
    `\`src/cart.ts:6\`${fenced('function total(items) {\n...\n{ limit, ...defaults }')}`,
    `\`src/cart.ts:3-4\`${fenced('3 | export function total(items) {\n4 |   const limit = 100;')}`,
    '- `src/cart.ts:4`\n\n  > `const limit = 100`',
    '`src/cart.ts:1-2` says:\n> "Prices are rounded once, at the\n> end, so that no cent is lost."',
    '`src/cart.ts:1` says:\n> ...rounded once [...] no cent',
    "[The plan](<Q3 plan é.md>):\n> we won't ship it in May",
    '[The plan](<Q3 plan é.md#L4>):\n> We **won’t** ship [it](gone.md) in May.',
    '`src/cart.ts:2`\n> no cent is lost\n>\n> — Ada Lovelace',
    '`docs/ja.txt:1`\n> 最後に丸め',
    `\`${base}\`\n> A change`,
    `\`src/cart.ts:4\` is wrong.\n\nA fix:${fenced('const limit = 5;')}`,
    `Read [this](Makefile). Then run:${fenced('make test')}`,
    '`src/cart.ts:4`\n> [!NOTE]\n> My own words.',
  ])('%j is found', async (text) => expect(await check(text)).toEqual(ONE));

  test.each([
    [`\`src/cart.ts:4\`${fenced('const limit = 10')}`, 'not in the file'],
    [`\`src/cart.ts:6\`${fenced('safe(sum')}`, 'not in the file'],
    [`\`src/cart.ts:4\`${fenced('// const limit = 100;')}`, 'not in the file'],
    [`\`src/cart.ts:6\`${fenced('{ ...defaults }')}`, 'not in the file'],
    [`\`src/cart.ts:3-6\`${fenced('return ... const limit')}`, 'not in the file'],
    [`### \`src/cart.ts:3\`${fenced('const limit = 100;')}`, 'starts at line 4'],
    [`\`src/cart.ts:5\`${fenced('const limit = 100;')}`, 'starts at line 4'],
    [`[\`src/cart.ts:1\`](src/cart.ts)${fenced('const limit = 100;')}`, 'starts at line 4'],
    ['`src/cart.ts:4` and `docs/report.md:2`:\n> Invented.', 'not in the file'],
    ['[The plan](<Q3 plan é.md>):\n> We will ship it in May.', 'not in the file'],
  ])('%j fails', async (text, observed) => expect(await check(text)).toMatchObject(found('fail', observed)));

  test.each([
    [`\`src/cart.ts:4\` is wrong. It should be:${fenced('const limit = 5;')}`, 'not in the file'],
    [`Read [this](Makefile), and run:${fenced('make test')}`, 'not in the file'],
    [`\`${base}\`${fenced('+ a line')}`, "commit's message"],
    [`\`.env:1\`${fenced('KEY=1')}`, 'may hold secrets'],
    [`\`.env:1\`${fenced('KEY=2')}`, 'may hold secrets'],
  ])('%j is a question', async (text, observed) => expect(await check(text)).toMatchObject(asks(observed)));

  test('may be from any place of the paragraph', async () => {
    expect((await check(`\`src/cart.ts:4\`, unlike \`Makefile:1\`:${fenced('limit = 100')}`)).status).toBe('pass');
  });
});

test('a missing commit is a question where the history is not all there', async () => {
  git(top, 'clone', '--quiet', '--depth=1', `file://${folder}`, 'shallow');
  const text = `\`${'a'.repeat(40)}\``;
  expect(await check(text, 1, join(top, 'shallow'))).toMatchObject(asks('shallow'));
  expect(await check(text, 1, join(top, 'plain'))).toMatchObject(asks('no git repository'));
});

describe('links to other hosts', () => {
  test.each([
    ['/a', ONE],
    ['/a/', ONE],
    ['/gone', found('fail', '404')],
    ['/410', found('fail', '410')],
    ['/403', asks('403')],
    ['/private', asks('login page')],
    ['/loop', asks('redirects')],
    ['/away', asks(`a redirect to ${other.host}, which is not in`)],
    ['/429', { ...found('error', '429'), retry_after_ms: 2000 }],
    ['/503', found('error', '503')],
  ])('%s', async (path, expected) => expect(await check(`[a](${site.origin}${path})`)).toMatchObject(expected));

  test('a host that is not allowed is not requested, and one that is down is an error', async () => {
    expect(await check(`See ${other.origin}/.`)).toMatchObject(asks('COUNTERSIGN_HTTP_ALLOW'));
    expect(other.requests).toEqual([]);
    expect(await check(`<http://${closed}/>`)).toMatchObject(found('error', 'no answer'));
  });

  test('a page is requested and counted once', async () => {
    site.requests.length = 0;
    expect(await check(`<${site.origin}/b> [a](${site.origin}/b#x) ${site.origin}/b`)).toEqual(ONE);
    expect(site.requests).toHaveLength(1);
  });

  test('a quote is looked for on the page', async () => {
    expect(await check(`<${site.origin}/a>\n> Round half-even, R&D says`)).toEqual(ONE);
    expect(await check(`<${site.origin}/a>\n> Round half-up`)).toMatchObject(asks('not found on it'));
  });

  test('a failure comes before an error, and an error before a question', async () => {
    const open = `<${other.origin}> <${site.origin}/503>`;
    expect((await check(open)).status).toBe('error');
    expect(await check(`${open} \`gone.ts:1\``)).toMatchObject({ status: 'fail', evidence: { places: { length: 3 } } });
  });
});

test('an anchor that a page lacks is a question', async () => {
  for (const anchor of ['caf%C3%A9', 'usage']) expect(await check(`[a](${site.origin}/guide#${anchor})`)).toEqual(ONE);
  expect(await check(`[a](${site.origin}/guide#invented)`)).toMatchObject(asks('the anchor was not found'));
});
