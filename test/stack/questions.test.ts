// A question, as each front shows it.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { execa } from 'execa';
import { describe, expect, onTestFinished, test } from 'vitest';
import { CLEAN_ENV, countersign, PROJECT } from '../support/cli.ts';
import { git, writeFiles } from '../support/files.ts';
import { notesIn, PLUGIN, QUESTION } from '../support/notes.ts';
import { says, scratchFolder, startProduct, unique } from '../support/product.ts';
import { startReceiver, WEBHOOK_SECRET } from '../support/receiver.ts';
import { blocks, lets, openSession } from '../support/sessions.ts';

const [hook, slack] = [await startReceiver(), await startReceiver()];
const { operator, ada, db, url, workspace, workflow, create, access, tokenFor, events } = await startProduct({
  configure: () => ({
    COUNTERSIGN_PLUGINS: PLUGIN,
    COUNTERSIGN_WEBHOOK_URL: hook.url,
    COUNTERSIGN_WEBHOOK_SECRET: WEBHOOK_SECRET,
    COUNTERSIGN_SLACK_WEBHOOK_URL: slack.url,
  }),
});
git(workspace, 'init');
const note = notesIn(workspace);
const XDG_STATE_HOME = await scratchFolder();
const asOperator = { env: await access('olga', 'operator') };
const asksAbout = (text, spec = {}) => create({ criteria: [says('done'), note(text).criterion], ...spec });
const has = (text) => expect.stringContaining(text);

async function asked(text = 'maybe', spec = {}) {
  return (await ada.complete(await asksAbout(text, spec), { result: 'done' })).id;
}

test('a wait for the verdict ends with the question', async () => {
  const id = await asksAbout();
  await ada.complete(id, { result: 'done', wait: 0 });
  expect(await ada.verdict(id, { wait: 240, rechecks: true })).toMatchObject({
    checking: false,
    waits: { on: 'person', detail: QUESTION },
  });
});

test('SQL shows the question, and no longer what failed before', async () => {
  const id = await asksAbout();
  const rows = async (sql) => (await db.query(sql, [id])).rows;
  const questions = async () =>
    (await rows('select questions from countersign.agent_tasks where id = $1'))[0].questions;
  await ada.complete(id, { result: 'nothing' });
  expect(await questions()).toEqual([]);

  await rows(`select countersign.complete_task($1::text, 'done', 'ada')`);
  const question = { name: 'note', expected: 'the right note', observed: 'a note of 5 characters', question: QUESTION };
  expect(await rows(`select * from countersign.wait_for_verdict($1::text, '1 hour')`)).toEqual([
    { id, verification_status: 'pending_review', feedback: [question], next_task: null },
  ]);
  expect(await questions()).toEqual([question]);
  expect(await rows('select * from countersign.feedback($1::text)')).toMatchObject([{ observed: has(QUESTION) }]);

  await operator.approve(id, { reason: 'Seen.' });
  expect([await questions(), await rows('select * from countersign.feedback($1::text)')]).toEqual([[], []]);
});

test('MCP shows the question in a dry run and after a completion', async () => {
  const client = new Client({ name: 'test', version: '1' });
  const headers = { authorization: `Bearer ${await tokenFor('ada', 'agent')}` };
  await client.connect(new StreamableHTTPClientTransport(new URL('/mcp', url), { requestInit: { headers } }));
  onTestFinished(() => client.close());
  const input = { task_id: await asksAbout(), result: 'done' };
  for (const name of ['check_task', 'complete_task']) {
    expect((await client.callTool({ name, arguments: input })).content, name).toMatchObject([{ text: has(QUESTION) }]);
  }
});

test('the webhook and Slack get the question, as mere text', async () => {
  const id = await asked('<!channel>');
  const about = (receiver) => receiver.requests.find(({ body }) => body.includes(id))?.json;
  await expect
    .poll(() => about(hook)?.data)
    .toMatchObject({ reason: 'needs_review', detail: has('Is "<!channel>" right?') });
  await expect.poll(() => JSON.stringify(about(slack)?.blocks)).toContain('Is \\"&lt;!channel&gt;\\" right?');
});

test("Temporal's Web UI shows the question, as mere text", async () => {
  const id = await asked('[a](b)');
  const { currentDetails } = await workflow(id).query('__temporal_workflow_metadata');
  expect(currentDetails).toContain('**Asks a person:** Is "\\[a\\](b)" right?');
});

test('the command line shows the question, and then who answered it', async () => {
  const label = unique('label');
  const id = await asked('maybe', { labels: [label] });
  const printed = async (...args) => (await countersign(args, { ...asOperator, all: true })).all;
  for (const args of [
    ['task', 'show', id],
    ['escalations', '--task', id],
    ['task', 'wait', id, '--timeout', '1s'],
  ]) {
    expect(await printed(...args)).toContain(QUESTION);
  }
  expect(await printed('task', 'approve', '--label', label, '--reason', 'Seen.')).toContain(`yes to: ${QUESTION}`);
  const shown = await printed('task', 'show', id);
  expect(shown).toContain(QUESTION);
  expect(shown).not.toContain('overridden');
  expect(await printed('audit', '--label', label)).toMatch(/needed a person:? +1 of 1 \(100%\)/);
});

test.each([
  ['Yes', 'verified'],
  ['No', 'rejected'],
])('run exits 1 with the question, its page, and a command for %s that works', async (answer, state) => {
  const id = await asksAbout();
  const env = { ...(await access('ada')), XDG_STATE_HOME };
  const { exitCode, stderr } = await countersign(['run', id, '--', 'echo', 'done'], { cwd: workspace, env });
  expect({ exitCode, stderr }).toEqual({ exitCode: 1, stderr: has(`Question: ${QUESTION}`) });
  expect(stderr).toContain(`${url}/tasks/${id}`);

  const [, words] = new RegExp(`${answer}: +countersign (.*)`).exec(stderr);
  await execa('sh', ['-c', `node ${PROJECT}dist/cli/main.js ${words}`], {
    extendEnv: false,
    env: { ...CLEAN_ENV, ...asOperator.env },
  });
  expect((await operator.get(id)).state).toBe(state);
});

test('task wait shows each question as it comes, and a command for an earlier one is refused', async () => {
  const { write, criterion } = note();
  const id = await create({ criteria: [criterion] });
  // The timeout is shorter than an ordinary long poll, so a question that showed only after one would never show.
  const waiting = countersign(['task', 'wait', id, '--timeout', '29s'], asOperator);
  let said = '';
  waiting.stderr.on('data', (text) => {
    said += text;
  });
  await expect.poll(() => said).toContain('waiting for');
  await ada.complete(id, { result: 'done' });
  await expect.poll(() => said).toContain(QUESTION);
  write('later');
  await operator.retry(id, { reason: 'Look again.' });
  await expect.poll(() => said).toMatch(/Is "later" right.*No: /s);

  const [stale, current] = [...said.matchAll(/Yes: countersign (.*) "/g)].map(([, words]) => [
    ...words.split(' '),
    'x',
  ]);
  expect(await countersign(stale, asOperator)).toMatchObject({ stderr: has('are not the latest') });
  expect((await operator.get(id)).state).toBe('pending_review');
  await countersign(current, asOperator);
  expect((await waiting).exitCode).toBe(0);
});

describe('the stop hook', async () => {
  async function session(...others) {
    const { write, criterion } = note();
    const id = await create({ criteria: [criterion, { type: 'human_review' }, ...others] });
    const env = { ...(await access(unique('agent'))), XDG_STATE_HOME, COUNTERSIGN_TASK: id };
    return { id, write, ...openSession({ cwd: workspace, env }) };
  }

  test('tells the agent of a question once, which is no false claim, and then has a person asked', async () => {
    const { id, stop } = await session();
    const told = await stop('Done.');
    expect(told).toEqual(blocks(QUESTION));
    expect(told.reason).not.toContain('Is the work right?');
    expect(await stop('Done. It has to be maybe.')).toEqual(lets(QUESTION));
    expect(await operator.get(id)).toMatchObject({ attempts: 1, escalations: [{ reason: 'needs_review' }] });
    expect(await events(id, 'turned_back')).toEqual([]);
  });

  test('asks nobody a question whose cause the agent has removed', async () => {
    const { id, write, stop } = await session();
    await stop('Done.');
    write('right');
    await stop('Done.');
    expect((await operator.get(id)).waits).toEqual({ on: 'person', detail: 'Is the work right?' });
  });

  test('does not repeat a question that it showed beside a failure', async () => {
    const { stop } = await session(says('whole'));
    expect(await stop('Half.')).toEqual(blocks(QUESTION));
    expect(await stop('The whole.')).toEqual(lets(QUESTION));
  });

  test('tells of each new question, three times at most', async () => {
    const { id, write, stop } = await session();
    const decisions = [];
    for (const text of ['a', 'b', 'c', 'd']) {
      write(text);
      decisions.push((await stop('Done.')).decision);
    }
    expect(decisions).toEqual(['block', 'block', 'block', undefined]);
    expect((await operator.get(id)).state).toBe('pending_review');
  });
});

describe('verify', async () => {
  const folder = await scratchFolder();
  const ASKING = notesIn(folder)('@olga <b>').criterion;
  const verify = (criteria, ...args) => {
    writeFiles(folder, { 'task.yaml': JSON.stringify({ title: 'Change', criteria }), 'summary.md': '' });
    return countersign(['verify', 'task.yaml', '--plugin', PLUGIN, '--summary', 'summary.md', ...args], {
      cwd: folder,
    });
  };

  test("exits 1 with a question, or 0 if questions are allowed, and lists them for the pull request's reviewer", async () => {
    const criteria = [ASKING, { type: 'human_review' }, { type: 'llm_eval', prompt: 'Is it polite?' }];
    expect(await verify(criteria)).toMatchObject({ exitCode: 1, stdout: has('Is "@olga <b>" right?') });
    expect(await verify(criteria, '--allow-questions')).toMatchObject({ exitCode: 0, stdout: has('Needs a person') });
    expect(readFileSync(join(folder, 'summary.md'), 'utf8')).toContain(
      '- `Is "@olga <b>" right?`\n- `Is the work right?`\n- `Is it polite?`\n',
    );
  });

  test.each([
    ['fails', { type: 'file_exists', path: 'missing' }],
    ['breaks', { type: 'faulty', how: 'returns true' }],
    ['did not run', says('a result, which was not given')],
  ])('--allow-questions does not pass a check that %s', async (_, other) => {
    expect((await verify([ASKING, other], '--allow-questions')).exitCode).toBe(1);
  });
});
