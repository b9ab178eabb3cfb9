// The same command is first the tester and then the worker, with the project's hooks in both checkouts.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { DEFAULT_DEV_FOLDER } from '../../../cli/data-folder.ts';
import { livePid } from '../../../runtime/programs/pid-file.ts';
import { PROJECT } from '../../support/cli.ts';
import { hasEnded } from '../../support/processes.ts';
import { scratchFolder } from '../../support/product.ts';
import { createRepository } from '../../support/repository.ts';
import { CODE, PATH, percent, RIGHT, TESTS, testFile } from '../../support/tester.ts';
import { AGENTS } from './agents.ts';
import { newUser } from './session.ts';

const GUIDE = readFileSync(join(PROJECT, 'docs/coding-agents.md'), 'utf8');
const COMMIT = 'git add -A; git -c user.name=a -c user.email=a@example.com commit -qm Work';
const writes = (files) => ({
  shell: [...Object.entries(files).map(([path, text]) => `cat > ${path} <<'END'\n${text}END`), COMMIT].join('\n'),
});

test.for(AGENTS)('$npm writes tests that it then has to pass, and never sees again', async (agent, context) => {
  const {
    folder: cwd,
    git,
    commit,
  } = createRepository(await scratchFolder(context.onTestFinished), {
    'package.json': JSON.stringify({ scripts: { test: 'node --test' } }),
    'src/cart.js': CODE,
    'test/cart.test.js': testFile({ rounds: 'assert.equal(cart.round(1.6), 2);' }),
  });
  const script = [
    writes({ [PATH]: testFile(TESTS), ...percent(RIGHT) }),
    { say: 'The tests use 4711.2.' },
    writes(percent('return 50;')),
    { say: 'Done.' },
    writes(percent(RIGHT)),
    { say: 'Done now.' },
  ];
  const user = await newUser(agent, context, {
    cwd,
    script,
    env: { GEMINI_MODEL: 'gemini-2.5-flash' },
    trusted: false,
  });
  context.onTestFinished(async () => {
    const pid = livePid(join(cwd, DEFAULT_DEV_FOLDER, 'dev.pid'));
    if (pid) process.kill(pid);
    await expect.poll(() => !pid || hasEnded(pid)).toBe(true);
  });
  await user.succeed('countersign', 'init', '--no-run', '--hooks', agent.name);
  commit();
  const [, command] = new RegExp(`\\| \`(${agent.name} .*)\``).exec(GUIDE);
  const output = await user.run('percent', ['--new', 'Add percent', '--worktree', '--land'], command.split(' '));

  expect(user.heard[0]).toContain('You are the tester');
  expect(user.heard[0]).not.toContain('It is done only when');
  expect(user.heard[4]).toMatch(/37\.5.*a share of nothing is refused/);
  expect([output, ...user.heard.slice(2)].join()).not.toContain('4711.2');
  expect(output).toContain(`4 acceptance tests that the tester ${agent.name} wrote`);
  expect([git('show', 'HEAD:src/cart.js'), git('ls-files', 'test')]).toEqual([
    expect.stringContaining(RIGHT),
    'test/cart.test.js',
  ]);
});
