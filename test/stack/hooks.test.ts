import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import getPort from 'get-port';
import { describe, expect, test } from 'vitest';
import { installHooks } from '../../cli/hooks/install.ts';
import { CLEAN_ENV, countersign } from '../support/cli.ts';
import { git, writeFiles } from '../support/files.ts';
import { says, scratchFolder, startProduct, unique } from '../support/product.ts';
import { blocks, lets } from '../support/sessions.ts';

const { operator, bob, workspace, create, access, escalated } = await startProduct();
const XDG_STATE_HOME = await scratchFolder();
git(workspace, 'init');

async function session(extra = {}) {
  const agent = unique('agent');
  const env = { ...(await access(agent)), XDG_STATE_HOME, ...extra };
  const hook = async (name, input, more) => {
    const options = {
      cwd: XDG_STATE_HOME,
      env: { ...env, ...more },
      input: JSON.stringify({ session_id: agent, cwd: workspace, ...input }),
    };
    const { stdout, exitCode } = await countersign(['hook', name], options);
    expect(exitCode).toBe(0);
    return JSON.parse(stdout);
  };
  return { agent, env, hook, stop: (message, more) => hook('stop', { last_assistant_message: message }, more) };
}

describe('hook install', () => {
  test('merges into what is there, and is safe to repeat', () => {
    const file = join(workspace, 'settings.json');
    const own = { hooks: [{ type: 'command', command: 'say done' }] };
    writeFiles(workspace, {
      'settings.json': `\uFEFF{\n\t// mine\n\t"model": "x",\n\t"hooks": { "AfterAgent": [${JSON.stringify(own)}] }\n}\n`,
    });
    const changes = [{}, {}, { agent: "it's me" }].map(
      (options) => installHooks('gemini', { file, ...options }).changed,
    );
    expect(changes).toEqual([true, false, true]);
    const ours = (name) => ({
      hooks: [
        { type: 'command', command: expect.stringContaining(`hook ${name} --agent 'it'\\''s me'`), timeout: 1_800_000 },
      ],
    });
    const [, rest] = readFileSync(file, 'utf8').split('// mine');
    expect(JSON.parse(`{${rest}`)).toEqual({
      model: 'x',
      hooks: { AfterAgent: [own, ours('stop')], SessionStart: [ours('start')] },
    });
  });

  test.each(['{"hooks": ', '{"hooks": {"Stop": "x"}}', '[]'])('leaves %s alone', (broken) => {
    writeFiles(workspace, { 'broken.json': broken });
    expect(() => installHooks('codex', { file: join(workspace, 'broken.json') })).toThrow('was not changed');
    expect(readFileSync(join(workspace, 'broken.json'), 'utf8')).toBe(broken);
  });

  test.each([
    ['claude', '.claude/settings.json', 'Stop', 'last_assistant_message'],
    ['codex', '.codex/hooks.json', 'Stop', 'last_assistant_message'],
    ['gemini', '.gemini/settings.json', 'AfterAgent', 'prompt_response'],
  ])('for %s writes commands that claim, brief and submit', async (name, file, event, field) => {
    const { agent, env } = await session();
    const id = await create({
      agent,
      criteria: [says('wrote'), { type: 'file_exists', path: `${name}.md`, fresh: true }],
    });
    await countersign(['hook', 'install', name], { cwd: workspace });
    const { hooks } = JSON.parse(readFileSync(join(workspace, file), 'utf8'));
    const fire = async (hook_event_name, input) => {
      const options = {
        cwd: workspace,
        extendEnv: false,
        env: { ...CLEAN_ENV, ...env },
        input: JSON.stringify({ hook_event_name, ...input }),
      };
      return JSON.parse((await execa('sh', ['-c', hooks[hook_event_name][0].hooks[0].command], options)).stdout);
    };
    expect(await fire('SessionStart')).toEqual({
      hookSpecificOutput: {
        hookEventName: 'SessionStart',
        additionalContext: expect.stringContaining(`a file ${name}.md`),
      },
    });
    writeFiles(workspace, { [`${name}.md`]: 'x' });
    expect(await fire(event, { [field]: 'I wrote it.' })).toEqual(lets(`${id} is verified`));
  });
});

describe('hook stop', () => {
  const missing = () => [{ type: 'file_exists', path: unique('unwritten') }];

  test('blocks on a failed dry run at no cost, and gives up when nothing has changed', async () => {
    const id = await create({ criteria: missing() });
    const { stop } = await session();
    expect(await stop('Shall I?', { COUNTERSIGN_TASK: id })).toEqual(blocks('no such file'));
    expect(await stop('I cannot.')).toEqual(lets('nothing changed'));
    expect(await operator.get(id)).toMatchObject({ attempts: 0, stop_reason: expect.stringContaining('I cannot.') });
    expect(await escalated(id)).toEqual(['blocked']);
    expect(await stop('Hello again.')).toEqual(lets('waits for an operator'));
  });

  test('gives up at the fifth block, however much changes', async () => {
    const id = await create({ criteria: missing() });
    const { stop } = await session({ COUNTERSIGN_TASK: id });
    const decisions = [];
    for (const turn of [1, 2, 3, 4, 5]) {
      writeFiles(workspace, { [`edit-${turn}`]: 'x' });
      decisions.push((await stop(null)).decision);
    }
    expect(decisions).toEqual(['block', 'block', 'block', 'block', undefined]);
    expect(await escalated(id)).toEqual(['blocked']);
  });

  test('blocks on a verdict that the dry run could not foresee, and follows the correction task', async () => {
    const { stop } = await session();
    const inReview = "select count(*) from countersign.agent_tasks where id = {{task_id}} and state = 'pending_review'";
    const id = await create({ criteria: [{ type: 'sql_count', query: inReview, max: 0 }] });
    expect(await stop('Done.', { COUNTERSIGN_TASK: id })).toEqual(blocks(`${id}.fix-1`));
    expect(await stop('Done now.')).toEqual(lets(`${id}.fix-1 is verified`));
    expect(await stop('Anything else?')).toEqual({});
  });

  test("passes on an operator's objection before it submits again, wherever the agent has wandered", async () => {
    const { agent, hook, stop } = await session();
    const id = await create({ agent, criteria: [{ type: 'human_review' }] });
    await hook('start');
    await stop('Done.');
    await operator.reject(id, { reason: 'Use metric units.' });
    expect(await hook('stop', { cwd: join(workspace, 'gone') })).toEqual(blocks('Use metric units.'));
    expect(await stop('Done, in metres.')).toEqual(lets('waits for an operator'));
    expect((await countersign(['hook', 'stop', '--outdated'])).exitCode).toBe(1);
  });

  test('lets the agent stop with no task, with work in the background, and when the task is not its to finish', async () => {
    const { hook, stop } = await session();
    const [busy, reviewed, taken] = [
      await create(),
      await create({ criteria: [{ type: 'human_review' }] }),
      await create(),
    ];
    await bob.claim(taken);
    expect([await hook('start'), await stop('Hello.')]).toEqual([{}, {}]);
    expect(await hook('stop', { background_tasks: [{ status: 'running' }] }, { COUNTERSIGN_TASK: busy })).toEqual(
      lets('background'),
    );
    expect(await stop('Done.', { COUNTERSIGN_TASK: reviewed })).toEqual(lets('waits for an operator'));
    expect(await stop('alpha beta', { COUNTERSIGN_TASK: taken })).toEqual(lets('belongs to bob'));
    expect((await operator.get(busy)).attempts).toBe(0);
  });

  test('warns, and lets it stop, when the server is unreachable', async () => {
    const { stop } = await session({ COUNTERSIGN_URL: `http://127.0.0.1:${await getPort()}` });
    expect(await stop('Done.')).toEqual(lets('still unverified. Cannot reach'));
  });
});
