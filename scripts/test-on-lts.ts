// Runs `npm test` on the current Node LTS, from conda-forge, whichever Node runs this.
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { progressOnStderr } from '../cli/exit.ts';
import { installPackages } from '../runtime/programs/packages.ts';

const LTS = process.env.NODE_LTS ?? '26';

const bin = await installPackages([`nodejs=${LTS}`], process.env, progressOnStderr(new AbortController().signal));
const node = join(bin, 'node');
console.log(`On Node ${(await execa(node, ['--version'])).stdout}`);
const run = execa({ env: { PATH: `${bin}${delimiter}${process.env.PATH}` }, stdio: 'inherit', reject: false });
const { failed } = await run(node, ['node_modules/vitest/vitest.mjs', 'run']);
if (failed) process.exitCode = 1;
