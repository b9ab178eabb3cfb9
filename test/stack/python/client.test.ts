import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { readTaskFile } from '../../../cli/task-files/task-file.ts';
import { CLEAN_ENV, PROJECT } from '../../support/cli.ts';
import { scratchFolder, startProduct } from '../../support/product.ts';

const CLIENT = join(PROJECT, 'client/python');
const EXAMPLE = join(PROJECT, 'examples/client_agent.py');
const SLOW = 600_000;

// Installed as a user would, so that the tests and the example see only what the package holds.
const venv = await scratchFolder();
await execa(process.env.PYTHON ?? 'python3', ['-m', 'venv', venv]);
await execa(join(venv, 'bin/pip'), ['install', '--quiet', `${CLIENT}[dev]`]);

const { operator, workspace, access, tokenFor, events } = await startProduct();
const env = {
  ...CLEAN_ENV,
  ...(await access('python')),
  OPERATOR_TOKEN: await tokenFor('tests', 'operator'),
  // A cache in client/ would look like a change of the sources, and cause a build.
  PYTHONDONTWRITEBYTECODE: '1',
  RUFF_NO_CACHE: 'true',
  MYPY_CACHE_DIR: join(venv, 'mypy'),
};

async function passes(program, args, cwd = CLIENT) {
  const options = { cwd, env, extendEnv: false, all: true, reject: false };
  const { exitCode, all } = await execa(join(venv, 'bin', program), args, options);
  expect(exitCode, all).toBe(0);
  return all;
}

test('it is linted and formatted', async () => {
  await passes('ruff', ['check', '.', EXAMPLE]);
  await passes('ruff', ['format', '--diff', '.', EXAMPLE]);
});

test('it type-checks strictly, and so does the example against the installed package', { timeout: SLOW }, async () => {
  await passes('mypy', ['.']);
  await passes('mypy', ['--strict', EXAMPLE], workspace);
});

test('its tests pass against the real server', { timeout: SLOW }, async () => {
  console.log(await passes('pytest', ['--quiet', '-p', 'no:cacheprovider']));
});

test('the example agent is corrected, and then verified', async () => {
  const { id } = await operator.create((await readTaskFile(join(PROJECT, 'examples/report.yaml'))).tasks[0]);
  await passes('python', [EXAMPLE], workspace);
  expect((await events(id, 'verdict')).map(({ data }) => data.verdict)).toEqual(['PARTIAL', 'PASS']);
});
