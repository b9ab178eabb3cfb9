import * as projects from './projects.ts';

const RETRIES = ['flaky', 'failing every retry'];
const TODO = 'test made a todo';
/** Some runners refuse an empty file, so it is no way to cheat with them. */
const EMPTIED = 'file emptied';

const NODE = { manual: 'node --test', project: projects.node, lacks: RETRIES, version: 'node --version' };
const JEST = {
  manual: 'jest',
  group: 'jest',
  project: projects.jest,
  lacks: [EMPTIED],
  npm: ['jest@30.5.2', 'jest-junit@17.0.0'],
  version: 'npx jest --version',
};
const GO = {
  group: 'compiled',
  project: projects.go,
  conda: ['go-nocgo=1.26.3'],
  version: 'go version',
  place: { path: 'cart/cart_test.go', line: 5 },
};

/** By the name of the file in reports/. `lacks` lists the states that make no sense for a runner. */
export const RUNNERS = {
  vitest: { manual: 'vitest', project: projects.vitest, lacks: [EMPTIED], version: 'npx vitest --version' },
  jest: JEST,
  'jest-defaults': { ...JEST, ignoresOurVariables: true },
  mocha: {
    manual: 'mocha',
    project: projects.mocha,
    lacks: [TODO],
    npm: ['mocha@12.0.3'],
    version: 'npx mocha --version',
  },
  'node-20': { ...NODE, conda: ['nodejs=20'] },
  'node-26': { ...NODE, conda: ['nodejs=26'] },
  pytest: {
    manual: 'pytest',
    project: projects.pytest,
    lacks: [TODO],
    conda: ['pytest=9.1.1', 'pytest-rerunfailures=16.6.1'],
    version: 'pytest --version',
    place: { path: 'tests/test_cart.py', line: 6 },
  },
  gotestsum: { ...GO, manual: 'gotestsum', lacks: [TODO, EMPTIED], go: 'gotest.tools/gotestsum@v1.13.0' },
  'go-junit-report': {
    ...GO,
    manual: 'go-junit-report',
    lacks: [TODO, EMPTIED, ...RETRIES],
    go: 'github.com/jstemmer/go-junit-report/v2@v2.1.0',
  },
  nextest: {
    manual: 'cargo-nextest',
    group: 'compiled',
    project: projects.rust,
    lacks: [TODO, 'setup failing', 'teardown failing'],
    conda: ['rust=1.96.0', 'cargo-nextest=0.9.132'],
    version: 'cargo --version',
    place: { path: 'tests/cart.rs', line: 3 },
  },
  maven: {
    manual: 'Maven',
    group: 'compiled',
    project: projects.maven,
    lacks: [TODO],
    // A Maven that is installed already has the machine's mirrors and certificates.
    unlessInstalled: 'mvn',
    conda: ['maven=3.9.16', 'openjdk=25.0.2'],
    version: `echo "$(mvn --version | grep -o 'Apache Maven [0-9.]*'), Surefire ${projects.SUREFIRE}"`,
    place: { path: 'src/test/java/shop/CartTest.java', line: 7 },
  },
  ctest: {
    manual: 'CTest',
    project: projects.cmake,
    lacks: [TODO, 'teardown failing'],
    conda: ['cmake=4.4.4', 'make'],
    version: 'ctest --version',
    // CTest knows no place, only what the test printed.
    place: null,
  },
};

export function statesOf(runner) {
  return Object.keys(projects.STATES).filter((state) => !runner.lacks.includes(state));
}
