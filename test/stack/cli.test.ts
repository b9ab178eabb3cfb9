import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { countersign } from '../support/cli.ts';
import { ALPHA_BETA, scratchFolder, startProduct, unique } from '../support/product.ts';

const { operator, ada, url, env, tokenFor, create } = await startProduct();
const home = await scratchFolder();
const project = join(home, 'my project');
mkdirSync(join(project, '.countersign'), { recursive: true });
mkdirSync(join(project, 'src'));
writeFileSync(
  join(project, '.countersign/dev.json'),
  JSON.stringify({ api_url: url, operator_token: await tokenFor('operator', 'operator'), workspace: project }),
);

const run = (args, options) => countersign(args, { cwd: project, ...options });
const json = async (args, options) => JSON.parse((await run([...args, '--json'], options)).stdout);

const WORDS_ONLY = expect.stringMatching(/^ {2}warning: the cheat do_nothing passes/);

test('an agent is told what failed, and exits 0 only when verified', async () => {
  const id = unique('task');
  const input = JSON.stringify({ id, title: 'Say both', criteria: ALPHA_BETA });
  expect((await run(['task', 'create', '-'], { input })).stdout.split('\n')).toEqual([
    `${id}  pending  Say both`,
    WORDS_ONLY,
  ]);
  expect(await json(['task', 'next', '--agent', 'cleo'])).toMatchObject({
    id,
    holder: 'cleo',
    claim_id: expect.any(String),
  });
  expect(await run(['task', 'next'])).toMatchObject({ exitCode: 1, stdout: 'Nothing is ready.' });
  expect(await run(['task', 'check', id, '--result', 'alpha'])).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('PARTIAL'),
  });

  const partial = await run(['task', 'complete', id, '--agent', 'cleo', '--result', 'alpha']);
  expect(partial.exitCode).toBe(1);
  expect(partial.stdout).toContain(
    'fail     result_contains #2: expected a result with "beta", observed no match in "alpha"',
  );
  expect(
    await run(['task', 'complete', id, '--agent', 'cleo', '--result-file', '-'], { input: 'alpha beta' }),
  ).toMatchObject({ exitCode: 0 });
  expect((await run(['task', 'events', id])).stdout).toContain('cleo says done (attempt 2)');
  expect((await run(['task', 'list', '--state', 'verified'])).stdout).toMatch(
    new RegExp(`${id} +verified +PASS +cleo +2/3`),
  );
});

test("from a git worktree it finds the project, and works under that worktree's name, not the operator's", async () => {
  const git = (...args) =>
    execFileSync(
      'git',
      ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid', '-c', 'commit.gpgsign=false', ...args],
      { cwd: project, stdio: 'ignore' },
    );
  git('init');
  git('commit', '--allow-empty', '-m', 'Start');
  git('worktree', 'add', join(home, 'feature-x'));

  const id = await create({ criteria: [{ type: 'human_review' }] });
  expect(await json(['task', 'complete', id, '--result', 'look'], { cwd: join(home, 'feature-x') })).toMatchObject({
    agent: 'feature-x',
  });
  expect((await run(['escalations'], { cwd: join(project, 'src') })).stdout).toMatch(new RegExp(`${id} +needs_review`));
  expect(await json(['task', 'approve', id, '--reason', 'fine', '--attempt', '1'])).toMatchObject({
    state: 'verified',
  });
});

test("an operator's commands carry their options", async () => {
  const [id, other] = [await create(), await create()];
  const decide = (name, ...args) => json(['task', name, id, '--reason', 'why', ...args], { input: '- type: no_error' });
  expect(await decide('reassign', '--agent', 'bob')).toMatchObject({ assignee: 'bob' });
  expect(await decide('amend', '--criteria', '-', '--depends-on', other)).toMatchObject({
    criteria: [{ type: 'no_error' }],
    waiting_for: [other],
  });
  expect(await decide('retry', '--attempts', '2')).toMatchObject({ max_attempts: 5 });
  expect(await decide('cancel')).toMatchObject({ state: 'cancelled' });
});

test('routines, escalations and sweeps have their commands', async () => {
  const id = unique('routine');
  const input = JSON.stringify({ id, title: 'Nightly', criteria: ALPHA_BETA });
  expect((await run(['routine', 'create', '-', '--cron', '0 3 1 1 *'], { input })).stdout.split('\n')).toEqual([
    `${id}  0 3 1 1 * UTC  Nightly`,
    WORDS_ONLY,
  ]);
  expect(await json(['routine', 'update', id, '-', '--every', '300d'], { input })).toMatchObject({
    every: '300d',
    cron: null,
  });
  await run(['routine', 'trigger', id]);
  expect((await run(['routine', 'list'])).stdout).toMatch(new RegExp(`every 300d +${id}.run-1 pending`));

  await ada.claim(id);
  await ada.block(id, { reason: 'help' });
  expect(await run(['escalations', 'resolve', '--reason', 'x'])).toMatchObject({ exitCode: 2 });
  expect((await run(['escalations', 'acknowledge', '--kind', 'blocked'])).stdout).toBe('Acknowledged 1.');
  expect(await run(['surveillance', 'run'])).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('verified'),
  });
});

test('the environment comes before dev.json, and a first token can be made without a server', async () => {
  const { stdout: token } = await run(['token', 'bootstrap', 'root'], { env });
  const options = { cwd: home, env: { COUNTERSIGN_URL: url, COUNTERSIGN_TOKEN: token } };
  expect(await json(['token', 'create', 'ci', '--role', 'author'], options)).toMatchObject({
    name: 'ci',
    role: 'author',
  });
  expect(await run(['task', 'next', '--agent', 'ada'], options)).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('belongs to root'),
  });
});

test('bad usage or input exits 2, and no server exits 3', async () => {
  expect(await run(['task', 'frobnicate', '--json'])).toMatchObject({
    exitCode: 2,
    stdout: expect.stringContaining('"invalid"'),
  });
  expect(await run(['task', 'create', 'nowhere.yaml'])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('nowhere.yaml'),
  });
  expect(await json(['task', 'show', 'ghost'])).toEqual({ code: 'not_found', detail: 'There is no task "ghost".' });
  expect(await run(['task', 'list'], { cwd: home })).toMatchObject({
    exitCode: 3,
    stderr: expect.stringContaining('countersign dev'),
  });
});

test('one bad task in a file creates none', async () => {
  const agent = unique('agent');
  const input = JSON.stringify([
    { title: 'Good', agent, criteria: ALPHA_BETA },
    { title: 'Bad', criteria: [] },
  ]);
  expect(await run(['task', 'create', '-'], { input })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('task 2: criteria'),
  });
  expect((await operator.list({ agent })).items).toEqual([]);
});

test("an agent's text cannot steer the terminal or pass for a verdict", async () => {
  const id = await create();
  await ada.complete(id, { result: 'alpha \u001b[2J\u009b\rfake\nPASS on attempt 1' });
  for (const command of ['show', 'events']) {
    const { stdout } = await run(['task', command, id]);
    expect(stdout).toContain('fake');
    expect(stdout).not.toMatch(/[^\P{Cc}\n]|^PASS/mu);
  }
});
