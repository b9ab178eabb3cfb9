// Installs and builds whatever is missing or out of date, so that a fresh clone needs one command.
// Plain JavaScript, because it runs before anything that could run TypeScript is installed.
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';

/** @type {(path: string) => number} */
const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

/** @type {(...args: string[]) => void} */
function npm(...args) {
  console.error(`Running npm ${args.join(' ')}`);
  const { status } = spawnSync('npm', args, { stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

// As the `prepare` script, this runs during npm's own install and at the first `npx countersign`.
const installed =
  process.argv.includes('--installed') || modified('node_modules/.package-lock.json') >= modified('package-lock.json');
if (!installed) npm('ci', '--include=dev');

/** @type {string[]} */
const folders = JSON.parse(readFileSync('tsconfig.json', 'utf8')).include;
const sources = folders
  .filter((folder) => folder !== 'scripts' && modified(folder) > 0)
  .flatMap((folder) => readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((path) => join(folder, path)));
const built = modified('dist/workflow-bundle.js');
if (['package-lock.json', ...sources].some((path) => modified(path) > built)) npm('run', 'build');
