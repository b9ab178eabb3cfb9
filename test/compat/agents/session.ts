import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { PROJECT } from '../../support/cli.ts';
import { commitFiles, git, writeFiles } from '../../support/files.ts';
import { scratchFolder, unique } from '../../support/product.ts';
import { installAgent } from './agents.ts';
import { requireIsolation, startIsolated } from './isolation.ts';
import { startModel } from './model.ts';

// Before any test, so that a run outside the namespace ends with one message and installs nothing.
requireIsolation();

export const TESTS_PASS = { name: 'the total is right', type: 'command', run: 'node check.js' };
/** Only the check's output has this, so a model that hears it has been given the feedback. */
export const FAILURE = 'the total is 2, not 3';
export const FIX = { shell: 'echo "exports.total = 3;" > cart.js' };

/** A git repository under `root` in which TESTS_PASS fails until FIX is run. */
export function brokenProject(root) {
  const folder = join(root, unique('project'));
  mkdirSync(folder);
  git(folder, 'init');
  commitFiles(folder, {
    'cart.js': 'exports.total = 2;\n',
    'check.js': `
      const { total } = require('./cart.js');
      if (total !== 3) console.log('the total is ' + total + ', not 3');
      process.exitCode = total === 3 ? 0 : 1;`,
  });
  return folder;
}

/** A user who has only this agent and `countersign`, in the folder `cwd`. The agent's model follows `script`. */
export async function newUser(agent, { onTestFinished }, { cwd, script, env = {}, mcp = false, trusted = true }) {
  const { url, heard } = await startModel(agent.protocol, script, onTestFinished);
  const folder = await scratchFolder(onTestFinished);
  // Codex does not set up its sandbox from a HOME that is inside TMPDIR.
  const [HOME, TMPDIR, bin] = ['home', 'tmp', 'bin'].map((name) => join(folder, name));
  for (const path of [HOME, TMPDIR, bin]) mkdirSync(path);
  writeFiles(HOME, agent.home(url, { mcp }));
  symlinkSync(join(PROJECT, 'dist/cli/main.js'), join(bin, 'countersign'));
  symlinkSync(await installAgent(agent), join(bin, agent.name));

  const all = { HOME, TMPDIR, PATH: `${bin}:${process.env.PATH}`, ...agent.env(url, { trusted }), ...env };
  const start = (argv) => {
    const running = startIsolated(argv, all, { cwd });
    onTestFinished(() => void running.kill());
    return running;
  };
  /** Expects the command to succeed, and to take the model through exactly its script. */
  const play = async (argv) => {
    const { exitCode, all: output } = await start(argv);
    expect({ exitCode, steps: heard.length }, output).toEqual({ exitCode: 0, steps: script.length });
    return output;
  };
  const headless = [agent.name, ...agent.headless({ trusted })];
  return {
    heard,
    countersign: (...args) => start(['countersign', ...args]),
    async installHooks() {
      const { exitCode, all: output } = await start(['countersign', 'hook', 'install', agent.name]);
      expect(exitCode, output).toBe(0);
      return output;
    },
    ask: (prompt) => play([...headless, ...agent.prompt(prompt)]),
    run: (id) => play(['countersign', 'run', id, '--', ...headless]),
  };
}
