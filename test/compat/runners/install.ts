import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { progressOnStderr } from '../../../cli/exit.ts';
import { hasCommand } from '../../../criteria/processes.ts';
import { cacheFolder, installPackages } from '../../../runtime/programs/packages.ts';
import { cached } from '../../../scripts/cache.ts';
import { PROJECT } from '../../support/cli.ts';

const progress = progressOnStderr(new AbortController().signal);

/** For a worker whose tasks each put one of these runners on their own PATH, or link its node_modules. */
export const withRunners = () => ({
  COUNTERSIGN_ALLOW_COMMANDS: 'true',
  COUNTERSIGN_SANDBOX_ALLOW: `${cacheFolder(process.env)}:ro, ${PROJECT}node_modules`,
});

/** Installs a runner into the cache. Returns the folders to put on the PATH, and the node_modules to link. */
export async function install({ conda, unlessInstalled, npm, go }) {
  const needsConda = conda && !(unlessInstalled && (await hasCommand(unlessInstalled, process.env)));
  const bins = needsConda ? [await installPackages(conda, process.env, progress)] : [];
  const PATH = [...bins, process.env.PATH].join(delimiter);
  if (go) bins.push(await once([go], (GOBIN) => execa('go', ['install', go], { cwd: GOBIN, env: { PATH, GOBIN } })));
  const modules = npm
    ? await once(npm, (folder) => execa('npm', ['install', '--prefix', folder, '--ignore-scripts', ...npm]))
    : PROJECT;
  return {
    bins,
    nodeModules: join(modules, 'node_modules'),
    packages: [needsConda && conda, npm, go].flat().filter(Boolean),
  };
}

function once(packages, installInto) {
  return cached(packages.join('_').replace(/[/@]/g, '-'), installInto);
}
