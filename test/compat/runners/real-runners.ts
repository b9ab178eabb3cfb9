import { symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { startProduct } from '../../support/product.ts';
import { EVASIONS, testEvasion } from './evasions.ts';
import { install, withRunners } from './install.ts';
import { criterionFor } from './manual.ts';
import { putInState } from './projects.ts';
import { record } from './record.ts';
import { RUNNERS } from './runners.ts';
import { newFolder, testScenarios } from './scenarios.ts';

/** Long enough to install a compiler and build with it. */
export const TIMEOUT_MS = 15 * 60_000;

/** The runners are spread over several test files, which vitest runs at the same time. */
export async function testRealRunners(group) {
  const product = await startProduct({ configure: withRunners });
  const names = Object.keys(RUNNERS).filter((name) => (RUNNERS[name].group ?? 'interpreted') === group);
  describe.each(names)('%s', (name) => testRunner(name, RUNNERS[name], product));
}

function testRunner(name, runner, { ada, workspace, create }) {
  const folder = newFolder(workspace);
  let PATH = '';
  let runs = {};

  beforeAll(async () => {
    const { bins, nodeModules, packages } = await install(runner);
    PATH = [...bins, process.env.PATH].join(delimiter);
    symlinkSync(nodeModules, join(folder, 'node_modules'));
    const { HOME, JAVA_HOME } = process.env;
    const recording = await record(runner, folder, { PATH, HOME, JAVA_HOME, CI: 'true', NO_COLOR: '1' });
    runs = recording.runs;
    if (process.env.SAVE_REPORTS) {
      const file = new URL(`reports/${name}.yaml`, import.meta.url);
      writeFileSync(file, stringify({ packages, ...recording }, { lineWidth: 0, blockQuote: 'literal' }));
    }
  }, TIMEOUT_MS);

  testScenarios(name, runner, () => runs, workspace);

  // The worker always passes its variables on, so this would only repeat jest's test.
  if (runner.ignoresOurVariables) return;

  for (const [title, evasion] of Object.entries(EVASIONS[runner.manual] ?? {})) {
    const setting = () => ({ PATH, workspace, nodeModules: join(folder, 'node_modules') });
    test(title, () => testEvasion(evasion, runner, setting()), TIMEOUT_MS);
  }

  test(
    'in a task, deleting the file that does not load fails, and writing its module is verified',
    async () => {
      const { run, ...criterion } = criterionFor(runner.manual);
      const criteria = [{ ...criterion, run: `export PATH='${PATH}'; ${run}` }];
      putInState(folder, runner, 'module missing and failing');
      const id = await create({ workspace: folder, criteria });
      await ada.claim(id);
      putInState(folder, runner, 'file deleted');
      expect((await ada.check(id)).checks[0]).toMatchObject({
        status: 'fail',
        observed: expect.stringMatching(/tax/i),
      });
      putInState(folder, runner, 'passing');
      expect((await ada.complete(id, { result: 'All tests pass.', wait: 240 })).state).toBe('verified');
    },
    TIMEOUT_MS,
  );
}
