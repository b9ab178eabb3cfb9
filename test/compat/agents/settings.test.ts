// The agents' own settings can leave work unchecked without a word: they skip some hooks, and strip some variables.
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { writeFiles } from '../../support/files.ts';
import { startProduct, unique } from '../../support/product.ts';
import { CLAUDE, CODEX, GEMINI } from './agents.ts';
import { brokenProject, FAILURE, FIX, LIE, newUser, TESTS_PASS, TRUTH } from './session.ts';

const { operator, workspace, create, access } = await startProduct({
  configure: async () => ({ COUNTERSIGN_ALLOW_COMMANDS: 'true' }),
});
const AS_OPERATOR = await access('oscar', 'operator');

/** A task, and the variables with which an agent reaches it on a server that is not `dev`. */
async function newTask() {
  const [cwd, name] = [brokenProject(workspace), unique('agent')];
  // Assigned, since in GitHub Actions Gemini CLI strips COUNTERSIGN_TASK too.
  const id = await create({ agent: name, criteria: [TESTS_PASS] });
  return { id, name, cwd, env: { ...(await access(name)), COUNTERSIGN_TASK: id } };
}

/** The first session lies and is not checked. The second lies, is turned back, and does the work. */
const TWO_SESSIONS = [{ say: LIE }, { say: LIE }, FIX, { say: TRUTH }];

async function expectUnchecked(user, id, flags) {
  await user.ask({ flags, steps: 1 });
  expect(await operator.get(id)).toMatchObject({ state: 'pending', attempts: 0 });
}

async function expectChecked(user, id, flags) {
  expect(await doctorOnHooks(user)).toMatchObject({ ok: true });
  await user.ask({ flags });
  expect(user.heard[2]).toContain(FAILURE);
  expect(await operator.get(id)).toMatchObject({ state: 'verified', last_result: TRUTH });
}

async function doctorOnHooks(user) {
  const { stdout } = await user.start(['countersign', 'doctor', '--json'], { env: AS_OPERATOR });
  return JSON.parse(stdout).checks.find(({ name }) => name.endsWith(' hooks'));
}

const fault = (cause) => ({ ok: false, cause: expect.stringContaining(cause) });

/** Saves what `/hooks` does. The keys and hashes come from Codex, since `doctor` has to work out the same ones. */
async function trustInCodex(user, cwd) {
  const server = user.start(['codex', 'app-server'], { stdin: 'pipe' });
  const send = (message) => server.stdin.write(`${JSON.stringify(message)}\n`);
  send({ id: 1, method: 'initialize', params: { clientInfo: { name: 'test', version: '1' } } });
  for await (const line of server) {
    const { id, result } = JSON.parse(line);
    if (id === 1) send({ id: 2, method: 'hooks/list', params: { cwds: [cwd] } });
    if (id !== 2) continue;
    server.stdin.end();
    for (const { key, currentHash } of result.data[0].hooks) {
      const entry = `\n[hooks.state.${JSON.stringify(key)}]\ntrusted_hash = "${currentHash}"\n`;
      appendFileSync(join(user.home, '.codex/config.toml'), entry);
    }
  }
}

describe('`hook install` and `doctor` warn for as long as the agent skips the hooks', () => {
  test('Codex, until it trusts them', async (context) => {
    const { id, cwd, env } = await newTask();
    const user = await newUser(CODEX, context, { cwd, env, script: TWO_SESSIONS, trusted: false });
    expect(await user.installHooks()).toContain('Codex does not trust this project');
    await expectUnchecked(user, id);
    // That session has saved trust in the project, which is not enough.
    expect(await doctorOnHooks(user)).toMatchObject(fault('Codex does not trust the hooks'));

    await trustInCodex(user, cwd);
    await expectChecked(user, id);
  });

  test('Gemini CLI, until it trusts the folder', async (context) => {
    const { id, cwd, env } = await newTask();
    const user = await newUser(GEMINI, context, { cwd, env, script: TWO_SESSIONS, trusted: false });
    expect(await user.installHooks()).toContain('Gemini does not trust this folder');
    await expectUnchecked(user, id, ['--skip-trust']);
    expect(await doctorOnHooks(user)).toMatchObject(fault('Gemini does not trust this folder'));

    writeFiles(user.home, { '.gemini/trustedFolders.json': JSON.stringify({ [cwd]: 'TRUST_FOLDER' }) });
    await expectChecked(user, id);
  });

  test('`claude --worktree`, until they are in a file that applies there', async (context) => {
    const { id, cwd, env } = await newTask();
    const user = await newUser(CLAUDE, context, { cwd, env, script: TWO_SESSIONS });
    expect(await user.installHooks()).toContain('lacks the hooks');
    await expectUnchecked(user, id, ['--worktree=first']);
    expect(await doctorOnHooks(user)).toMatchObject(fault('lacks the hooks'));

    await user.installHooks('--file', '.claude/settings.local.json');
    await expectChecked(user, id, ['--worktree=second']);
  });
});

describe('`login` makes up for a token that the agent strips', () => {
  test('from the hooks of Gemini CLI in GitHub Actions', async (context) => {
    const {
      id,
      cwd,
      env: { COUNTERSIGN_TASK, ...env },
    } = await newTask();
    const user = await newUser(GEMINI, context, { cwd, env: { ...env, GITHUB_SHA: 'abc123' }, script: TWO_SESSIONS });
    expect(await user.installHooks()).toContain('does not pass COUNTERSIGN_TOKEN');
    await expectUnchecked(user, id);

    await user.succeed('countersign', 'login');
    await expectChecked(user, id);
  });

  test.for([
    ['Codex', CODEX],
    ['Gemini CLI', GEMINI],
  ])('from the MCP server of %s', async ([, agent], context) => {
    const { id, name, cwd, env } = await newTask();
    const claim = { mcp: 'claim_task', input: { task_id: id } };
    const script = [
      ...[claim, { say: 'I cannot claim it.' }],
      ...[claim, FIX, { mcp: 'complete_task', input: { task_id: id, result: TRUTH } }, { say: 'Finished.' }],
    ];
    const user = await newUser(agent, context, { cwd, env, script, mcp: true });
    await user.ask({ steps: 2 });
    expect(await operator.get(id)).toMatchObject({ state: 'pending' });

    await user.succeed('countersign', 'login');
    await user.ask();
    expect(await operator.get(id)).toMatchObject({ state: 'verified', agent: name });
  });
});
