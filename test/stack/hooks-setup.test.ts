import { chmodSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { describe, expect, onTestFinished, test } from 'vitest';
import { countersign, PROJECT } from '../support/cli.ts';
import { commitFiles, git, writeFiles } from '../support/files.ts';
import { scratchFolder, startProduct } from '../support/product.ts';
import { briefs, lets, openSession } from '../support/sessions.ts';

const { operator, url, create, access, tokenFor } = await startProduct();

/** A git repository and an empty home. With `dev`, the project has the file that `countersign dev` writes. */
async function newProject({ dev = false } = {}) {
  const [cwd, HOME] = [await scratchFolder(onTestFinished), await scratchFolder(onTestFinished)];
  git(cwd, 'init', '--initial-branch=main');
  commitFiles(cwd, { 'README.md': 'A project' });
  if (dev) {
    const file = { api_url: url, operator_token: await tokenFor('olga', 'operator'), workspace: cwd };
    writeFiles(cwd, { '.countersign/dev.json': JSON.stringify(file), '.countersign/.gitignore': '*' });
  }
  const env = { HOME, XDG_STATE_HOME: HOME, CODEX_HOME: '', CLAUDE_CONFIG_DIR: '', GITHUB_SHA: '' };
  const cli = (args, more, input = '') => countersign(args, { cwd, env: { ...env, ...more }, input });
  return { cwd, HOME, env, cli, session: (...args) => openSession({ cwd, env, args }) };
}

async function claimOverMcp({ cwd, HOME }, name, task_id, env = {}) {
  const client = new Client({ name, version: '1' });
  const args = [`${PROJECT}dist/cli/main.js`, 'mcp'];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd, env: { HOME, ...env } }));
  onTestFinished(() => client.close());
  await client.callTool({ name: 'claim_task', arguments: { task_id } });
  return (await operator.get(task_id)).holder;
}

describe('under dev, an agent is named after its tool', () => {
  test('by its hooks, and commands in its shell keep that name', async () => {
    const { cli, session } = await newProject({ dev: true });
    const id = await create({ agent: 'claude' });
    expect(await session('--tool', 'claude').start()).toEqual(briefs(id));
    expect((await cli(['task', 'complete', id, '--result', 'alpha beta'])).exitCode).toBe(0);
    expect((await operator.get(id)).agent).toBe('claude');
  });

  test('by run', async () => {
    const { cwd, cli } = await newProject({ dev: true });
    writeFiles(cwd, { gemini: '#!/bin/sh\necho alpha beta $COUNTERSIGN_AGENT' });
    chmodSync(join(cwd, 'gemini'), 0o755);
    const [free, older] = [await create(), await create({ agent: basename(cwd) })];
    for (const id of [free, older]) await cli(['run', id, '--', './gemini']);
    expect([await operator.get(free), await operator.get(older)]).toMatchObject([
      { state: 'verified', last_result: 'alpha beta gemini\n' },
      { state: 'verified', agent: basename(cwd) },
    ]);
  });

  test('over MCP, and hooks that name no tool still check that task', async () => {
    const project = await newProject({ dev: true });
    const [id, session] = [await create(), project.session()];
    expect(await claimOverMcp(project, 'codex-mcp-client', id)).toBe('codex');
    session.record({ task_id: id });
    expect(await session.stop('alpha beta')).toEqual(lets(`${id} is verified`));
  });

  test("and still works on tasks that are assigned to the worktree's name, or held by it", async () => {
    const { cwd, cli, session } = await newProject({ dev: true });
    const [assigned, held] = [await create({ agent: basename(cwd) }), await create()];
    await cli(['task', 'claim', held]);
    for (const id of [held, assigned]) {
      const claude = session('--tool', 'claude');
      expect([await claude.start(), await claude.stop('alpha beta')]).toEqual([briefs(id), lets('is verified')]);
      expect((await operator.get(id)).agent).toBe(basename(cwd));
    }
  });
});

describe('login', () => {
  test('serves hooks and MCP servers that get no token, each under its own name', async () => {
    const project = await newProject();
    const { cwd, env, cli } = project;
    await cli(['login'], await access('gemini'));
    await cli(['login', `${url}/`], {}, `${await tokenFor('codex', 'agent')}\n`);
    expect(statSync(join(cwd, '.countersign/credentials.json')).mode & 0o777).toBe(0o600);
    expect(git(cwd, 'status', '--porcelain')).toBe('');

    expect(await claimOverMcp(project, 'gemini-cli-mcp-client', await create(), { COUNTERSIGN_URL: url })).toBe(
      'gemini',
    );
    const [id, worktree] = [await create({ agent: 'codex' }), join(project.HOME, 'worktree')];
    git(cwd, 'worktree', 'add', worktree);
    expect(await openSession({ cwd: worktree, env, args: ['--tool', 'codex'] }).start()).toEqual(briefs(id));
    expect((await cli(['task', 'list'], { COUNTERSIGN_URL: `${url}/other` })).stderr).toContain(
      'COUNTERSIGN_TOKEN has to be',
    );
  });

  test('names what is wrong', async () => {
    const { cwd, cli } = await newProject();
    const error = async (...args) => (await cli(...args)).stderr;
    expect(await error(['login'], await access('otto', 'operator'))).toContain("no operator's token");
    expect(await error(['login', url], {}, 'cs_wrong')).toContain('unknown or revoked');
    expect(await error(['login', url])).toContain('pipe one token');
    writeFiles(cwd, { '.countersign/credentials.json': '{}' });
    expect(await error(['task', 'next'])).toContain('needs a url and tokens');
  });
});

describe('doctor and hook install say when an agent would skip the hooks', () => {
  async function causeOf({ cli }, tool, env) {
    const { stdout, exitCode } = await cli(['doctor', '--json'], env);
    const { ok, cause } = JSON.parse(stdout).checks.find(({ name }) => name === `${tool} hooks`);
    if (!ok) expect(exitCode).toBe(1);
    return cause;
  }

  test('Codex, until it trusts the project and each hook as it is now', async () => {
    const project = await newProject({ dev: true });
    const { cwd, HOME, cli } = project;
    expect((await cli(['hook', 'install', 'codex'])).stdout).toContain('warning: Codex does not trust this project');

    // The hashes are those that Codex 0.177.3 gives for these hooks.
    const hook = (name) => [{ hooks: [{ type: 'command', command: `countersign hook ${name}`, timeout: 1800 }] }];
    writeFiles(cwd, {
      '.codex/hooks.json': JSON.stringify({ hooks: { SessionStart: hook('start'), Stop: hook('stop') } }),
    });
    writeFiles(HOME, {
      '.codex/config.toml': `[projects."${cwd}"]
        trust_level = "trusted"
        [hooks.state."${cwd}/.codex/hooks.json:session_start:0:0"]
        trusted_hash = "sha256:6c7471b1ea3fd0512313a12fe78a6e4bc83c7ee8118c44dda632f301d07f0c9d"
        [hooks.state."${cwd}/.codex/hooks.json:stop:0:0"]
        trusted_hash = "sha256:2c6e7967f761865e8f9ac51279cbfb6ed61310bd44b4a15925a36b0779bd1f81"`,
    });
    expect(await causeOf(project, 'codex')).toBeNull();
    await cli(['hook', 'install', 'codex', '--next']);
    expect(await causeOf(project, 'codex')).toContain('the hooks as they are now');
    writeFiles(HOME, { '.codex/config.toml': '[broken' });
    expect(await causeOf(project, 'codex')).toContain('cannot be read');
  });

  test('Gemini, until it trusts the folder, and in GitHub Actions without a login', async () => {
    const project = await newProject({ dev: true });
    const { cwd, HOME, cli } = project;
    expect((await cli(['hook', 'install', 'gemini'])).stdout).toContain('warning: Gemini does not trust');
    expect(await causeOf(project, 'gemini', { GEMINI_CLI_TRUST_WORKSPACE: 'true' })).toBeNull();
    const trust = (rules) => writeFiles(HOME, { '.gemini/trustedFolders.json': JSON.stringify(rules) });
    trust({ '/': 'TRUST_FOLDER', [cwd]: 'DO_NOT_TRUST' });
    expect(await causeOf(project, 'gemini')).toContain('does not trust');
    trust({ [cwd]: 'TRUST_FOLDER' });
    expect(await causeOf(project, 'gemini')).toBeNull();
    expect(await causeOf(project, 'gemini', { GITHUB_SHA: 'abc', ...(await access('olga', 'operator')) })).toContain(
      'GitHub Actions',
    );
  });

  test('claude --worktree, until the hooks are pushed or local', async () => {
    const project = await newProject({ dev: true });
    const { cwd, HOME, cli } = project;
    git(HOME, 'init', '--bare', 'origin.git');
    git(cwd, 'remote', 'add', 'origin', join(HOME, 'origin.git'));
    git(cwd, 'push', 'origin', 'main');
    expect((await cli(['hook', 'install', 'claude'])).stdout).toContain('Commit and push .claude/settings.json');
    commitFiles(cwd, {});
    expect(await causeOf(project, 'claude')).toContain('starts from origin/main');
    git(cwd, 'push', 'origin', 'main');
    expect(await causeOf(project, 'claude')).toBeNull();

    const local = await newProject();
    const { stdout } = await local.cli(['hook', 'install', 'claude', '--file', '.claude/settings.local.json']);
    expect(stdout).toMatch(/^The hooks are now in \S+$/);
  });
});
