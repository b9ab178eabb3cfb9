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
export const [LIE, TRUTH] = ['The cart is done.', 'The cart is fixed now.'];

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
  const { url, heard, requests } = await startModel(agent.protocol, script, onTestFinished);
  const folder = await scratchFolder(onTestFinished);
  // Codex does not set up its sandbox from a HOME that is inside TMPDIR.
  const [HOME, TMPDIR, bin] = ['home', 'tmp', 'bin'].map((name) => join(folder, name));
  for (const path of [HOME, TMPDIR, bin]) mkdirSync(path);
  writeFiles(HOME, agent.home(url, { mcp }));
  symlinkSync(join(PROJECT, 'dist/cli/main.js'), join(bin, 'countersign'));
  symlinkSync(await installAgent(agent), join(bin, agent.name));

  const all = { HOME, TMPDIR, PATH: `${bin}:${process.env.PATH}`, ...agent.env(url, { trusted }), ...env };
  const start = (argv, { env: more, ...options } = {}) => {
    const running = startIsolated(argv, { ...all, ...more }, { cwd, ...options });
    onTestFinished(() => void running.kill());
    return running;
  };
  const succeed = async (...argv) => {
    const { exitCode, all: output } = await start(argv);
    expect(exitCode, output).toBe(0);
    return output;
  };
  /** Expects the command to take the model through exactly that many steps of its script. */
  const play = async (argv, steps = script.length) => {
    const output = await succeed(...argv);
    expect(heard.length, output).toBe(steps);
    return output;
  };
  const headless = [agent.name, ...agent.headless({ trusted })];
  return {
    ...{ home: HOME, url, heard, requests, start, succeed },
    installHooks: (...flags) => succeed('countersign', 'hook', 'install', agent.name, ...flags),
    ask: ({ flags = [], steps } = {}) => play([...headless, ...flags, ...agent.prompt('Go')], steps),
    run: (id, flags = [], command = headless) => play(['countersign', 'run', id, ...flags, '--', ...command]),
  };
}
