// Installs what the suite runs, and then runs all of it in a network namespace: the agents, their model and the stack.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { progressOnStderr } from '../../../cli/exit.ts';
import {
  cacheFolder,
  installPackages,
  POSTGRES_PACKAGES,
  TEMPORAL_PACKAGES,
} from '../../../runtime/programs/packages.ts';
import { PROJECT } from '../../support/cli.ts';
import { AGENTS, installAgent } from './agents.ts';
import { inNewNamespace } from './isolation.ts';

const PATH = `${dirname(process.execPath)}:/usr/bin:/bin`;
const probe = await inNewNamespace(['true'], { PATH });
if (probe.failed) {
  console.error(`No agent is started, since no network namespace can be made: ${probe.stderr || probe.shortMessage}`);
  console.error('The suite needs Linux, unshare and ip, and either root or user namespaces.');
  process.exit(1);
}

const progress = progressOnStderr(new AbortController().signal);
for (const packages of [POSTGRES_PACKAGES, TEMPORAL_PACKAGES]) await installPackages(packages, process.env, progress);
await Promise.all(AGENTS.map(installAgent));

const HOME = await mkdtemp(join(tmpdir(), 'countersign-test-'));
const { exitCode } = await inNewNamespace(
  [process.execPath, 'node_modules/vitest/vitest.mjs', 'run', '--mode', 'agent-tests', ...process.argv.slice(2)],
  { PATH, HOME, COUNTERSIGN_CACHE_DIR: cacheFolder(process.env), ...(!process.stdout.isTTY && { NO_COLOR: '1' }) },
  { cwd: PROJECT, stdio: ['ignore', 'inherit', 'inherit'] },
);
await rm(HOME, { recursive: true });
process.exitCode = exitCode ?? 1;
