import { describe, expect, test } from 'vitest';
import { projectText } from '../../cli/init/project-text.ts';
import { recognize } from '../../cli/init/recognize.ts';
import { parseProjectFile } from '../../cli/task-files/project-file.ts';
import { parseTaskFile } from '../../cli/task-files/task-file.ts';
import { scriptWarnings } from '../../criteria/command/shell-script.ts';
import { pathMatcher } from '../../criteria/workspace/files.ts';

const committed = (files) => ({
  paths: Object.keys(files),
  has: (path) => path in files,
  read: (path) => files[path] ?? '',
});
const npm = (test, more = {}) => ({ 'package.json': JSON.stringify({ scripts: { test }, ...more }), 'a.test.js': '' });
const recipeOf = (files) => recognize(committed(files))[0];

async function taskFor(files, use = []) {
  const project = parseProjectFile(projectText(recognize(committed(files)), committed(files)), 'countersign.yaml');
  return (await parseTaskFile(JSON.stringify({ title: 'A task', use }), 'task', project)).tasks[0];
}

test.each([
  ['vitest', npm('vitest'), ['vite.config.mts', 'web/vitest.config.js', '.npmrc', 'test/node_modules/vitest/a.js']],
  ['jest', npm('jest'), ['jest.config.cjs', 'package.json', '.babelrc', '__mocks__/fs.js']],
  ['node', npm('node --test'), ['package.json', 'node.config.json']],
  [
    'pytest',
    { 'tests/test_a.py': '' },
    [
      'pytest.ini',
      'tests/conftest.py',
      'tox.ini',
      'src/sitecustomize.py',
      'a.dist-info/entry_points.txt',
      '__pycache__/a.pyc',
    ],
  ],
  ['go', { 'go.mod': '', 'a_test.go': '' }, ['go.mod', 'go.work', 'vendor/a.go', '.countersign-tools/gotestsum']],
  ['cargo', { 'Cargo.toml': '', 'tests/a.rs': '' }, ['.cargo/config.toml', 'build.rs', 'rust-toolchain.toml']],
  ['maven', { 'pom.xml': '', 'src/test/A.java': '' }, ['a/pom.xml', '.mvn/maven.config', 'target/classes/A.class']],
])('the file for %s guards its tests and settings, and no source', async (runner, files, settings) => {
  expect(recipeOf(files).runner).toBe(runner);
  const { commit, criteria } = await taskFor(files);
  const tests = pathMatcher(criteria.find(({ type }) => type === 'files_unchanged').paths);
  const mayChange = pathMatcher(criteria.find(({ only }) => only).only);
  const sources = ['README.md', 'src/cart.ts', 'cart.go', 'src/main/java/target/A.java', '.env.example'];
  expect([commit, tests(Object.keys(files).at(-1)), settings.filter(mayChange)]).toEqual([true, true, []]);
  expect(['countersign.yaml', 'countersign.yml'].map((path) => tests(path))).toEqual([true, true]);
  expect(sources.filter((path) => tests(path) || !mayChange(path))).toEqual([]);
  expect(criteria.flatMap((criterion) => (criterion.run ? scriptWarnings(criterion) : []))).toEqual([]);
  expect(criteria.filter(({ new_tests }) => new_tests)).toEqual([]);
  expect((await taskFor(files, ['new-tests'])).criteria.at(-1)).toHaveProperty('new_tests.min', 1);
});

test('each language of a project gets its tests run, with a report of its own', async () => {
  const { criteria } = await taskFor({ ...npm('vitest'), 'go.mod': '', 'tools/test_release.py': '' });
  expect(criteria.flatMap(({ name, report }) => (report ? [[name, report]] : []))).toEqual([
    ['the tests pass (vitest)', 'junit.xml'],
    ['the tests pass (go)', 'junit-2.xml'],
  ]);
});

describe('package.json', () => {
  test.each([
    [
      'eslint . && vitest run --coverage --reporter dot --dir "my tests"',
      'npx vitest run --dir "my tests" --reporter=default --reporter=j',
    ],
    ['cross-env TZ=UTC jest --bail 1 --watchAll=false -i', 'TZ=UTC JEST_JUNIT_OUTPUT_FILE=junit.xml npx jest -i --rep'],
    ['node --experimental-vm-modules node_modules/jest/bin/jest.js', "NODE_OPTIONS='--experimental-vm-modules' JEST"],
    ['c8 --100 node --test --test-reporter spec test/*.js', 'destination=junit.xml test/*.js'],
    ['tsx --test src/a.test.ts', 'destination=junit.xml --import tsx src/a.test.ts'],
  ])('the script %s keeps its options', (script, part) => {
    expect(recipeOf(npm(script)).run).toContain(part);
  });

  test('a script that another calls is followed, and a build comes first', () => {
    const scripts = { test: 'npm run build && npm run spec', spec: 'jest', build: 'tsc' };
    expect(recipeOf(npm('', { scripts, devDependencies: { vitest: '4' } })).run).toMatch(/^npm run build && .* jest /);
  });

  test.each([
    ['package-lock.json', 'npm ci'],
    ['pnpm-lock.yaml', 'pnpm install --frozen-lockfile'],
    ['yarn.lock', 'yarn install --frozen-lockfile'],
    ['README.md', 'npm install --no-audit --no-package-lock'],
  ])('beside %s, the set-up is %s', (file, install) => {
    expect(recipeOf({ ...npm('', { devDependencies: { vitest: '4' } }), [file]: '' }).setup[0]).toContain(install);
  });

  test('the files that the configuration loads are guarded, but not those that it only names', () => {
    const config = `import a from './tools/a.js';\nexport default { build: { entry: 'src/index.ts' }, test: { setupFiles: [\n'./tools/[b].ts'] } }`;
    const sources = { 'tools/a.ts': '', 'tools/[b].ts': '', 'src/index.ts': '' };
    const { settings } = recipeOf({ ...npm('vitest'), 'vite.config.ts': config, ...sources });
    expect(Object.keys(sources).filter(pathMatcher(settings))).toEqual(['tools/a.ts', 'tools/[b].ts']);
    expect(recipeOf({ ...npm('node --import ./pre.js --test'), 'pre.js': '' }).settings).toContain('pre.js');
  });
});

test.each([
  [{ 'requirements.txt': '', 'requirements-dev.txt': '' }, '-r requirements.txt -r requirements-dev.txt pytest'],
  [
    { 'pyproject.toml': '[build-system]\n[project.optional-dependencies]\ndev = []\ntests = []' },
    "-e '.[tests]' pytest",
  ],
  [{ 'setup.py': 'setup(extras_require={"testing": []})' }, "-e '.[testing]' pytest"],
  [
    { 'pyproject.toml': `[project]\ndependencies = [\n "a[b]>=1", # it's "c"\n]\n[dependency-groups]\ndev = []` },
    "--quiet 'a[b]>=1' --group dev pytest",
  ],
])('Python with %j installs %s into an environment in the checkout', (files, packages) => {
  const { setup } = recipeOf({ ...files, 'test_a.py': '' });
  expect([setup[0], setup.at(-1)]).toEqual(['python3 -m venv .countersign-venv', expect.stringContaining(packages)]);
});
