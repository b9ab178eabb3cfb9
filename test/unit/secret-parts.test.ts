import { expect, test } from 'vitest';
import { idFromTitle } from '../../cli/run/new-task.ts';
import { maskOf } from '../../core/secrets.ts';
import { lastWords } from '../../core/text.ts';
import { maskHttpCredentials } from '../../criteria/http/credentials.ts';
import { secretsAmong } from '../../workers/settings.ts';

const maskFor = (value) => maskOf(secretsAmong([['SERVICE', value]]));
const PUBLIC = 'reporter connects to db.internal:5432 as a Bearer, with https://example.com/token and require';

test.each([
  ['{"user":"reporter","host":"db.internal","password":"tulip orbit"}', 'tulip orbit'],
  ['{"token_uri":"https://example.com/token","keys":[{"private_key":"first line\\nsecond line"}]}', 'second line'],
  ['{"url":"postgres://reporter:tulip@db.internal:5432/app"}', 'tulip'],
  [JSON.stringify({ auths: { 'db.internal': { auth: btoa('reporter:tulip') } } }), 'tulip'],
  [btoa('{"user":"reporter","client_secret":"tulip"}'), 'tulip'],
  ['host=db.internal user=reporter password=tu;lip&1 sslmode=require', 'tu;lip&1'],
  ["host=db.internal password='tulip \\'orbit' user=reporter", "tulip 'orbit"],
  ['Server=db.internal;User Id=reporter;Password=tulip orbit;Encrypt=true', 'tulip orbit'],
  ['Server=db.internal;Uid=reporter;Pwd={tulip;orbit}', 'tulip;orbit'],
  ['AccountName=reporter;AccountKey=dHVsaXA+b3JiaXQ/Pw==', 'dHVsaXA+b3JiaXQ/Pw=='],
  ['https://db.internal/file?sv=2024&sig=tulip%2Borbit', 'tulip+orbit'],
  ['https://0a1b2c3d4e5f6a7b8c9d@db.internal/42', '0a1b2c3d4e5f6a7b8c9d'],
  ['Bearer tulip.orbit', 'tulip.orbit'],
  ['Authorization: Bearer tulip.orbit', 'tulip.orbit'],
  [`Basic ${btoa('reporter:tulip')}`, 'tulip'],
  ['reporter:tulip:orbit', 'tulip:orbit'],
  ['0a1b2c3d4e5f6a7b8c9d,9d8c7b6a5f4e3d2c1b0a', '9d8c7b6a5f4e3d2c1b0a'],
  ['user: reporter\npassword: tulip', 'tulip'],
])('of the value %s, the part %j is masked, and the user and the host are not', (value, part) => {
  expect(maskFor(value)(`<${part}> ${PUBLIC}`)).toBe(`<[secret]> ${PUBLIC}`);
});

const SECRET = `tu lip/ör"b&it's>>>?😀`;

test.each([
  ['JSON', JSON.stringify(SECRET).slice(1, -1)],
  ['JSON in JSON', JSON.stringify(JSON.stringify(SECRET).slice(1, -1)).slice(1, -1)],
  ["Python's JSON", String.raw`tu lip/\u00f6r\"b&it's>>>?\ud83d\ude00`],
  ["Go's JSON", String.raw`tu lip/ör\"b\u0026it's\u003e\u003e\u003e?😀`],
  ["PHP's JSON", String.raw`tu lip\/\u00f6r\"b&it's>>>?\ud83d\ude00`],
  ["Python's repr", String.raw`tu lip/ör"b&it\'s>>>?😀`],
  ['a URL', encodeURIComponent(SECRET)],
  ['a URL in lower case', encodeURI(SECRET).toLowerCase()],
  ['a URL in a URL', encodeURIComponent(encodeURIComponent(SECRET))],
  ['a form', new URLSearchParams({ a: SECRET }).toString().slice(2)],
  ['base64 for URLs', Buffer.from(SECRET).toString('base64url')],
  ['base64 in a URL', encodeURIComponent(Buffer.from(SECRET).toString('base64').replace(/=+$/, ''))],
])('a secret is masked in %s', (_, printed) => {
  expect(maskFor(SECRET)(`<${printed}>`)).toBe('<[secret]>');
});

test('a value as long as a key file is masked as one', () => {
  const value = JSON.stringify(Array.from({ length: 2000 }, (_, index) => ({ n: `${index} !` })));
  expect(maskFor(value)(`<${JSON.stringify(value)}>`)).toBe('<"[secret]">');
});

test('the id that is made from a title, and is kept for good, has no credential', () => {
  expect(idFromTitle('Fix postgres://app:tulip@db')).toMatch(/^fix-postgres-app-secret-db-/);
});

test('masking twice changes nothing, even for a secret that the mask spells', () => {
  expect(maskOf(['secret'])('a [secret] secret')).toBe('a [secret] [secret]');
});

test("the parts and forms of a site's credentials are masked", () => {
  const credentials = { origin: 'https://example.com', headers: { Authorization: `Basic ${btoa('app:Tulip/orbit')}` } };
  expect(maskHttpCredentials('to tulip%2Forbit.example.com', credentials)).toBe('to [the credentials].example.com');
});

test.each([
  ['see postgres://app:tulip@db/app and more', 'and more'],
  ['one two three four five', 'two three four five'],
  ['x'.repeat(30), 'x'.repeat(19)],
])('the end of %j starts with a whole word', (text, end) => expect(lastWords(text, 19)).toBe(end));
