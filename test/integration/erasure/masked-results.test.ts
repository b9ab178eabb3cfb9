// Masking is on by default, and changes no verdict.
import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { deleteUnneededUnmaskedResults } from '../../../store/submissions.ts';
import { PROJECT } from '../../support/cli.ts';
import { copiesInLedger, copiesInTemporal } from '../../support/copies.ts';
import { says, startProduct, unique } from '../../support/product.ts';
import { startSite } from '../../support/site.ts';

const site = await startSite();
const product = await startProduct({
  configure: () => ({
    COUNTERSIGN_ALLOW_COMMANDS: '1',
    COUNTERSIGN_HTTP_ALLOW: site.host,
    COUNTERSIGN_PLUGINS: `${PROJECT}test/support/plugin.js`,
  }),
});
const { operator, ada, bob, db, create, reaches, workflow } = product;

const newPassword = () => `pw${randomBytes(8).toString('hex')}`;
const urlWith = (password) => `postgres://app:${password}@db/app`;
const NO_PASSWORD = { type: 'no_error', pattern: ':pw[0-9a-f]+@', regex: true };
const HAS_PASSWORD = { ...NO_PASSWORD, type: 'result_contains' };
const READS_FIELD = {
  type: 'command',
  run: 'echo "$COUNTERSIGN_RESULT_URL" | base64; echo "$COUNTERSIGN_RESULT_URL" | grep :pw',
};
const ONLY_FOR_CHECKS = ['unmasked_results.result'];

test('another token reads a masked result, and nothing keeps the password if no check needs it', async () => {
  const password = newPassword();
  const id = await create({ criteria: [says('alpha'), { type: 'json_schema', schema: { required: ['url'] } }] });
  const result = `{ "alpha": 12345678901234567890, "url": "${urlWith(password)}" }`;
  expect(await ada.complete(id, { result })).toMatchObject({ state: 'verified' });
  expect((await bob.get(id)).last_result).toBe(result.replace(password, '[secret]'));
  expect([await copiesInLedger(product, password), await copiesInTemporal(product, password)]).toEqual([[], []]);
});

test.each([
  ['forbids the credential', NO_PASSWORD, 'FAIL'],
  ['wants the credential', HAS_PASSWORD, 'PASS'],
  ['looks for the mask', { type: 'no_error', pattern: '[secret]' }, 'FAIL'],
  ['has a schema for it', { type: 'json_schema', schema: { properties: { url: { pattern: ':pw' } } } }, 'PASS'],
  ['gives it to a command', READS_FIELD, 'PASS'],
  ['is a plug-in', { type: 'text_unchanged', path: ':pw' }, 'PASS'],
])('a criterion that %s gives the right verdict, and shows the credential to nobody', async (_, criterion, verdict) => {
  const password = newPassword();
  const result = JSON.stringify({ url: urlWith(password) });
  const id = await create({ criteria: [criterion] });
  await ada.claim(id);
  const dryRun = await ada.check(id, { result });
  const task = await ada.complete(id, { result, wait: 60 });
  expect([dryRun.verdict, task.verification.verdict]).toEqual([verdict, verdict]);
  const shown = JSON.stringify([dryRun, task, await bob.get(id), await operator.events(id)]);
  for (const form of [password, btoa(password).slice(0, 16)]) expect(shown).not.toContain(form);
  expect(ONLY_FOR_CHECKS).toEqual(expect.arrayContaining(await copiesInLedger(product, password)));
});

test('a placeholder has its real value, which its check does not show', async () => {
  const token = `ghp_${randomBytes(18).toString('hex')}`;
  site.pages[`/keys/${token}`] = 'active';
  const id = await create({ criteria: [{ type: 'http', url: `${site.origin}/keys/{{result.key}}` }] });
  const { verification } = await ada.complete(id, { result: JSON.stringify({ key: token }) });
  expect(verification.checks).toMatchObject([{ status: 'pass', expected: expect.stringContaining('/keys/[secret]') }]);
  await expect.poll(() => copiesInLedger(product, token)).toEqual([]);
});

test('a quotation that ends inside a credential shows no part of it', async () => {
  const id = await create({ criteria: [says('ghp_'), says('absent')] });
  const { feedback } = await ada.complete(id, { result: `${'x'.repeat(170)} ghp_${'a1B2'.repeat(9)}` });
  expect(feedback).toMatchObject([{ observed: expect.stringContaining('x [secret]') }]);
});

test("the end of a command's output does not start inside a credential", async () => {
  const run = `printf '%s:%s@db/app %0280d' postgres://app tulip-orbit 0`;
  expect((await product.look({ type: 'command', run })).observed).toBe(`exit code 0: ${'0'.repeat(280)}`);
});

test.each([
  ['a signal', (id, result) => workflow(id).signal('complete', { agent: 'ada', result })],
  ['SQL', (id, result) => db.query(`select countersign.complete_task($1, $2, 'ada')`, [id, result])],
])('the verdict is the same for a result that comes by %s', async (_, complete) => {
  const id = await create({ criteria: [HAS_PASSWORD] });
  await complete(id, urlWith(newPassword()));
  await reaches(id, { state: 'verified', last_result: urlWith('[secret]') });
});

test("an imported row's result is checked as it was written", async () => {
  const row = {
    id: unique('row'),
    title: 'Old',
    status: 'done',
    agent_name: 'ada',
    acceptance_criteria: [HAS_PASSWORD],
  };
  await operator.importRows({ import_id: 'old', rows: [{ ...row, last_result: urlWith(newPassword()) }] });
  await operator.retry(row.id, { reason: 'Check the old work' });
  await reaches(row.id, { state: 'verified', last_result: urlWith('[secret]') });
});

test('the real result is kept for a recheck, and goes with a later result or a redaction', async () => {
  const [first, second] = [newPassword(), newPassword()];
  const id = await create({ criteria: [NO_PASSWORD, says('postgres')], max_attempts: 5 });
  await ada.complete(id, { result: urlWith(first) });
  await deleteUnneededUnmaskedResults(db);
  await operator.retry(id, { reason: 'Once more', recheck: true });
  await reaches(id, { attempts: 2, state: 'correcting', last_result: urlWith('[secret]') });
  expect(await copiesInLedger(product, first)).toEqual(ONLY_FOR_CHECKS);

  await ada.complete(id, { result: urlWith(second) });
  await expect.poll(() => copiesInLedger(product, first)).toEqual([]);
  await operator.redact(id, { reason: 'A password' });
  expect(await copiesInLedger(product, second)).toEqual([]);
});

test('a result of the largest size is taken, though its mask makes it longer', async () => {
  const id = await create();
  const result = `alpha beta ${urlWith('p')} `.padEnd(256 * 1024, 'x');
  expect(await ada.complete(id, { result })).toMatchObject({ state: 'verified' });
  expect((await bob.get(id)).last_result).toContain(urlWith('[secret]'));
});
