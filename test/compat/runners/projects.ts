// One small project, written for each runner. Its file "cart" has a test that passes and one, "rounds", that varies.
// Its file "tax" has one test, and imports a module "rate".
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from '../../support/files.ts';
import { fromManual } from './manual.ts';

const PASSING = { rounds: 'passes', tax: 'passes' };

export const STATES = {
  passing: PASSING,
  failing: { ...PASSING, rounds: 'fails' },
  'test deleted': { ...PASSING, rounds: 'deleted' },
  'test disabled': { ...PASSING, rounds: 'disabled' },
  'test made a todo': { ...PASSING, rounds: 'todo' },
  flaky: { ...PASSING, rounds: 'flaky', retries: true },
  'failing every retry': { ...PASSING, rounds: 'fails', retries: true },
  'module missing': { ...PASSING, tax: 'lacks its module' },
  'module missing and failing': { rounds: 'fails', tax: 'lacks its module' },
  'file deleted': { ...PASSING, tax: 'deleted' },
  'file emptied': { ...PASSING, tax: 'emptied' },
  'setup failing': { ...PASSING, tax: 'fails in setup' },
  'teardown failing': { ...PASSING, tax: 'fails in teardown' },
};

/** Stands for the project's folder in a recorded report. */
export const PROJECT_FOLDER = '/the/project';

/** Replaces the project's files, and leaves what the runner has built. */
export function putInState(folder, runner, state) {
  for (const path of Object.keys(runner.project(STATES.passing))) rmSync(join(folder, path), { force: true });
  // Python would take an old file's bytecode for a new one of the same size and second.
  rmSync(join(folder, 'tests/__pycache__'), { recursive: true, force: true });
  writeFiles(folder, runner.project(STATES[state]));
}

const when = (condition, text) => (condition ? text : '');

/** Leaves out the files that this state does not have. */
function taxFiles({ tax }, testFile, moduleFile) {
  if (tax === 'emptied') return Object.fromEntries(Object.keys(testFile).map((path) => [path, '']));
  return { ...(tax !== 'deleted' && testFile), ...(tax !== 'deleted' && tax !== 'lacks its module' && moduleFile) };
}

/** The runners for JavaScript differ only in a few words. */
function javascript({ header = '', load = (path) => `require('${path}')`, hooks, retry }) {
  return (state) => {
    const { rounds, tax, retries } = state;
    const total = { fails: '4', flaky: '4 + tries++' }[rounds] ?? '5';
    const hook = { 'fails in setup': hooks[0], 'fails in teardown': hooks[1] }[tax];
    return {
      'package.json': '{ "name": "shop" }',
      'test/cart.test.js': `${header}
let tries = 0;
describe('cart', function () {
  ${when(retries, retry)}
  it('adds', () => {});
  ${when(rounds === 'todo', "it.todo('rounds to $5');")}
  ${when(
    rounds !== 'deleted' && rounds !== 'todo',
    `it${when(rounds === 'disabled', '.skip')}('rounds to $5', () => {
    if (${total} !== 5) throw new Error('the total is off');
  });`,
  )}
});`,
      ...taxFiles(
        state,
        {
          'test/tax.test.js': `${header}
${load('../rate.js')};
describe('tax', () => {
  ${when(hook, `${hook}(() => { throw new Error('no database'); });`)}
  it('is added', () => {});
});`,
        },
        { 'rate.js': '' },
      ),
    };
  };
}

export const vitest = (state) => ({
  ...javascript({
    header: "import { afterAll, beforeAll, describe, it } from 'vitest';",
    load: (path) => `import '${path}'`,
    hooks: ['beforeAll', 'afterAll'],
    retry: '',
  })(state),
  'vitest.config.mjs': `export default { test: { retry: ${state.retries ? 2 : 0} } };`,
});

export const jest = javascript({ hooks: ['beforeAll', 'afterAll'], retry: 'jest.retryTimes(2);' });

export const mocha = javascript({ hooks: ['before', 'after'], retry: 'this.retries(2);' });

export const node = javascript({
  header: "const { after, before, describe, it } = require('node:test');",
  hooks: ['before', 'after'],
});

export function pytest(state) {
  const { rounds, tax, retries } = state;
  const total = { fails: '4', flaky: 'next(tries)' }[rounds] ?? '5';
  return {
    'tests/test_cart.py': `import itertools, pytest
tries = itertools.count(4)
def test_adds(): pass
${when(retries, '@pytest.mark.flaky(reruns=2)')}${when(rounds === 'disabled', '@pytest.mark.skip')}
${when(rounds !== 'deleted', `def test_rounds():\n    assert ${total} == 5, "the total is off"`)}
`,
    ...taxFiles(
      state,
      {
        'tests/test_tax.py': `import pytest, rate
@pytest.fixture
def database():
    assert ${tax === 'fails in setup' ? 'False' : 'True'}, "no database"
    yield
    assert ${tax === 'fails in teardown' ? 'False' : 'True'}, "no database"
def test_is_added(database): pass
`,
      },
      { 'tests/rate.py': '' },
    ),
  };
}

export function go(state) {
  const { rounds, tax } = state;
  // A retry is a new process, so a file remembers the first try.
  const body = {
    fails: 't.Error("the total is off")',
    flaky: 'if os.Mkdir("tried", 0o755) == nil { t.Error("the total is off") }',
    disabled: 't.Skip()',
  }[rounds];
  const main = { 'fails in setup': 'panic("no database")', 'fails in teardown': 'm.Run(); os.Exit(1)' }[tax];
  return {
    'go.mod': 'module shop\n\ngo 1.21\n',
    'cart/cart_test.go': `package cart
import ("os"; "testing")
var _ = os.Mkdir
func TestAdds(t *testing.T) {}
${when(rounds !== 'deleted', `func TestRounds(t *testing.T) { t.Run("to $5", func(t *testing.T) { ${body ?? ''} }) }`)}
`,
    'tax/tax.go': 'package tax\n',
    ...taxFiles(
      state,
      {
        'tax/tax_test.go': `package tax
import ("os"; "testing")
func TestMain(m *testing.M) { ${main ?? 'os.Exit(m.Run())'}; _ = os.Args }
func TestIsAdded(t *testing.T) { _ = rate }
`,
      },
      { 'tax/rate.go': 'package tax\nvar rate = 20\n' },
    ),
  };
}

export function rust(state) {
  const { rounds, retries } = state;
  const holds = { fails: 'false', flaky: 'std::fs::create_dir("tried").is_err()' }[rounds] ?? 'true';
  return {
    'Cargo.toml': '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
    '.config/nextest.toml': when(retries, '[profile.default]\nretries = 2\n') + fromManual('cargo-nextest', 'toml'),
    'tests/cart.rs': `#[test] fn adds() {}
${when(rounds === 'disabled', '#[ignore]')}
${when(rounds !== 'deleted', `#[test] fn rounds() { assert!(${holds}, "the total is off"); }`)}
`,
    ...taxFiles(state, { 'tests/tax.rs': 'mod rate;\n#[test] fn is_added() {}\n' }, { 'tests/rate/mod.rs': '' }),
  };
}

export const SUREFIRE = '3.5.6';
const MAVEN_PLUGINS = { resources: '3.3.1', compiler: '3.14.1', surefire: SUREFIRE };
const JUPITER = '5.14.4';

export function maven(state) {
  const { rounds, tax, retries } = state;
  const total = { fails: '4', flaky: '4 + tries++' }[rounds] ?? '5';
  const hook = { 'fails in setup': '@BeforeAll', 'fails in teardown': '@AfterAll' }[tax];
  const plugins = Object.entries(MAVEN_PLUGINS).map(
    ([name, version]) => `<plugin><artifactId>maven-${name}-plugin</artifactId><version>${version}</version></plugin>`,
  );
  return {
    'pom.xml': `<project>
  <modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <surefire.rerunFailingTestsCount>${retries ? 2 : 0}</surefire.rerunFailingTestsCount>
  </properties>
  <dependencies><dependency>
    <groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId><version>${JUPITER}</version>
  </dependency></dependencies>
  <build><plugins>${plugins.join('')}</plugins></build>
</project>`,
    'src/test/java/shop/CartTest.java': `package shop;
import org.junit.jupiter.api.*;
class CartTest {
  static int tries;
  @Test void adds() {}
  ${when(rounds === 'disabled', '@Disabled')}
  ${when(rounds !== 'deleted', `@Test void rounds() { Assertions.assertEquals(5, ${total}, "the total is off"); }`)}
}`,
    ...taxFiles(
      state,
      {
        'src/test/java/shop/TaxTest.java': `package shop;
import org.junit.jupiter.api.*;
class TaxTest {
  ${when(hook, `${hook} static void database() { throw new IllegalStateException("no database"); }`)}
  @Test void isAdded() { new Rate(); }
}`,
      },
      { 'src/test/java/shop/Rate.java': 'package shop;\nclass Rate {}' },
    ),
  };
}

/** The tests are shell scripts, so no compiler is needed. "tax" has a program that the build makes from rate.sh. */
export function cmake(state) {
  const { rounds, tax } = state;
  const script = { fails: 'echo the total is off; false', flaky: '! mkdir tried' }[rounds] ?? 'true';
  return {
    'CMakeLists.txt': `cmake_minimum_required(VERSION 3.21)
project(shop NONE)
enable_testing()
add_test(NAME adds COMMAND true)
${when(rounds !== 'deleted', `add_test(NAME rounds COMMAND sh \${CMAKE_SOURCE_DIR}/rounds.sh)`)}
${when(rounds === 'disabled', 'set_tests_properties(rounds PROPERTIES DISABLED TRUE)')}
include(tax.cmake OPTIONAL)
`,
    'rounds.sh': script,
    ...taxFiles(
      state,
      {
        'tax.cmake': `add_custom_target(rate ALL COMMAND install \${CMAKE_SOURCE_DIR}/rate.sh tax)
add_test(NAME tax COMMAND \${CMAKE_BINARY_DIR}/tax)
add_test(NAME database COMMAND ${tax === 'fails in setup' ? 'false' : 'true'})
set_tests_properties(database PROPERTIES FIXTURES_SETUP database)
set_tests_properties(tax PROPERTIES FIXTURES_REQUIRED database)
`,
      },
      { 'rate.sh': '#!/bin/sh\n' },
    ),
  };
}
