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
const REDIRECTS = {
  '/moved': '/up',
  '/up/': '/up',
  '/en/UP.html': '/up',
  '/away': `http://${forbidden}/`,
  '/loop': '/loop',
  '/file': 'file:///x',
};
const PAGES = {
  '/header': ['text/html; charset=ISO-8859-1', Buffer.from('publi\xe9, 5 \x80', 'latin1')],
  '/meta': ['text/html', Buffer.from('<meta charset="windows-1252">publi\xe9, 5 \x80', 'latin1')],
  '/utf-16': ['text/plain', Buffer.from('\uFEFFpublié, 5 €', 'utf16le')],
  '/decomposed': ['text/plain', 'publié, 5 €'.normalize('NFD')],
  '/large': ['text/plain; charset=nonsense', `${'é'.repeat(2_000_000)}publié, 5 €`],
};
const busyAt = [];
const mailbox = { status: 200, body: '' };
const allowed = await serve(({ url }, response) => {
  const pour = (error) => !error && response.write('x'.repeat(65_536), pour);
  if (url in REDIRECTS) response.writeHead(302, { location: REDIRECTS[url] }).end();
  else if (url === '/endless') pour();
  else if (url.startsWith('/mail'))
    mailbox.status ? response.writeHead(mailbox.status).end(mailbox.body) : response.destroy();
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
    ['/up/', {}, 'pass', `200 from http://${allowed}/up`],
    ['/en/UP.html', {}, 'pass', '200'],
    ['/moved', {}, 'skipped', `200 from http://${allowed}/up, which could also be a login page`],
    ['/moved', { body_contains: 'well' }, 'pass', 'with that text'],
    ['/away', { status: 302 }, 'pass', '302'],
    ['/loop', {}, 'fail', 'redirects'],
    ['/file', {}, 'error', 'a redirect to'],
    ['/endless', {}, 'pass', '200'],
    ['/endless', { body_contains: 'y' }, 'error', 'more than 16 MiB'],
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

  test('a redirect to what may be a login page waits for a person', async () => {
    const id = await create({ criteria: [{ type: 'http', url: `http://${allowed}/moved` }] });
    const { state, verification } = await ada.complete(id, { result: 'done' });
    expect([state, verification.checks[0].question]).toEqual(['pending_review', expect.stringContaining('redirects')]);
  });

  test('the body is kept as evidence, also with a wrong status', async () => {
    const at = (path, rest) => ({ type: 'http', url: `http://${allowed}${path}`, ...rest });
    const id = await create({ criteria: [at('/up', { body_contains: 'ill' }), at('/down')] });
    await ada.complete(id, { result: 'done' });
    const { checks } = await operator.evidence(id);
    expect(checks.map(({ output }) => output)).toEqual(['all is well', 'all is well']);
  });

  describe('an outage', () => {
    const sent = { type: 'http', url: `http://${allowed}/mail`, json: { field: 'sent', equals: true } };
    const NO_ANSWER = 0;

    test.each([
      ['after an answer at the claim', sent, 200, 503, 'error'],
      ['with no answer, after a 404 at the claim', sent, 404, NO_ANSWER, 'error'],
      ['without a claim', sent, undefined, 503, 'error'],
      ['at a path from the result', { ...sent, url: `${sent.url}/{{result.id}}` }, 200, 503, 'error'],
      ['at a URL from the result', { ...sent, url: '{{result.url}}' }, 200, 503, 'error'],
      ['that the task may be about', sent, 500, 503, 'fail'],
      ['where only the status is checked', { type: 'http', url: sent.url }, 200, 503, 'fail'],
    ])('%s', async (_, criterion, atClaim, later, status) => {
      const id = await create({ criteria: [criterion] });
      Object.assign(mailbox, { status: atClaim, body: '{"sent": false}' });
      if (atClaim) await ada.claim(id);
      mailbox.status = later;
      const result = JSON.stringify({ id: 7, url: sent.url });
      await ada.complete(id, { result, wait: 0 });
      if (status === 'fail') {
        await expect.poll(async () => (await operator.get(id)).verification?.checks[0].status).toBe('fail');
        return;
      }
      await expect.poll(() => events(id, 'check_error')).not.toEqual([]);
      Object.assign(mailbox, { status: 200, body: '{"sent": true}' });
      await expect.poll(() => operator.get(id)).toMatchObject({ state: 'verified', attempts: 1 });
    });

    test('at the claim is still known after an amendment of another criterion', async () => {
      const id = await create({ criteria: [sent] });
      mailbox.status = 503;
      await ada.claim(id);
      await operator.amend(id, { criteria: [{ type: 'no_error' }, sent], reason: 'One more check.' });
      expect((await ada.check(id)).checks[1]).toMatchObject(found('fail', '503'));
    });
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
    ['\uFEFF{"rows": 3}', 'pass', 'it fits'],
    ['Done:\n```json\n{"rows": 3}\n```\nI ran:\n```sh\n[ -f a ]\n```', 'pass', 'it fits'],
    ['```json\n{"rows": 0}\n```\n```json\n{"rows": 3}\n```', 'fail', '2 code fences of JSON'],
  ])('the result %s is a %s', async (result, status, observed) => {
    expect(await look(fits(), result)).toMatchObject(found(status, observed));
  });

  test.each([
    [{ multipleOf: 0.01 }, '19.99', found('pass', 'fits')],
    [{ multipleOf: 0.01 }, '1234567.89', found('pass', 'fits')],
    [{ multipleOf: 0.01 }, '19.991', found('fail', 'a multiple of 0.01')],
    [{ multipleOf: 2 }, '4503599627370497', found('fail', 'a multiple of 2')],
    [{ type: 'integer', minimum: 1 }, '1234567890123456789', found('pass', 'fits')],
    [{ multipleOf: 2 }, '1234567890123456789', found('error', 'too many digits')],
    [{ maximum: 2 ** 53 }, '9007199254740993', found('error', 'too many digits')],
    [{ uniqueItems: true }, '[1234567890123456789, 1234567890123456788]', found('error', 'too many digits')],
    [{ uniqueItems: true }, '[1234567890123456789, 1234567890123456789]', found('fail', 'duplicate')],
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
    writeFiles(workspace, { 'fenced.json': '```json\n{"rows": 3}\n```' });
    expect(await look(fits({ path: 'fenced.json' }))).toMatchObject(found('fail', 'not JSON'));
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
