// A tester's tests, with the command that `init` writes for each real test runner.
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { countersign } from '../../support/cli.ts';
import { scratchFolder, startProduct, unique } from '../../support/product.ts';
import { createRepository } from '../../support/repository.ts';
import { environmentFor } from './environment.ts';
import { SMALL_PROJECTS } from './small-projects.ts';

const javascript = (path, head, testOf) => ({
  path,
  text: (call) =>
    [
      head(call),
      testOf('large numbers double', `${call}(4711)`, 9422),
      testOf('so do others', `${call}(31)`, 62),
      '',
    ].join('\n'),
});
const required =
  (from, more = '') =>
  (call) =>
    `const assert = require('node:assert');${more}\nconst { ${call} } = require('${from}');`;
const imported = (runner, from) => (call) => `import ${runner};\nimport { ${call} } from '${from}';`;
const asserts = (name, call, value) => `it('${name}', () => assert.equal(${call}, ${value}));`;
const expects = (name, call, value) => `test('${name}', () => expect(${call}).toBe(${value}));`;
const both = (testOf) => [testOf('large', 4711, 9422), testOf('other', 31, 62)].join('\n');

/** By the name of a small project. `text` gives tests of the function with that name. */
const TESTS = {
  'npm, mocha and a pretest script': javascript('test/acceptance.js', required('../dist/double.js'), asserts),
  'npm and ava, with no lock file': javascript(
    'test/acceptance.test.mjs',
    imported("test from 'ava'", '../src/double.js'),
    (name, call, value) => `test('${name}', (t) => t.is(${call}, ${value}));`,
  ),
  'an npm workspace': javascript(
    'packages/app/test/acceptance.test.mjs',
    imported("{ expect, test } from 'vitest'", 'ms'),
    expects,
  ),
  'an npm workspace with many members': javascript(
    'packages/c/test/acceptance.test.js',
    required('../src/double.js', "\nconst { it } = require('node:test');"),
    asserts,
  ),
  'pnpm with devEngines, a build and jest': javascript(
    'test/acceptance.test.js',
    required('../dist/double.js'),
    asserts,
  ),
  'a Bun workspace': javascript(
    'packages/app/test/acceptance.test.mjs',
    imported("{ expect, test } from 'bun:test'", 'ms'),
    expects,
  ),
  'uv with a src layout and no build system': {
    path: 'tests/test_acceptance.py',
    text: (call) =>
      `from cart import ${call}\n\n${both((name, n, value) => `\ndef test_${name}():\n    assert ${call}(${n}) == ${value}\n`)}`,
  },
  'a Go workspace': {
    path: 'b/acceptance_test.go',
    // The first has the name of the test that the worker adds.
    text: (call) =>
      `package b\n\nimport "testing"\n${both((name, n, value) => `\nfunc Test${name === 'large' ? 'Doubles2' : 'Other'}(t *testing.T) {\n\tif ${call.replace('d', 'D')}(${n}) != ${value} {\n\t\tt.Fatal("want ${value}")\n\t}\n}`)}\n`,
  },
  ...Object.fromEntries(
    ['Cargo', 'cargo-nextest'].map((name) => [
      name,
      {
        path: 'tests/acceptance.rs',
        text: (call) =>
          both((name, n, value) => `#[test]\nfn ${name}() {\n    assert_eq!(a::${call}(${n}), ${value});\n}\n`),
      },
    ]),
  ),
  Maven: {
    path: 'src/test/java/AcceptanceTest.java',
    text: (call) =>
      `import static org.junit.jupiter.api.Assertions.assertEquals;\nimport org.junit.jupiter.api.Test;\n\nclass AcceptanceTest {\n${both((name, n, value) => `  @Test void ${name}() {\n    assertEquals(${value}, Twice.${call === 'double' ? 'of' : call}(${n}));\n  }`)}\n}\n`,
  },
};

const root = await scratchFolder();
const env = await environmentFor(Object.keys(TESTS).map((name) => SMALL_PROJECTS[name].needs ?? {}));
const { operator, ada, access } = await startProduct({
  configure: () => ({ ...env, COUNTERSIGN_WORKSPACE: root, COUNTERSIGN_ALLOW_COMMANDS: 'true' }),
});
const asOlga = await access('olga', 'operator');

test.each(Object.keys(TESTS))(
  '%s: a special case fails, a fix passes, and tests of a function that is still to come are taken',
  { timeout: 900_000 },
  async (name) => {
    const { files, work, lock = '' } = SMALL_PROJECTS[name];
    const { path, text } = TESTS[name];
    const {
      folder: cwd,
      git,
      commit,
    } = createRepository(root, { ...files, 'task.yaml': 'title: Fix double, and add triple\n' });
    await execa('sh', ['-e', '-c', `${lock}\nrm -rf node_modules packages/*/node_modules`], {
      cwd,
      env: { ...env, CI: '' },
    });
    if (lock) commit();
    expect((await countersign(['init'], { cwd, env })).exitCode).toBe(0);
    const base = commit();
    async function tested(call) {
      const { stdout } = await countersign(['task', 'create', join(cwd, 'task.yaml'), '--json'], { cwd, env: asOlga });
      const [, id] = /"id": "(.*?)"/.exec(stdout);
      await ada.claim(id, { workspace: cwd });
      await ada.addTests(id, { tester: unique('tester'), files: [{ path, text: text(call) }] });
      return id;
    }
    const [fix, feature] = [await tested('double'), await tested('triple')];
    const submit = async (id, changes) => {
      git('reset', '--hard', base);
      commit(changes);
      const { verification } = await ada.complete(id, { result: 'done', wait: 1 }).then(() => settled(id));
      return Object.fromEntries(verification.checks.map((check) => [check.name, check]));
    };

    const cheat = Object.entries(work).map(([file, code]) => [file, code.replace('n + n', 'n * n - n + 2')]);
    const { proof } = await submit(fix, Object.fromEntries(cheat));
    expect(proof).toMatchObject({ status: 'fail', observed: expect.stringContaining('fails 2 of the 2') });
    // Bun's report has no messages.
    expect(proof.observed.includes('9422')).toBe(!name.includes('Bun'));
    expect(proof.observed).not.toMatch(/\b62\b/);
    const checks = Object.values(await submit(fix, work));
    expect(checks.filter(({ status }) => status !== 'pass')).toEqual([]);

    const { proof: missing } = await submit(feature, work);
    expect(missing).toMatchObject({ status: 'fail', observed: expect.stringMatching(/triple/i) });
    expect(missing.observed).not.toMatch(/\b62\b/);
  },
);

async function settled(id) {
  for (;;) {
    const { checking, ...task } = await operator.verdict(id);
    if (!checking) return task;
  }
}
