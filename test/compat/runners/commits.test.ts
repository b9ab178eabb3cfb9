import { delimiter } from 'node:path';
import { expect, test } from 'vitest';
import { startProduct } from '../../support/product.ts';
import { createRepository } from '../../support/repository.ts';
import { install, withRunners } from './install.ts';
import { criterionFor } from './manual.ts';
import { TIMEOUT_MS } from './real-runners.ts';
import { RUNNERS } from './runners.ts';

const { operator, ada, workspace, create } = await startProduct({
  configure: withRunners,
});

const javascript = (code) => ({ 'test/path.test.js': code });
const GLOBALS = javascript(`describe(__dirname, () => { it('reads ' + __filename, () => {}); });`);
const GO = {
  'cart/path_test.go': `package cart
import ("os"; "testing")
func TestPath(t *testing.T) { folder, _ := os.Getwd(); t.Run(folder, func(t *testing.T) {}) }
`,
};

/** A test with the checkout's path in its name, for the runners that allow one. */
const NAMED_BY_PATH = {
  vitest: javascript(`import { it } from 'vitest'; it(import.meta.url, () => {});`),
  jest: GLOBALS,
  mocha: GLOBALS,
  'node --test': {
    ...javascript(`require('node:test').it(__filename + ' is read', () => {});`),
    'test/no-tests.test.js': '',
  },
  pytest: {
    'tests/test_path.py': 'import pytest\n@pytest.mark.parametrize("path", [__file__])\ndef test_path(path): pass\n',
  },
  gotestsum: GO,
  'go-junit-report': GO,
};

test.each(Object.keys(RUNNERS).filter((name) => !RUNNERS[name].ignoresOurVariables))(
  '%s: a commit adds a module and its test, while an old test goes on failing',
  async (name) => {
    const runner = RUNNERS[name];
    const { bins, nodeModules } = await install(runner);
    const { run, ...fromManual } = criterionFor(runner.manual);
    const criterion = (...files) => ({
      ...fromManual,
      run: `export PATH='${[...bins, process.env.PATH].join(delimiter)}'; ${run}`,
      must_pass: [name === 'ctest' ? 'tax' : '*dded'],
      allow_failing_before: true,
      new_tests: { files },
    });
    const before = { ...runner.project({ rounds: 'fails', tax: 'deleted' }), ...NAMED_BY_PATH[runner.manual] };
    const repository = createRepository(workspace, before);
    const setup = `ln -s '${nodeModules}' node_modules`;
    const id = await create({ commit: true, workspace: repository.name, setup, criteria: [criterion('**')] });
    await ada.claim(id);
    const verdict = async () => (await ada.check(id)).checks[0];

    // With the module among the files, the new test passes on the base commit too.
    repository.commit(runner.project({ rounds: 'fails', tax: 'passes' }));
    expect(await verdict()).toMatchObject({ status: 'fail', observed: expect.stringMatching(/\d passed there/) });

    const criteria = [criterion('**/*[Tt]ax*', '!**/[Rr]ate*')];
    await operator.amend(id, { reason: 'The module is no test.', criteria });
    expect(await verdict()).toMatchObject({
      status: 'pass',
      observed: expect.stringMatching(/failed as at the claim \(.*rounds.*\d new tests? failed on the base commit/i),
    });
  },
  TIMEOUT_MS,
);
