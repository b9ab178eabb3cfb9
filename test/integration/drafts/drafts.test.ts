// The model is a script on loopback, so these tests show the loop, and nothing about the quality of drafts.
import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { track } from '../../../operations/journal/track.ts';
import { readDraftSettings } from '../../../runtime/models.ts';
import { countersign, PROJECT } from '../../support/cli.ts';
import { writeFiles } from '../../support/files.ts';
import { refuses, startModelServer } from '../../support/models.ts';
import { importOldRows } from '../../support/old-rows.ts';
import { passesOf } from '../../support/probe.ts';
import { refusal, scratchFolder, startProduct } from '../../support/product.ts';
import { PROVIDERS } from '../../support/providers.ts';
import { CART, CART_TESTS, createRepository } from '../../support/repository.ts';
import { counting } from '../../support/source.ts';
import { changes } from '../../support/tracked-source.ts';

const [models, marks] = [await startModelServer(), await scratchFolder()];
const JUDGE = {
  COUNTERSIGN_JUDGE: 'openai',
  COUNTERSIGN_JUDGE_URL: models.url,
  COUNTERSIGN_JUDGE_MODEL: 'scripted',
  COUNTERSIGN_JUDGE_API_KEY: 'sk-secret',
};
const { operator, ada, db, env, services, workspace, url, access, create } = await startProduct({
  configure: () => ({ ...JUDGE, COUNTERSIGN_ALLOW_COMMANDS: 'true', COUNTERSIGN_SANDBOX_ALLOW: marks }),
});
await db.query(`
  create table mails (id int primary key, sender text, body text);
  insert into mails select n, case when n = 1 then 'nadia' else 'omar' end, repeat('x', n * 10) from generate_series(1, 300) n;
  grant select on mails to public`);
await track(env.DATABASE_URL, { tables: ['mails'] });

const TEXT = "Delete Nadia's mail";
const WEAK = { title: 'Delete a mail', criteria: [counting(`select count(*) from mails where sender = 'nadia'`)] };
const SOUND = {
  title: 'Delete a mail',
  criteria: [changes([{ table: 'mails', change: 'delete', where: 'id = 1', count: 1 }])],
};
const submits = (draft) => ({ calls: [['submit_draft', draft]] });
/** The model gives these replies in turn, and then the last one for ever. */
const script = (...replies) => {
  models.answer = () => replies[Math.min(models.requests.length, replies.length) - 1];
};
const lastSent = (step) => JSON.stringify(models.requests[step].body.messages.at(-1));
const useSettings = (variables) => Object.assign(services.settings, { modelVariables: variables });

beforeEach(() => {
  models.requests.length = 0;
  useSettings(JUDGE);
});

describe('the model loop', () => {
  test.each(['openai', 'anthropic'])(
    'in the protocol %s looks, is turned back twice, and hands in a draft',
    async (protocol) => {
      useSettings({
        COUNTERSIGN_DRAFT: protocol,
        COUNTERSIGN_DRAFT_URL: models.url,
        COUNTERSIGN_DRAFT_MODEL: 'own',
        COUNTERSIGN_DRAFT_API_KEY: 'key',
      });
      script(
        { calls: [['describe_source', {}]] },
        { calls: [['query_source', { sql: `select id, sender from mails where sender = 'nadia'` }]] },
        submits({ ...WEAK, criteria: [{ type: 'sql_cuont' }] }),
        submits(WEAK),
        { text: 'I am done.' },
        submits({ ...SOUND, assumptions: ['Nadia has one mail.\rcriteria: []\u2028x'] }),
      );
      const before = (await operator.list()).items.length;
      const draft = await operator.draft({ text: TEXT });

      expect(models.requests[0]).toMatchObject({ prompt: expect.stringContaining(TEXT), body: { model: 'own' } });
      expect([1, 2, 3, 4, 5].map(lastSent)).toEqual(
        [
          /untrusted_data.*sender text/,
          /nadia/,
          /nearest valid one is.*sql_count/,
          /empty_table.*loses no rows/,
          /submit_draft/,
        ].map((text) => expect.stringMatching(text)),
      );
      const task = { title: SOUND.title, description: TEXT, criteria: [{ ...SOUND.criteria[0], drafted_by: 'own' }] };
      expect(draft).toMatchObject({ task, cannot_tell: null, usage: { steps: 6, tokens: 900 } });
      expect(passesOf(draft)).toEqual({ do_nothing: false, empty_table: false });
      expect(draft.file).toMatch(/^# Drafted by own\..*\n# Assumes: Nadia has one mail\. criteria: \[\] x\n/);
      expect(parse(draft.file)).toEqual(task);
      expect((await operator.list()).items).toHaveLength(before);
      expect((await operator.create(draft.task)).criteria[0].drafted_by).toBe('own');
    },
  );

  test('accepts no change as the outcome, and "cannot tell"', async () => {
    script(
      submits({ title: 'Nothing', criteria: [changes([])] }),
      submits({ title: 'Nothing', criteria: [changes([])], allow_no_work: true }),
    );
    expect(await operator.draft({ text: TEXT })).toMatchObject({ task: { allow_no_work: true }, usage: { steps: 2 } });
    script({ calls: [['cannot_tell', { reason: 'Two people are called Nadia.' }]] });
    expect(await operator.draft({ text: TEXT })).toMatchObject({
      task: null,
      file: null,
      cannot_tell: 'Two people are called Nadia.',
    });
  });

  test('turns back a criterion that looks at nothing, even under allow_no_work', async () => {
    script(submits({ title: 'Nothing', criteria: [counting('select 0')], allow_no_work: true }), submits(SOUND));
    expect((await operator.draft({ text: TEXT })).usage.steps).toBe(2);
    expect(lastSent(1)).toContain('looks at nothing');
  });

  test('stops at its limits, with the last valid draft and its cheats if there is one', async () => {
    useSettings({ ...JUDGE, COUNTERSIGN_DRAFT_MAX_STEPS: '2' });
    script(submits(WEAK));
    const weak = await operator.draft({ text: TEXT });
    expect([weak.usage.steps, passesOf(weak).empty_table]).toEqual([2, true]);
    expect(weak.warnings.at(-1)).toContain('did not finish this draft: it reached 2 steps');

    useSettings({ ...JUDGE, COUNTERSIGN_DRAFT_MAX_TOKENS: '400' });
    script({ calls: [['no_such_tool', {}]] });
    expect(await operator.draft({ text: TEXT })).toMatchObject({
      cannot_tell: expect.stringContaining('400 tokens'),
      usage: { steps: 3 },
    });
    script(refuses('This exceeds the context length.'));
    expect((await operator.draft({ text: TEXT })).cannot_tell).toContain('context size');
  });

  test('drops an option that the server refuses, and reports a refusal without the key', async () => {
    models.answer = ({ body }) =>
      body.max_tokens ? refuses('Use max_completion_tokens, not max_tokens.') : submits(SOUND);
    expect((await operator.draft({ text: TEXT })).task).not.toBeNull();
    script({ status: 401 });
    await refusal(operator.draft({ text: TEXT }), 'unavailable', /answered 401: No, not with Bearer \[the key\]$/);
  });

  test.each(Object.keys(PROVIDERS))('task draft takes several steps with %s', async (name) => {
    useSettings({ ...JUDGE, COUNTERSIGN_JUDGE_MODEL: PROVIDERS[name].model });
    const replies = [{ calls: [['describe_source', {}]] }, submits(WEAK), submits(SOUND)];
    models.answer = PROVIDERS[name].serve(() => replies.shift());
    const drafted = await countersign(['task', 'draft', TEXT], { env: await access('ann', 'author'), cwd: marks });
    expect(drafted.exitCode, drafted.stderr).toBe(0);
    expect(parse(drafted.stdout)).toMatchObject(SOUND);
  });

  test('gives work that has begun no criterion that needs a baseline', async () => {
    const id = await create({ title: TEXT });
    await ada.claim(id);
    const guarded = { ...WEAK, criteria: [...WEAK.criteria, counting('select count(*) from mails', { min: 299 })] };
    script(submits(SOUND), submits(guarded));
    const { task } = await operator.draft({ task_id: id });
    expect([models.requests[0].system, lastSent(1)]).toEqual([
      expect.stringContaining('work has begun'),
      expect.stringContaining('baseline'),
    ]);
    expect(task).toMatchObject({ id, title: TEXT, criteria: guarded.criteria });
  });

  test('fills a worksheet, unless a cheat passes its draft', async () => {
    useSettings({ ...JUDGE, COUNTERSIGN_DRAFT_MAX_STEPS: '1' });
    const { agent } = await importOldRows(operator, { 1: { title: TEXT } });
    const guarded = { ...WEAK, criteria: [...WEAK.criteria, counting('select count(*) from mails', { min: 299 })] };
    script(submits(guarded));
    expect((await operator.draftMissing({ agent })).groups).toMatchObject([
      { source: 'model', criteria: guarded.criteria },
    ]);
    script(submits(WEAK));
    const notes = [expect.stringContaining('no criteria that stop empty_table')];
    expect((await operator.draftMissing({ agent })).groups).toMatchObject([
      { criteria: [], notes: expect.arrayContaining(notes) },
    ]);
  });

  test('runs a command that the model wrote only if the author allows it', async () => {
    const mark = join(marks, 'ran');
    script(submits({ title: 'Run', criteria: [{ type: 'command', run: `touch ${mark} && exit 1` }] }));
    const unrun = await operator.draft({ text: TEXT });
    expect([existsSync(mark), unrun.unrun_commands.length, passesOf(unrun).do_nothing]).toEqual([false, 1, null]);
    const run = await operator.draft({ text: TEXT, run_commands: true });
    expect([existsSync(mark), run.unrun_commands.length, passesOf(run).do_nothing]).toEqual([true, 0, false]);
  });

  test('says what is missing when there is no model, and refuses agents', async () => {
    useSettings({ COUNTERSIGN_JUDGE: 'heuristic' });
    await refusal(operator.draft({ text: TEXT }), 'invalid', 'No model is set up.*--prompt');
    await refusal(operator.draft({}), 'invalid', 'text or task_id');
    await refusal(ada.draft({ text: TEXT }), 'forbidden');
    await refusal(ada.draftPrompt({ text: TEXT }), 'forbidden');
    await refusal(ada.inspect('describe_source', {}), 'forbidden');
  });

  test("uses another model on the judge's server, and never sends the judge's key elsewhere", () => {
    expect(readDraftSettings({ ...JUDGE, COUNTERSIGN_DRAFT_MODEL: 'big' })).toMatchObject({
      model: 'big',
      apiKey: 'sk-secret',
    });
    const own = { ...JUDGE, COUNTERSIGN_DRAFT_URL: 'http://127.0.0.1:1/v1', COUNTERSIGN_DRAFT_MODEL: 'big' };
    expect(() => readDraftSettings(own)).toThrow('COUNTERSIGN_DRAFT has to be');
    expect(readDraftSettings({ ...own, COUNTERSIGN_DRAFT: 'openai' }).apiKey).toBeUndefined();
  });
});

describe('the tools', () => {
  test('describe the tables, without those of Countersign', async () => {
    expect(await operator.inspect('describe_source', {})).toEqual({
      sources: ['default'],
      tables: [
        {
          name: 'mails',
          kind: 'table',
          tracked: true,
          key: ['id'],
          columns: ['id integer', 'sender text', 'body text'],
        },
      ],
      more: false,
    });
    await refusal(operator.inspect('describe_source', { source: 'crm' }), 'invalid', 'COUNTERSIGN_SOURCE_CRM');
  });

  test('bound a query, and let it change nothing', async () => {
    const query = (sql, limit) => operator.inspect('query_source', { sql, limit });
    expect(await query(`select 1 as a, null as a, '' as b;`)).toEqual({
      columns: ['a', 'a', 'b'],
      rows: [['1', null, '']],
      more: false,
    });
    expect(await query('select id from mails order by id', 2)).toMatchObject({ rows: [['1'], ['2']], more: true });
    const long = await query('select body from mails order by id desc', 200);
    expect([long.rows[0][0].length, long.rows.length, long.more]).toEqual([1000, 30, true]);
    await refusal(query('select 1', 201), 'too_large');
    for (const sql of ['delete from mails', 'select 1) a; delete from mails; --', `select nextval('s')`]) {
      await refusal(query(sql), 'invalid');
    }
  });

  test('show no file that is ignored, secret or outside the workspace', async () => {
    const { name, folder } = createRepository(workspace, { ...CART, '.env': 'KEY=1', '.env.example': 'KEY=' });
    writeFiles(folder, {
      'local/notes': 'x',
      'data/secrets.json': '{}',
      'data/countersign.log': '',
      'big.txt': 'x'.repeat(40_000),
    });
    symlinkSync('.env', join(folder, 'link'));
    const read = (path, place = name) => operator.inspect('read_file', { path, workspace: place });
    expect((await operator.inspect('list_files', { workspace: name })).files).toEqual([
      '.env.example',
      '.gitignore',
      'big.txt',
      'link',
      'package.json',
      'src/cart.js',
      'test/cart.test.js',
    ]);
    expect(await read('./src/cart.js')).toEqual({ text: CART['src/cart.js'], more: false });
    expect((await read('big.txt')).more).toBe(true);
    for (const path of ['.env', 'link', 'local/notes', 'data/secrets.json', '.git/config', '../x'])
      await refusal(read(path), 'invalid');
    await refusal(read('secrets.json', `${name}/data`), 'invalid', 'secrets');
    await refusal(read('config', `${name}/.git`), 'invalid', 'secrets');
  });
});

describe('in a project with named checks', () => {
  const guard = { type: 'files_unchanged', paths: ['test'] };
  const { folder } = createRepository(workspace, {
    ...CART,
    'countersign.yaml': JSON.stringify({ checks: { tests: [CART_TESTS, guard] } }),
  });
  const run = async (...args) => countersign(args, { env: await access('ann', 'author'), cwd: folder });

  test('task draft prints a file that uses them, and creates the task only with --create', async () => {
    script(submits({ title: 'Fix the rounding', use: ['tests'] }));
    const before = (await operator.list()).items.length;
    const drafted = await run('task', 'draft', 'Fix', 'it');
    expect(models.requests[0].system).toContain('- tests: [{"type":"junit"');
    expect(parse(drafted.stdout)).toEqual({ title: 'Fix the rounding', description: 'Fix it', use: ['tests'] });
    expect(drafted).toMatchObject({ exitCode: 0, stderr: expect.stringMatching(/caught +delete_tests/) });
    expect((await operator.list()).items).toHaveLength(before);

    expect((await run('task', 'draft', 'Fix it', '--create')).exitCode).toBe(0);
    expect((await operator.list()).items[0]).toMatchObject({
      title: 'Fix the rounding',
      criteria: [CART_TESTS, guard],
    });
  });

  test('task draft exits 1 and creates nothing if the model cannot tell, or wrote a command', async () => {
    const before = (await operator.list()).items.length;
    script({ calls: [['cannot_tell', { reason: 'No such\u001b[2J code.' }]] });
    expect(await run('task', 'draft', 'Fix it', '--create')).toMatchObject({
      exitCode: 1,
      stdout: '',
      stderr: 'scripted cannot tell: No such\uFFFD[2J code.',
    });
    script(submits({ title: 'Run', criteria: [{ type: 'command', run: 'make check' }] }));
    expect(await run('task', 'draft', 'Fix it', '--create')).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('not run: make check'),
    });
    expect((await operator.list()).items).toHaveLength(before);
  });

  test('the tools and the prompt are on the command line', async () => {
    expect((await run('inspect', 'query', 'select sender from mails where id = 1')).stdout).toBe('sender\nnadia');
    expect((await run('inspect', 'file', 'src/cart.js')).stdout).toBe(CART['src/cart.js'].trim());
    expect((await run('task', 'draft', '--prompt', 'Fix it')).stdout).toMatch(/- tests: [\s\S]*The task:\nFix it$/);
    expect(models.requests).toEqual([]);
  });

  test.each(['http', 'stdio'])('they are on MCP over %s for an author, and not for an agent', async (kind) => {
    async function connect(role) {
      const variables = await access(`mcp-${role}`, role);
      const headers = { authorization: `Bearer ${variables.COUNTERSIGN_TOKEN}` };
      const client = new Client({ name: 'test', version: '1' });
      await client.connect(
        kind === 'http'
          ? new StreamableHTTPClientTransport(new URL('/mcp', url), { requestInit: { headers } })
          : new StdioClientTransport({
              command: process.execPath,
              args: [`${PROJECT}dist/cli/main.js`, 'mcp'],
              env: variables,
              cwd: folder,
            }),
      );
      onTestFinished(() => client.close());
      return client;
    }
    const [author, agent] = [await connect('author'), await connect('agent')];
    const call = async (name, input) => (await author.callTool({ name, arguments: input })).structuredContent;
    const { messages } = await author.getPrompt({ name: 'draft_criteria', arguments: { text: TEXT } });
    expect(messages[0].content.text).toContain(TEXT);
    expect((await call('query_source', { sql: 'select count(*) from mails' })).rows).toEqual([['300']]);
    expect((await call('list_files', { glob: 'src', workspace: folder })).files).toEqual(['src/cart.js']);
    expect(passesOf(await call('probe_task', WEAK))).toMatchObject({ empty_table: true });
    if (kind === 'stdio')
      expect(passesOf(await call('probe_task', { title: 'x', use: ['tests'] }))).toMatchObject({ delete_tests: false });

    const offered = (await agent.listTools()).tools.map(({ name }) => name);
    expect(offered.filter((name) => /source|file|probe/.test(name))).toEqual([]);
    expect(agent.getServerCapabilities().prompts).toBeUndefined();
  });
});
