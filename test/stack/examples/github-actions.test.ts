import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { progressOnStderr } from '../../../cli/exit.ts';
import { installPackages } from '../../../runtime/programs/packages.ts';
import { PROJECT } from '../../support/cli.ts';

const bin = await installPackages(['actionlint=1.7.12'], process.env, progressOnStderr(new AbortController().signal));
const [, workflow] = /```yaml\n(name: countersign\n.*?)```/s.exec(
  readFileSync(`${PROJECT}docs/tests-and-commits.md`, 'utf8'),
);
const lint = (input) => execa(join(bin, 'actionlint'), ['-'], { input, reject: false });

test("actionlint accepts the manual's workflow, and would notice a mistake in it", async () => {
  expect(await lint(workflow)).toMatchObject({ exitCode: 0, stdout: '' });
  expect((await lint(workflow.replace('fetch-depth', 'fetch-dept'))).exitCode).toBe(1);
});
