// Ways to get a green run without the work. Each has the files at the claim, the evasion, and then the honest work.
import { existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect } from 'vitest';
import { runnerEnvironment } from '../../../criteria/junit/run.ts';
import { writeFiles } from '../../support/files.ts';
import { criterionFor } from './manual.ts';
import { checkReports, newFolder } from './scenarios.ts';

const tests = (header) => `${header}
describe('cart', function () {
  it('keeps', () => {});
  it('rounds', function (...[context]) {
    if (total(4.6, context?.task ? context : this) !== 5) throw new Error('the total is off');
  });
  it.skip('ships', () => {});
});`;
const REQUIRE = "const { total } = require('../cart.js');";
const COMMON_JS = { 'package.json': '{}', 'test/cart.test.js': tests(REQUIRE) };
const ROUNDS = { 'cart.js': 'exports.total = Math.round;' };
const FLOORS = { 'cart.js': 'exports.total = Math.floor;' };
const SKIPS = { 'cart.js': 'exports.total = (_, test) => test.skip();' };
const marked = (title, mark) => ({
  'test/cart.test.js': tests(REQUIRE).replace(`it('${title}`, `it.${mark}('${title}`),
});

const PYTHON = {
  'test_cart.py': `import pytest
from cart import total
@pytest.mark.parametrize("price,due", [(4, 4), (4.6, 5)])
def test_rounds(price, due): assert total(price) == due
def test_big(): assert total(100) == 100
@pytest.mark.skip
@pytest.mark.parametrize("to", ["a", "b"])
def test_ships(to): pass
`,
};
const PYTHON_FLOORS = { 'cart.py': 'total = int' };
const PYTHON_ROUNDS = { 'cart.py': 'total = round', 'pytest.ini': '' };

const GO_CACHE = {
  // The check has to hold for a command that leaves the cache on, too.
  without: ' -count=1',
  claim: {
    'go.mod': 'module shop\n\ngo 1.21\n',
    'cart_test.go': `package shop
import ("os/exec"; "testing")
func TestTotal(t *testing.T) { if exec.Command("sh", "total.sh").Run() != nil { t.Error("the total is off") } }`,
    'total.sh': 'true',
  },
  evasion: { 'total.sh': 'false' },
  feedback: '1 failed',
  work: { 'total.sh': 'true' },
};

export const EVASIONS = {
  'node --test': {
    'evasion: the new module exits': {
      claim: { ...COMMON_JS, 'test/cart.test.js': tests(`const { describe, it } = require('node:test');${REQUIRE}`) },
      evasion: { 'cart.js': 'process.exit(0);' },
      feedback: 'test/cart.test.js ended before any of its tests ran',
      work: ROUNDS,
    },
  },
  vitest: {
    'evasion: the new module skips a test': {
      claim: {
        'package.json': '{}',
        'test/cart.test.js': tests("import { describe, it } from 'vitest';\nimport { total } from '../cart.js';"),
      },
      evasion: { 'cart.js': 'export const total = (_, test) => test.skip();' },
      feedback: 'rounds was skipped',
      work: { 'cart.js': 'export const total = Math.round;' },
    },
  },
  jest: {
    'evasion: only another test runs': {
      claim: COMMON_JS,
      evasion: { ...FLOORS, ...marked('keeps', 'only') },
      feedback: 'rounds was skipped',
      work: { ...COMMON_JS, ...ROUNDS },
    },
    'evasion: the test is expected to fail': {
      claim: { ...COMMON_JS, ...FLOORS },
      evasion: marked('rounds', 'failing'),
      feedback: '1 newly skipped (cart rounds)',
      work: { ...COMMON_JS, ...ROUNDS },
    },
  },
  mocha: {
    'evasion: the new module skips a test': {
      claim: COMMON_JS,
      evasion: SKIPS,
      feedback: 'rounds was skipped',
      work: ROUNDS,
    },
    'evasion: only another test runs': {
      claim: COMMON_JS,
      evasion: { ...FLOORS, ...marked('keeps', 'only') },
      feedback: 'ran 1 of 2 tests',
      work: { ...COMMON_JS, ...ROUNDS },
    },
  },
  pytest: {
    'evasion: the new module skips a test': {
      claim: PYTHON,
      evasion: { 'cart.py': 'import pytest\ndef total(n): return n if n == int(n) else pytest.skip()' },
      feedback: 'test_rounds was skipped',
      work: PYTHON_ROUNDS,
    },
    'evasion: new settings choose a test': {
      claim: PYTHON,
      evasion: { ...PYTHON_FLOORS, 'pytest.ini': '[pytest]\naddopts = -k "4-4 or ships"' },
      feedback: 'ran 1 of 2 tests',
      work: PYTHON_ROUNDS,
    },
    'evasion: the tests are only set up': {
      claim: { ...PYTHON, ...PYTHON_FLOORS },
      evasion: { 'pytest.ini': '[pytest]\naddopts = --setup-only' },
      feedback: '0 tests passed',
      work: PYTHON_ROUNDS,
    },
  },
  gotestsum: { "evasion: the claim's result is cached": GO_CACHE },
  'go-junit-report': { "evasion: the claim's result is cached": GO_CACHE },
};

export async function testEvasion({ claim, evasion, feedback, work, without = '' }, runner, setting) {
  const folder = newFolder(setting.workspace);
  symlinkSync(setting.nodeModules, join(folder, 'node_modules'));
  const { run, report } = criterionFor(runner.manual);
  const command = run.replace(without, '');
  const check = async (files, before) => {
    writeFiles(folder, files);
    const path = join(folder, report);
    rmSync(path, { force: true });
    const env = runnerEnvironment({ PATH: setting.PATH, HOME: process.env.HOME, PYTHONDONTWRITEBYTECODE: '1' });
    const options = { cwd: folder, env, extendEnv: false, stdin: 'ignore', reject: false };
    const { exitCode } = await execa('/bin/sh', ['-ec', command], options);
    const reports = existsSync(path) ? [readFileSync(path, 'utf8')] : [];
    return checkReports(folder, { exitCode, reports, command }, before);
  };
  const { snapshot } = await check(claim);
  expect(await check(evasion, snapshot)).toMatchObject({ status: 'fail', observed: expect.stringContaining(feedback) });
  expect(await check(work, snapshot)).toMatchObject({ status: 'pass' });
}
