import { request } from 'node:http';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { InMemoryTransport } from '@modelcontextprotocol/server';
import { describe, expect, onTestFinished, test } from 'vitest';
import { anyCriterion } from '../../../core/contract/criteria.ts';
import { createMcpServer } from '../../../server/mcp/tools.ts';
import { PROJECT } from '../../support/cli.ts';
import { ALPHA_BETA, startProduct, unique } from '../../support/product.ts';

const { ada, url, workspace, create, access, tokenFor, escalated } = await startProduct({
  configure: () => ({ COUNTERSIGN_ALLOW_COMMANDS: 'true', COUNTERSIGN_ALLOWED_HOSTS: 'countersign.example.com' }),
});

const TRANSPORTS = {
  http: ({ COUNTERSIGN_TOKEN: token }) =>
    new StreamableHTTPClientTransport(new URL('/mcp', url), {
      requestInit: { headers: { authorization: `Bearer ${token}` } },
    }),
  stdio: (env) =>
    new StdioClientTransport({
      command: process.execPath,
      args: [`${PROJECT}dist/cli/main.js`, 'mcp'],
      env,
      cwd: workspace,
    }),
};

async function open(transport) {
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(transport);
  onTestFinished(() => client.close());
  const tools = (await client.listTools()).tools.map(({ name }) => name);
  const call = async (name, input = {}) => {
    const { content, structuredContent, isError } = await client.callTool({ name, arguments: input });
    return { text: content[0].text, isError, ...structuredContent };
  };
  return { tools, call };
}

describe.each(Object.keys(TRANSPORTS))('over %s', (transport) => {
  const connect = async (name, role) => open(TRANSPORTS[transport](await access(name, role)));

  test('a credential in a result is masked, and sending the result again is no new attempt', async () => {
    const { call } = await connect(unique('agent'));
    const task_id = await create();
    for (const _ of [1, 2]) await call('complete_task', { task_id, result: 'alpha postgres://app:s3cr3t@db/app' });
    expect(await ada.get(task_id)).toMatchObject({ attempts: 1, last_result: 'alpha postgres://app:[secret]@db/app' });
  });

  test('an agent takes a task, is told what to fix, and is verified', async () => {
    const agent = unique('agent');
    const { tools, call } = await connect(agent);
    expect(tools).toEqual([
      'next_task',
      'show_task',
      'claim_task',
      'check_task',
      'complete_task',
      'heartbeat',
      'report_blocked',
      'show_evidence',
    ]);
    expect(await call('next_task')).toMatchObject({ task: null });

    const task_id = await create({ agent, description: 'Say both words.' });
    const { text, task } = await call('next_task');
    expect(text).toMatch(/a result with "beta"[\s\S]*Say both words/);
    expect((await call('heartbeat', { task_id, claim_id: task.claim_id })).text).toContain('lasts until');
    expect(await call('check_task', { task_id, result: 'alpha' })).toMatchObject({ verdict: 'PARTIAL' });

    const partial = { task_id, result: 'alpha' };
    for (const _repeat of [1, 2]) await call('complete_task', { ...partial, request_id: 'one' });
    expect(await call('complete_task', partial)).toMatchObject({
      text: expect.stringMatching(/PARTIAL[\s\S]*expected a result with "beta"[\s\S]*2 attempts left/),
      task: { verdict: 'PARTIAL', attempts_left: 2 },
    });
    for (const _repeat of [1, 2]) {
      expect((await call('complete_task', { task_id, result: 'alpha beta' })).task.state).toBe('verified');
    }
    expect(await call('complete_task', { task_id, result: 'other' })).toMatchObject({
      isError: true,
      text: expect.stringContaining('wrong_state'),
    });

    const slow = await create({ criteria: [{ type: 'sql_count', query: 'select count(*) from pg_sleep(1)', min: 1 }] });
    expect((await call('complete_task', { task_id: slow, result: 'x', wait: 0 })).text).toContain('Call show_task');
    expect((await call('show_task', { task_id: slow, wait: 40 })).task.state).toBe('verified');

    const stuck = await create();
    await call('claim_task', { task_id: stuck });
    expect((await call('report_blocked', { task_id: stuck, reason: 'No access.' })).text).toContain(
      'waits for an operator',
    );
    expect(await escalated(stuck)).toEqual(['blocked']);
  });

  test('an agent reads the whole of a long failure in pages', async () => {
    const { call } = await connect(unique('agent'));
    const task_id = await create({
      criteria: [{ name: 'build', type: 'command', run: 'seq 9000; exit 1' }, ...ALPHA_BETA],
    });
    await call('complete_task', { task_id, result: 'alpha beta' });
    const pages = [await call('show_evidence', { task_id })];
    while (pages.at(-1).next_offset)
      pages.push(await call('show_evidence', { task_id, offset: pages.at(-1).next_offset }));
    expect(Math.max(...pages.map(({ text }) => text.length))).toBeLessThan(17_000);
    const whole = pages.map(({ text }) => text.replace(/\n\n\[Characters .*\]$/, '')).join('');
    expect(whole).toContain(`Output:\n${Array.from({ length: 9000 }, (_, index) => `  ${index + 1}\n`).join('')}`);

    expect((await call('show_evidence', { task_id, check: 'build', offset: -9 })).text).toMatch(/^99\n {2}9000\n/);
    expect(await call('show_evidence', { task_id, check: 'lint' })).toMatchObject({
      isError: true,
      text: expect.stringContaining('"build"'),
    });
  });

  test('an author creates, and cannot work', async () => {
    const { tools, call } = await connect('writer', 'author');
    expect(tools).toEqual([
      'show_task',
      'check_task',
      'show_evidence',
      'create_task',
      'wait_task',
      'describe_source',
      'query_source',
      'list_files',
      'read_file',
      'probe_task',
    ]);
    const { task } = await call('create_task', { title: 'From a model', criteria: ALPHA_BETA });
    expect((await call('wait_task', { task_id: task.id, wait: 0 })).text).toContain('is pending, and not verified yet');
    const waiting = call('wait_task', { task_id: task.id });
    await ada.complete(task.id, { result: 'nothing' });
    await ada.complete(`${task.id}.fix-1`, { result: 'alpha beta' });
    expect(await waiting).toMatchObject({ text: `${task.id}.fix-1 is verified.`, task: { state: 'verified' } });
    expect(await call('create_task', { title: 'No criteria', criteria: [] })).toMatchObject({ isError: true });
  });
});

test('a call that outlasts a client says how to ask again, under the same key', async () => {
  const keys = [];
  const api = {
    criterion: anyCriterion,
    request: (_route, { idempotencyKey }) => new Promise(() => keys.push(idempotencyKey)),
  };
  const [near, far] = InMemoryTransport.createLinkedPair();
  await createMcpServer(api, 'agent', 0.01).connect(far);
  const { call } = await open(near);
  const [, request_id] = /request_id "(.+)"/.exec((await call('claim_task', { task_id: 'slow' })).text);
  await call('claim_task', { task_id: 'slow', request_id });
  expect(keys).toEqual([request_id, request_id]);
});

test('/mcp checks the token, the Host and the Origin', async () => {
  const authorization = `Bearer ${await tokenFor('ada', 'agent')}`;
  const status = (headers) =>
    new Promise((resolve) => {
      const always = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
      request(`${url}/mcp`, { method: 'POST', headers: { ...always, ...headers } }, (response) =>
        resolve(response.resume().statusCode),
      ).end(JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/list' }));
    });
  expect(await status({})).toBe(401);
  expect(await status({ authorization, host: 'evil.example' })).toBe(403);
  expect(await status({ authorization, origin: 'https://evil.example' })).toBe(403);
  expect(
    await status({ authorization, host: 'countersign.example.com', origin: 'https://countersign.example.com' }),
  ).toBe(200);
});
