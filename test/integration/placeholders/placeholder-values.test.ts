// A value is always data, in a query, a URL, a path and a command.
import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { track } from '../../../operations/journal/track.ts';
import { writeFiles } from '../../support/files.ts';
import { withoutProbe } from '../../support/probe.ts';
import { refusal, scratchFolder, startProduct } from '../../support/product.ts';
import { startSite } from '../../support/site.ts';
import { counting } from '../../support/source.ts';
import { changes } from '../../support/tracked-source.ts';

const [site, unlisted] = [await startSite({ '/': 'home', '/posts/': 'all posts' }), await startSite({ '/': 'home' })];
const { operator, ada, db, env, workspace, create, look } = await startProduct({
  configure: () => ({ COUNTERSIGN_ALLOW_COMMANDS: 'true', COUNTERSIGN_HTTP_ALLOW: site.host }),
});
const outside = await scratchFolder();
await db.query('create table notes (id int generated always as identity primary key, body text, day date)');

const found = (status, observed = '') => ({ status, observed: expect.stringContaining(observed) });
const lookWith = (criterion, value) => look(criterion, JSON.stringify({ value }));
const warningsOf = async (criterion, params = {}) =>
  withoutProbe((await operator.create({ title: 'A', criteria: [criterion], params })).warnings);

const AWKWARD = [
  `O'Brien' or '1' = '1`,
  '"; touch proof; echo "$(touch proof)`touch proof`',
  '$1 $& {{task_id}} {{result.value}}',
  '50% a&b=c?d#e@f',
  '*',
  '[a-z]{a,b}!(x)+(y)',
  '-n größe 日本 🙂',
];

describe.each(AWKWARD)('%s', (value) => {
  const both = async (criterionFor) => [
    await look(criterionFor('params'), '', { params: { value } }),
    await lookWith(criterionFor('result'), value),
  ];
  const statuses = async (criterionFor) => (await both(criterionFor)).map(({ status }) => status);

  test('is bound in a query, in quotes or not', async () => {
    await db.query('insert into notes (body) values ($1), ($2)', [value, 'another']);
    const query = (from) => `select count(*) from notes where body = {{${from}.value}} or body = '{{ ${from}.value }}'`;
    expect(await statuses((from) => counting(query(from), { min: 1, max: 1 }))).toEqual(['pass', 'pass']);
  });

  test('is encoded in a URL', async () => {
    await both((from) => ({ type: 'http', url: `${site.origin}/posts/{{${from}.value}}?q={{${from}.value}}` }));
    const received = site.requests.slice(-2).map(({ url }) => {
      const { pathname, searchParams } = new URL(url, site.origin);
      return [pathname.split('/').map(decodeURIComponent), [...searchParams]];
    });
    expect(received).toEqual(Array(2).fill([['', 'posts', value], [['q', value]]]));
  });

  test('names one file, in a path and in a glob', async () => {
    const folder = `names/${AWKWARD.indexOf(value)}`;
    const path = (from) => ({ type: 'file_exists', path: `${folder}/{{${from}.value}}.md` });
    const glob = (from) => ({ type: 'file_exists', glob: `${folder}/{{${from}.value}}.{md,txt}` });
    writeFiles(workspace, { [`${folder}/aay.md`]: 'another' });
    expect([...(await statuses(path)), ...(await statuses(glob))]).toEqual(Array(4).fill('fail'));
    writeFiles(workspace, { [`${folder}/${value}.md`]: 'this one' });
    expect([...(await statuses(path)), ...(await statuses(glob))]).toEqual(Array(4).fill('pass'));
  });

  test("reaches a command as a variable's value", async () => {
    const run = (from) => `printf '<%s>' "$COUNTERSIGN_${from.toUpperCase()}_VALUE"`;
    const printing = (from) => ({ type: 'command', run: run(from), output_contains: `<${value}>` });
    expect(await statuses(printing)).toEqual(['pass', 'pass']);
    expect(existsSync(join(workspace, 'proof'))).toBe(false);
  });
});

describe('a field of the result', () => {
  // Each of these would pass with an empty or a null value.
  const criteria = [
    counting('select count(*) from notes where body = {{result.value}}', { max: 0 }),
    { type: 'http', url: `${site.origin}/posts/{{result.value}}` },
    { type: 'file_exists', glob: '**/*{{result.value}}' },
    { type: 'command', run: 'echo "$COUNTERSIGN_RESULT_VALUE"' },
  ];

  test('is read from a code fence, with all of its 19 digits', async () => {
    const id = '1234567890123456789';
    site.pages[`/posts/${id}`] = 'there';
    const exact = [
      counting(`select count(*) where {{result.id}} = ${id}`, { min: 1 }),
      { type: 'http', url: `${site.origin}/posts/{{result.id}}` },
      { type: 'command', run: `test "$COUNTERSIGN_RESULT_ID" = ${id}` },
    ];
    const result = `It is published:\n\`\`\`json\n{"id": ${id}}\n\`\`\``;
    expect((await ada.complete(await create({ criteria: exact }), { result })).state).toBe('verified');
  });

  test.each([
    ['', 'not a JSON object'],
    ['Done: {"value": "a"}', 'not a JSON object'],
    ['["a"]', 'not a JSON object'],
    ['{"other": "a"}', 'value is missing'],
    ['{"value": null}', 'is not a text'],
    ['{"value": ["a"]}', 'is not a text'],
    ['{"value": " "}', 'is empty'],
    ['{"value": "a\\u0000"}', 'NUL'],
    ['{"value": "\\ud800"}', 'surrogate'],
    [`{"value": "${'a'.repeat(4001)}"}`, 'longer than 4000'],
  ])('that is unusable is a fail: case %#, %.30s', async (result, cause) => {
    const { state, verification } = await ada.complete(await create({ criteria }), { result });
    expect(state).toBe('rejected');
    expect(verification.checks).toMatchObject(criteria.map(() => found('fail', cause)));
  });

  test.each([
    ['post.id', '7'],
    ['items.1.id', '2'],
    ['items[0].id', '1'],
    ['a.b', '5'],
  ])('may be nested, as %s', async (name, observed) => {
    const result = JSON.stringify({ post: { id: 7 }, items: [{ id: 1 }, { id: '2' }], 'a.b': 5 });
    expect(await look(counting(`select {{result.${name}}}::int`, { min: 1 }), result)).toMatchObject({ observed });
  });

  test('is never an inherited property', async () => {
    expect(await look(counting('select length({{result.constructor.name}})', { min: 0 }), '{}')).toMatchObject(
      found('fail', 'is missing'),
    );
  });
});

describe('in a query', () => {
  test('a value takes the type that the query needs', async () => {
    const query = `select count(*) where {{date}} = ({{started_at}} at time zone 'UTC')::date
      and {{params.limit}} > 1.5 and {{params.on}} and {{params.age}}::interval > '1 day'`;
    const params = { limit: 2, on: true, age: '2 days' };
    expect(await look(counting(query, { min: 1 }), '', { params })).toMatchObject(found('pass'));
  });

  test('a value of the wrong type is the fault of whoever gave it', async () => {
    const byId = (from) => counting(`select count(*) from notes where body <> {{task_id}} and id = {{${from}.value}}`);
    expect(await lookWith(byId('result'), 'seven')).toMatchObject(found('fail', 'cannot use {{result.value}}'));
    expect(await look(byId('params'), '', { params: { value: 'seven' } })).toMatchObject(found('error', 'seven'));
  });

  test.each([
    `select count(*) from notes where body like '%{{params.value}}%'`,
    `select count(*) from notes where body like '%{{params.value}}%' and day = {{date}}`,
    `select count(*) from notes where day = date '{{date}}'`,
    'select count(*) from {{params.value}}',
  ])('%s is refused, with the way to write it', (query) =>
    refusal(create({ criteria: [counting(query)], params: { value: 'notes' } }), 'invalid', 'bound parameter'),
  );

  test("sql_changes binds values in its conditions, the result's included", async () => {
    await db.query(`create table tickets (id int primary key, owner text); insert into tickets values (1), (2)`);
    await track(env.DATABASE_URL, { tables: ['tickets'] });
    const where = 'id = {{result.id}} and owner = {{params.owner}}';
    const criteria = [changes([{ table: 'tickets', change: 'update', where, count: 1 }])];
    const { id, warnings } = await operator.create({ title: 'A', criteria, params: { owner: "O'Brien" } });
    expect([warnings, (await ada.claim(id)).baseline.warnings]).toEqual([[], []]);
    await db.query(`update tickets set owner = 'O''Brien' where id = 2`);

    const check = async (result) => (await ada.check(id, { result })).checks[0];
    expect(await check(undefined)).toMatchObject(found('skipped'));
    expect(await check('{}')).toMatchObject(found('fail', 'id is missing'));
    expect(await check('{"id": 1}')).toMatchObject(found('fail', 'Not expected'));
    expect(await check('{"id": "2 or true"}')).toMatchObject(found('fail', 'cannot use {{result.id}}'));
    expect(JSON.stringify(await operator.diff(id))).toContain('"expected":false');
    expect((await ada.complete(id, { result: '{"id": 2}' })).state).toBe('verified');
    expect(JSON.stringify(await operator.diff(id, { values: true }))).toContain('"expected":true');
  });
});

describe('in a URL', () => {
  const whole = { type: 'http', url: '{{result.value}}' };

  test('a whole URL has to be on the allow-list', async () => {
    expect(await lookWith(whole, ` ${site.origin}/ `)).toMatchObject(found('pass'));
    expect(await lookWith(whole, unlisted.origin)).toMatchObject(found('error', 'COUNTERSIGN_HTTP_ALLOW'));
    expect(unlisted.requests).toEqual([]);
  });

  test.each(['/posts/', 'ftp://127.0.0.1/', `http://${site.host}@${unlisted.host}/`])('%s is a fail', async (value) => {
    expect(await lookWith(whole, value)).toMatchObject(found('fail', 'not an http(s) URL'));
  });

  test.each(['.', '..', '/', 'a/../..'])('%s cannot lead to another page', async (value) => {
    const post = { type: 'http', url: `${site.origin}/posts/{{result.value}}` };
    expect(await lookWith(post, value)).toMatchObject(found('fail', 'dots and slashes'));
  });

  test('a value may be the start of a URL, but cannot cut off the rest', async () => {
    const posts = { type: 'http', url: '{{result.value}}/posts/', body_contains: 'all posts' };
    expect(await lookWith(posts, `${site.origin}/`)).toMatchObject(found('pass'));
    expect(await lookWith(posts, `${site.origin}/#`)).toMatchObject(found('fail', 'a query or a fragment'));
  });

  test('a value may be the port, but cannot end the host', async () => {
    const onPort = { type: 'http', url: 'http://127.0.0.1:{{result.value}}/' };
    expect(await lookWith(onPort, Number(new URL(site.origin).port))).toMatchObject(found('pass'));
    expect(await lookWith(onPort, `1@${site.host}`)).toMatchObject(found('fail', 'not an http(s) URL'));
  });
});

describe('in a path', () => {
  writeFiles(outside, { secret: '{}' });
  writeFiles(workspace, { 'out/deep/a.json': '{}' });
  symlinkSync(outside, join(workspace, 'link'));
  const path = '{{result.value}}';

  test.each([
    ['out/deep/a.json', 'pass', ''],
    ['out/../../secret', 'fail', 'inside the workspace'],
    [join(outside, 'secret'), 'fail', 'relative to the workspace'],
    ['link/secret', 'fail', 'out of the workspace'],
    ['out\\deep', 'fail', 'backslash'],
    ['a'.repeat(300), 'fail', 'no '],
  ])('case %#: %.20s', async (value, status, observed) => {
    const criteria = [
      { type: 'file_exists', path },
      { type: 'file_exists', glob: path },
      { type: 'json_schema', path, schema: { type: 'object' } },
    ];
    const { checks } = await ada.check(await create({ criteria }), { result: JSON.stringify({ value }) });
    expect(checks).toMatchObject(criteria.map(() => found(status, observed)));
  });

  test("a command's cwd stays in the workspace", async () => {
    const listing = { type: 'command', run: 'ls', cwd: path, output_contains: 'a.json' };
    expect(await lookWith(listing, 'out/deep')).toMatchObject(found('pass'));
    expect(await lookWith(listing, '..')).toMatchObject(found('fail', 'inside the workspace'));
    expect(await lookWith(listing, 'link')).toMatchObject(found('fail', 'out of the workspace'));
  });

  test('a param that leaves the workspace is refused at creation', () => {
    const criteria = [{ type: 'file_exists', path: '{{params.folder}}/secret' }];
    return refusal(create({ criteria, params: { folder: outside } }), 'invalid', 'path: .*relative to the workspace');
  });
});

describe('a command', () => {
  test('gets every value, also when only its script reads them', async () => {
    writeFiles(workspace, { 'show.sh': 'env | grep ^COUNTERSIGN_ | sort | cut -d_ -f2- | xargs' });
    const id = await create({ criteria: [{ type: 'command', run: 'sh show.sh' }], params: { dryRun: false } });
    const { date, started_at } = await ada.claim(id);
    const { verification } = await ada.complete(id, { result: '{"post-id": 7, "list": []}' });
    expect(verification.checks[0].observed).toContain(
      `DATE=${date} PARAMS_DRYRUN=false RESULT_POST_ID=7 STARTED_AT=${started_at} TASK_ID=${id}`,
    );
  });

  test('finds a field in any case, unless two disagree, and may have a default', async () => {
    const printing = (variable) => ({ type: 'command', run: `echo "${variable}"`, output_contains: 'seven' });
    const postId = printing('$COUNTERSIGN_RESULT_POSTID');
    expect(await look(postId, '{"postId": "seven"}')).toMatchObject(found('pass'));
    expect(await look(postId, '{"postId": "seven", "postid": "six"}')).toMatchObject(found('fail', 'one clear field'));
    expect(await look(printing(`\${COUNTERSIGN_RESULT_POSTID:-seven}`), 'done')).toMatchObject(found('pass'));
  });
});

describe('at creation', () => {
  test.each([
    [counting('select count(*) from notes where body = {{taskid}}'), 'unknown placeholder {{taskid}}'],
    [counting(`select count(*) from notes where body = '{{param.value}}'`), 'unknown placeholder {{param.value}}'],
    [{ type: 'http', url: `${site.origin}/?q={{params.other}}` }, 'unknown placeholder {{params.other}}'],
    [{ type: 'command', run: 'echo "$COUNTERSIGN_PARAMS_OTHER"' }, 'no param sets $COUNTERSIGN_PARAMS_OTHER'],
  ])('%j gets a warning, and is an error later', async (criterion, warning) => {
    expect(await warningsOf(criterion, { value: 'a' })).toEqual([expect.stringContaining(warning)]);
    expect(await look(criterion, '', { params: { value: 'a' } })).toMatchObject(found('error', 'unknown placeholder'));
  });

  test.each([
    [{ type: 'file_exists', path: '{{project}}/a.md' }, 'it is taken as it is written'],
    [{ type: 'command', run: 'test -f {{date}}.md' }, 'write "$COUNTERSIGN_DATE"'],
    [{ type: 'result_contains', pattern: '{{date}}' }, '{{date}} in pattern is taken as it is written'],
    [{ type: 'file_exists', path: 'a', contains: '{{date}}' }, '{{date}} in contains is taken as it is written'],
    [{ type: 'http', url: 'https://example.com{{result.path}}' }, 'put a / before it'],
  ])('%j gets a warning', async (criterion, warning) => {
    expect(await warningsOf(criterion)).toEqual([expect.stringContaining(warning)]);
  });

  test('other braces, and patterns, stay text', async () => {
    writeFiles(workspace, { '{{project}}/a.md': 'Made on {{date}}' });
    const template = { type: 'file_exists', path: '{{project}}/a.md', contains: '{{date}}' };
    expect(await look(template)).toMatchObject(found('pass'));
    expect(await look(counting(`select cardinality('{{a,b}}'::text[])`, { min: 2 }))).toMatchObject(found('pass'));
  });

  test.each([
    [['a'], 'names with their values'],
    [{ a: null }, 'params.a: needs a text, a number'],
    [{ a: { b: 1 } }, 'params.a: needs a text, a number'],
    [{ a: 'x'.repeat(2001) }, 'at most 2000'],
    [{ a: 'x\0' }, 'NUL'],
    [{ a: 2 ** 53 }, 'put it in quotes'],
    [{ 'a b': 1 }, 'a name needs a letter'],
    [{ a: 1, A: 2 }, 'differ only in case'],
    [Object.fromEntries(Array.from({ length: 51 }, (_, n) => [`p${n}`, n])), 'at most 50'],
  ])('bad params are refused: case %#', (params, cause) => expect(create({ params })).rejects.toThrow(cause));
});
