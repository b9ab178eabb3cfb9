import { once } from 'node:events';
import { createServer } from 'node:http';
import getPort from 'get-port';
import { afterAll, describe, expect, test } from 'vitest';
import { writeFiles } from '../../support/files.ts';
import { withoutProbe } from '../../support/probe.ts';
import { refusal, startProduct } from '../../support/product.ts';

async function serve(handle) {
  const server = createServer(handle);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  afterAll(() => server.close().closeAllConnections());
  return `127.0.0.1:${server.address().port}`;
}

let trespasses = 0;
const forbidden = await serve((_, response) => response.end(`${++trespasses}`));
const closed = `127.0.0.1:${await getPort()}`;
const REDIRECTS = { '/moved': '/up', '/away': `http://${forbidden}/`, '/loop': '/loop', '/file': 'file:///x' };
const PAGES = {
  '/header': ['text/html; charset=ISO-8859-1', Buffer.from('publi\xe9, 5 \x80', 'latin1')],
  '/meta': ['text/html', Buffer.from('<meta charset="windows-1252">publi\xe9, 5 \x80', 'latin1')],
  '/utf-16': ['text/plain', Buffer.from('\uFEFFpublié, 5 €', 'utf16le')],
  '/decomposed': ['text/plain', 'publié, 5 €'.normalize('NFD')],
  '/large': ['text/plain; charset=nonsense', `${'é'.repeat(200_000)}publié, 5 €`],
};
const busyAt = [];
const allowed = await serve(({ url }, response) => {
  const pour = (error) => !error && response.write('x'.repeat(65_536), pour);
  if (url in REDIRECTS) response.writeHead(302, { location: REDIRECTS[url] }).end();
  else if (url === '/endless') pour();
  else if (url === '/events') response.write('all is well');
  else if (url === '/busy') response.writeHead(busyAt.push(Date.now()) > 1 ? 200 : 429, { 'retry-after': '2' }).end();
  else if (url in PAGES) response.writeHead(200, { 'content-type': PAGES[url][0] }).end(PAGES[url][1]);
  else if (url !== '/hang') response.writeHead(url === '/up' ? 200 : 503).end('all is well');
});

const { operator, ada, workspace, create, events, look } = await startProduct({
  configure: () => ({ COUNTERSIGN_HTTP_ALLOW: `${allowed}, ${closed}` }),
});
const found = (status, observed) => ({ status, observed: expect.stringContaining(observed) });

describe('http', () => {
  test.each([
    ['/up', {}, 'pass', '200'],
    ['/down', {}, 'fail', '503'],
    ['/down', { status: 503, body_contains: 'well' }, 'pass', 'with that text'],
    ['/up', { body_contains: 'ill' }, 'fail', 'all is well'],
    ['/moved', {}, 'pass', `200 from http://${allowed}/up`],
    ['/away', { status: 302 }, 'pass', '302'],
    ['/loop', {}, 'fail', 'redirects'],
    ['/file', {}, 'error', 'a redirect to'],
    ['/endless', {}, 'pass', '200'],
    ['/endless', { body_contains: 'y' }, 'fail', 'the first MiB'],
    ['/events', { body_contains: 'well' }, 'pass', 'with that text'],
    ...Object.keys(PAGES).map((path) => [path, { body_contains: 'publié, 5 €' }, 'pass', 'with that text']),
    ['/hang', { timeout: '200ms' }, 'fail', 'timeout'],
  ])('%s with %j is a %s', async (path, rest, status, observed) => {
    expect(await look({ type: 'http', url: `http://${allowed}${path}`, ...rest })).toMatchObject(
      found(status, observed),
    );
  });

  test('a host that is not on the list is never asked, not by a redirect either', async () => {
    for (const url of [`http://${forbidden}/`, `http://${allowed}/away`]) {
      expect(await look({ type: 'http', url })).toMatchObject(found('error', `${forbidden}, which is not in`));
    }
    expect(trespasses).toBe(0);
    await refusal(create({ criteria: [{ type: 'http', url: `http://${allowed}@${forbidden}/` }] }), 'invalid', 'url');
  });

  test('429 costs no attempt, and the site is asked again only after its Retry-After', async () => {
    const id = await create({ criteria: [{ type: 'http', url: `http://${allowed}/busy` }] });
    expect(await ada.complete(id, { result: 'done' })).toMatchObject({ state: 'verified', attempts: 1 });
    expect(await events(id, 'check_error')).toMatchObject([{ summary: expect.stringContaining('429') }]);
    expect(busyAt[1] - busyAt[0]).toBeGreaterThan(1900);
  });

  test('a service that is not up is a fail', async () => {
    expect(await look({ type: 'http', url: `http://${closed}/` })).toMatchObject(found('fail', 'ECONNREFUSED'));
  });
});

describe('json_schema', () => {
  const schema = {
    type: 'object',
    required: ['rows'],
    properties: { rows: { type: 'integer', minimum: 1 }, day: { type: 'string', format: 'date' } },
    additionalProperties: false,
  };
  const fits = (rest) => ({ type: 'json_schema', schema, ...rest });

  test.each([
    ['{"rows": 3, "day": "2030-01-31"}', 'pass', 'it fits'],
    [
      '{"rows": 0, "day": "2030-02-31", "x": 1}',
      'fail',
      'properties (x), /day must match format "date", /rows must be >= 1',
    ],
    ['All 3 rows are done', 'fail', 'not JSON'],
  ])('the result %s is a %s', async (result, status, observed) => {
    expect(await look(fits(), result)).toMatchObject(found(status, observed));
  });

  test.each([
    [{ multipleOf: 0.01 }, '19.99', found('pass', 'fits')],
    [{ multipleOf: 0.01 }, '1234567.89', found('pass', 'fits')],
    [{ multipleOf: 0.01 }, '19.991', found('fail', 'a multiple of 0.01')],
    [{ multipleOf: 2 }, '4503599627370497', found('fail', 'a multiple of 2')],
    [{ enum: ['open', 'shut'] }, '"ajar"', found('fail', '["open","shut"]')],
  ])('%j with %s', async (given, result, expected) => {
    expect(await look(fits({ schema: given }), result)).toMatchObject(expected);
  });

  test('with a path it reads that file, and not the result', async () => {
    writeFiles(workspace, { 'out.json': '\uFEFF{"rows": "3"}' });
    const draft7 = { ...schema, $schema: 'http://json-schema.org/draft-07/schema#' };
    expect(await look(fits({ path: 'out.json', schema: draft7 }), '{"rows": 3}')).toMatchObject(
      found('fail', 'integer'),
    );
    expect(await look(fits({ path: 'none.json' }), '{"rows": 3}')).toMatchObject(found('fail', 'no such file'));
  });

  test('a pattern that backtracks for ever ends at the timeout', async () => {
    const criterion = fits({ schema: { pattern: '^(a+)+$' }, timeout: '1s' });
    expect(await look(criterion, `"${'a'.repeat(60)}b"`)).toMatchObject(found('error', 'timeout'));
  });

  test('a schema that could not work is refused, and a keyword that means nothing is warned of', async () => {
    for (const broken of [{ type: 'objekt' }, { $ref: `http://${forbidden}/` }, { $async: true }, { const: '\0' }]) {
      await refusal(create({ criteria: [fits({ schema: broken })] }), 'invalid', 'schema');
    }
    const { warnings } = await operator.create({ title: 'A typo', criteria: [fits({ schema: { requierd: ['a'] } })] });
    expect(withoutProbe(warnings)).toEqual([expect.stringContaining('requierd')]);
    const untyped = await operator.create({ title: 'No type', criteria: [fits({ schema: { required: ['a'] } })] });
    expect(withoutProbe(untyped.warnings)).toEqual([expect.stringContaining('has no type')]);
  });
});

test('a worker that has not turned commands on gives an error, and runs nothing', async () => {
  expect(await look({ type: 'command', run: 'echo x > ran' })).toMatchObject(found('error', '--allow-commands'));
  expect((await look({ type: 'file_exists', path: 'ran' })).status).toBe('fail');
});

test('json_schema fails JSON that nests past its limit, and takes what is within it', async () => {
  const nested = (levels) => '['.repeat(levels) + ']'.repeat(levels);
  const criterion = { type: 'json_schema', schema: { type: 'array', items: { $ref: '#' } } };
  expect(await look(criterion, nested(130_000))).toMatchObject(found('fail', 'deeper than 1000 levels'));
  expect((await look(criterion, nested(1000))).status).toBe('pass');
});
