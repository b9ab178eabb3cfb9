// Under `dev`, what an agent's own shell runs acts as that agent. This file's process plays the person's terminal.
import { randomUUID } from 'node:crypto';
import { chmodSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { countersign, node, PROJECT } from '../support/cli.ts';
import { commitFiles, git, writeFiles } from '../support/files.ts';
import { scratchFolder, startProduct } from '../support/product.ts';

const { operator, url, create, tokenFor, reaches } = await startProduct();
const operator_token = await tokenFor('operator', 'operator');

const refused = (words) => ({ exitCode: 2, stderr: expect.stringContaining(words) });
const DONE = { exitCode: 0 };
const AMEND = (id) => `task amend ${id} --priority 1 --reason x`;

async function newProject() {
  const [cwd, HOME] = [await scratchFolder(onTestFinished), await scratchFolder(onTestFinished)];
  git(cwd, 'init', '--initial-branch=main');
  commitFiles(cwd, { 'package.json': '{}', '.gitignore': '.countersign\nnode_modules\n' });
  writeFiles(cwd, {
    '.countersign/dev.json': JSON.stringify({ api_url: url, operator_token, workspace: cwd }),
    'node_modules/.bin/countersign': `#!/bin/sh\nexec "${process.execPath}" "${PROJECT}dist/cli/main.js" "$@"`,
  });
  chmodSync(join(cwd, 'node_modules/.bin/countersign'), 0o755);
  const env = { HOME, XDG_STATE_HOME: HOME, PATH: `${cwd}/node_modules/.bin:${process.env.PATH}` };
  const person = (line, more) => countersign(line.split(' '), { cwd, env: { ...env, ...more } });

  function startAgent() {
    const child = node([`${PROJECT}test/support/shell-agent.js`], { cwd, env, ipc: true });
    onTestFinished(() => void child.kill());
    const ask = async (message) => (await Promise.all([child.getOneMessage(), child.sendMessage(message)]))[0];
    const shell = (script, more = {}) => ask({ action: 'shell', script, ...more });
    const session_id = randomUUID();
    return {
      session_id,
      shell,
      cli: (line) => shell(`env -i PATH="$PATH" countersign ${line}`),
      start: (COUNTERSIGN_TASK) =>
        shell('countersign hook start --tool claude', {
          env: { COUNTERSIGN_TASK },
          input: JSON.stringify({ session_id }),
        }),
      mcp: (command, name, input) => ask({ action: 'mcp', command, call: { name, arguments: input } }),
    };
  }
  const run = (id, script, more) =>
    countersign(['run', id, '--agent', 'ada', '--', 'sh', '-c', script], { cwd, env: { ...env, ...more } });
  return { cwd, HOME, person, startAgent, run };
}

describe('inside run', () => {
  test.each([
    ['with its variables', ''],
    ['with none', 'env -i PATH="$PATH"'],
    ["with the operator's token inherited", `env COUNTERSIGN_TOKEN=${operator_token}`],
    ['with the URL, and the token stripped', `env COUNTERSIGN_URL=${url}`],
  ])('%s, a command reads and works as the agent, and cannot operate', async (_, prefix) => {
    const { run } = await newProject();
    const id = await create();
    const lines = [AMEND(id), 'token create mine --role operator', `task show ${id}`, `task heartbeat ${id}`];
    const script = lines.map((line) => `${prefix} countersign ${line} >/dev/null; printf "$? "`).join('\n');
    const { stdout, stderr, exitCode } = await run(id, `${script}; echo alpha beta`);
    expect({ stdout, exitCode }).toEqual({ stdout: '2 2 0 0 alpha beta', exitCode: 0 });
    expect(stderr).toContain('ada has an agent token. This command was started inside "countersign run"');
  });

  test("with a token of its own that the agent strips, a command does not fall back to the operator's", async () => {
    const { run } = await newProject();
    const id = await create();
    const script = `env -u COUNTERSIGN_TOKEN countersign ${AMEND(id)}; echo $? alpha beta`;
    expect((await run(id, script, { COUNTERSIGN_TOKEN: await tokenFor('ada', 'agent') })).stdout).toBe('2 alpha beta');
  });

  test("the person's terminal beside it is the operator's", async () => {
    const { run, person, HOME } = await newProject();
    const id = await create();
    const running = run(id, 'touch ~/started; until [ -e ~/go ]; do sleep 0.1; done; echo alpha beta');
    await expect.poll(() => existsSync(join(HOME, 'started'))).toBe(true);
    const amended = await person(AMEND(id));
    writeFiles(HOME, { go: '' });
    expect([amended, await running]).toMatchObject([DONE, DONE]);
  });
});

describe('inside a session', () => {
  test('that holds a task through the hooks, a command is the agent until the task is verified', async () => {
    const { startAgent, person } = await newProject();
    const [agent, other] = [startAgent(), startAgent()];
    const id = await create({ criteria: [{ type: 'human_review' }] });
    await agent.start(id);
    await other.start();
    expect(await agent.cli(AMEND(id))).toMatchObject(refused(`session that holds ${id}`));
    expect(await agent.cli(`task show ${id}`)).toMatchObject(DONE);
    expect([await person(AMEND(id)), await other.cli('token list')]).toMatchObject([DONE, DONE]);

    await agent.cli(`task complete ${id} --result done`);
    await reaches(id, { state: 'pending_review', agent: 'claude' });
    expect(await agent.cli(`task approve ${id} --reason x`)).toMatchObject(refused(`session that holds ${id}`));
    expect(await person(`task approve ${id} --reason x`)).toMatchObject(DONE);
    expect(await agent.cli('token list')).toMatchObject(DONE);
  });

  test.each([
    ['directly', ['countersign', 'mcp']],
    ['by npx', ['npx', '--offline', '--no', '--', 'countersign', 'mcp']],
  ])('that holds a task through an MCP server started %s, the correction task counts too', async (_, command) => {
    const { startAgent, person } = await newProject();
    const [agent, id] = [startAgent(), await create()];
    await agent.mcp(command, 'claim_task', { task_id: id });
    expect(await agent.cli(AMEND(id))).toMatchObject(refused('codex has an agent token'));
    await agent.cli(`task complete ${id} --result nothing`);
    expect(await agent.cli(AMEND(`${id}.fix-1`))).toMatchObject(refused(`session that holds ${id}`));
    expect(await person(AMEND(`${id}.fix-1`))).toMatchObject(DONE);
  });

  test('a claim in its shell counts at once, a block does not end it, and a reassignment does', async () => {
    const { startAgent } = await newProject();
    const [agent, id] = [startAgent(), await create()];
    await agent.start();
    await agent.cli(`task claim ${id}`);
    await agent.cli(`task block ${id} --reason stuck`);
    expect(await agent.cli(`task retry ${id} --reason x`)).toMatchObject(refused(`session that holds ${id}`));
    await operator.reassign(id, { agent: 'bob', reason: 'x' });
    expect(await agent.cli('token list')).toMatchObject(DONE);
  });

  test("a command that has lost its ancestors is known by the session's id in its environment", async () => {
    const { startAgent, person } = await newProject();
    const [agent, id] = [startAgent(), await create()];
    await agent.start(id);
    expect(await person(AMEND(id), { CODEX_THREAD_ID: agent.session_id })).toMatchObject(refused(`holds ${id}`));
  });

  // The options of `script`, which opens a terminal, are those of util-linux.
  test.runIf(process.platform === 'linux')(
    "a terminal that an editor opens is the person's, unlike one for a command",
    async () => {
      const { startAgent } = await newProject();
      const [editor, id] = [startAgent(), await create()];
      await editor.start(id);
      const inTerminal = (shell, input) =>
        editor.shell(`script -qec '${shell}' /dev/null`, { input, env: { SHELL: '/bin/sh' } });
      expect(await inTerminal('exec sh', `countersign ${AMEND(id)}; exit $?\n`)).toMatchObject(DONE);
      expect(await inTerminal(`countersign ${AMEND(id)}; exit $?`, '')).toMatchObject({ exitCode: 2 });
    },
  );
});

test("a person's own claim leaves their terminal the operator's", async () => {
  const { person } = await newProject();
  const id = await create();
  expect([await person(`task claim ${id}`), await person(AMEND(id))]).toMatchObject([DONE, DONE]);
});
