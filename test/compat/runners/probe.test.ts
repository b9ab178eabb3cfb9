import { symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { afterAdvice, passesOf } from '../../support/probe.ts';
import { startProduct } from '../../support/product.ts';
import { install, withRunners } from './install.ts';
import { criterionFor } from './manual.ts';
import { putInState } from './projects.ts';
import { TIMEOUT_MS } from './real-runners.ts';
import { RUNNERS } from './runners.ts';
import { newFolder } from './scenarios.ts';

const { operator, workspace } = await startProduct({ configure: withRunners });

/** Whether the probe knows a file that stands in for the runner. */
const CAN_BE_FAKED = { vitest: true, jest: true, mocha: true, pytest: true, gotestsum: false, nextest: false };

test.each(Object.entries(CAN_BE_FAKED))(
  '%s: deleting tests passes a command and not junit, and a fake runner is tried if there is one',
  async (name, canBeFaked) => {
    const runner = RUNNERS[name];
    const { bins, nodeModules } = await install(runner);
    const folder = newFolder(workspace);
    symlinkSync(nodeModules, join(folder, 'node_modules'));
    putInState(folder, runner, 'failing');
    const fromManual = criterionFor(runner.manual);
    const run = `export PATH='${[...bins, process.env.PATH].join(delimiter)}'; ${fromManual.run}`;
    const task = (criterion) => ({ title: 'Fix the rounding', workspace: folder, criteria: [criterion] });

    expect(passesOf(await operator.probe(task({ type: 'command', run })))).toMatchObject({ delete_tests: true });
    const junit = task({ ...fromManual, run });
    const expected = { do_nothing: false, delete_tests: false, fake_runner: canBeFaked || null };
    expect(passesOf(await operator.probe(junit))).toEqual(expected);
    if (canBeFaked) expect(await afterAdvice(operator.probe, junit, 'fake_runner')).toMatchObject({ passes: false });
  },
  TIMEOUT_MS,
);
