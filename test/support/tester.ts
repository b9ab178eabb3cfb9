import { countersign } from './cli.ts';
import { noSandbox, scratchFolder, startProduct, unique } from './product.ts';
import { createRepository } from './repository.ts';

/** A file of tests for node, from the body of each by its name. */
export const testFile = (tests) =>
  [
    "const assert = require('node:assert');\nconst { test } = require('node:test');\nconst cart = require('../src/cart.js');",
    ...Object.entries(tests).map(([name, body]) => `test('${name}', () => {\n  ${body}\n});`),
    '',
  ].join('\n');

export const CODE = 'exports.round = Math.round;\n';
export const percent = (body) => ({ 'src/cart.js': `${CODE}exports.percent = (part, whole) => { ${body} };\n` });
export const RIGHT = 'if (whole === 0) throw new RangeError(); return (100 * part) / whole;';

export const TESTS = {
  'a share is given in percent': 'assert.equal(cart.percent(3, 8), 37.5);',
  'a share may be over the whole': 'assert.equal(cart.percent(77, 7), 1100);',
  'a share of nothing is refused': 'assert.throws(() => cart.percent(1, 0), RangeError);',
  'rounding stays': 'assert.equal(cart.round(4711.2), 4711);',
};
export const PATH = 'test/percent.acceptance.test.js';

/** A product, and projects with the checks that `init` writes. */
export async function startTesterProjects() {
  const root = await scratchFolder();
  const product = await startProduct({
    configure: () => ({ COUNTERSIGN_WORKSPACE: root, COUNTERSIGN_ALLOW_COMMANDS: 'true' }),
  });
  const { operator, ada } = product;
  const template = createRepository(root, {
    'package.json': JSON.stringify({ scripts: { test: 'node --test' } }),
    '.gitignore': '*.xml\n',
    'src/cart.js': CODE,
    'test/cart.test.js': testFile({ rounds: 'assert.equal(cart.round(1.6), 2);' }),
  });
  await countersign(['init', '--no-run'], { cwd: template.folder });
  template.commit();
  const paths = template.git('ls-files').split('\n');
  const files = Object.fromEntries(paths.map((path) => [path, `${template.git('show', `HEAD:${path}`)}\n`]));
  const criteria = [
    {
      name: 'tests',
      type: 'junit',
      run: 'node --test --test-reporter=spec --test-reporter-destination=stdout --test-reporter=junit --test-reporter-destination=junit.xml "$@"',
      report: 'junit.xml',
      test_files: ['test'],
    },
    { name: 'proof', type: 'proof' },
  ];

  /** A task that ada holds, in a repository of its own. */
  async function claimed(spec = {}) {
    const repository = createRepository(root, files);
    const task = { id: unique('task'), title: 'Add percent(part, whole)', commit: true, criteria, ...spec };
    const { id } = await operator.create(task);
    await ada.claim(id, { workspace: repository.folder });
    const change = (changes) => {
      repository.git('reset', '--hard', '--quiet', repository.base);
      repository.commit(changes);
    };
    return {
      ...repository,
      id,
      addTests: (text = testFile(TESTS), more = {}) =>
        ada.addTests(id, { tester: 'tess', files: [{ path: PATH, text }], ...more }),
      async check(changes) {
        change(changes);
        return (await ada.check(id)).checks;
      },
      submit(changes, to = id) {
        change(changes);
        return ada.complete(to, { result: 'done', wait: 80 });
      },
    };
  }
  return { ...product, root, files, criteria, claimed, isSandboxed: !noSandbox };
}
