import { existsSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { refuse } from '../../core/errors.ts';
import { findMicromamba, type Progress } from './micromamba.ts';
import { tryLock } from './pid-file.ts';

/** A data folder works with one major version of Postgres: after raising it, existing folders need `pg_upgrade`. */
export const POSTGRES_PACKAGES = ['postgresql=18.6', 'pgvector=0.8.1'];
export const TEMPORAL_PACKAGES = ['temporalio-cli=1.7.0', 'sqlite=3.53.4'];
export const SANDBOX_PACKAGES = ['bubblewrap=0.11.1'];

const PROGRESS_EVERY_MS = 3000;

export function isRoot(): boolean {
  return process.getuid?.() === 0;
}

/** Root's cache is outside its home folder, which the user that Postgres runs as cannot read. */
export function cacheFolder(env: NodeJS.ProcessEnv): string {
  if (env.COUNTERSIGN_CACHE_DIR) return resolve(env.COUNTERSIGN_CACHE_DIR);
  return join(isRoot() ? '/var/cache' : env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'countersign');
}

/** Installs packages from conda-forge, once for each user, and returns the folder of their programs. */
export async function installPackages(packages: string[], env: NodeJS.ProcessEnv, progress: Progress): Promise<string> {
  const cache = cacheFolder(env);
  const prefix = join(cache, packages.join('_').replaceAll('=', '-'));
  // A conda environment cannot be moved into place, so a marker file shows that its installation finished.
  const mark = join(prefix, '.complete');
  if (existsSync(mark)) return join(prefix, 'bin');

  const umask = process.umask(0o022);
  try {
    await mkdir(cache, { recursive: true }).catch((error) =>
      refuse(
        'invalid',
        `Cannot make the cache (${error.message}). Set COUNTERSIGN_CACHE_DIR to a folder that you can write.`,
      ),
    );
    const lock = await waitForLock(join(cache, 'install.pid'), progress);
    try {
      if (!existsSync(mark)) await createEnvironment(prefix, packages, cache, env, progress);
      await writeFile(mark, '');
    } finally {
      lock.release();
    }
  } finally {
    process.umask(umask);
  }
  return join(prefix, 'bin');
}

async function createEnvironment(
  prefix: string,
  packages: string[],
  cache: string,
  env: NodeJS.ProcessEnv,
  progress: Progress,
): Promise<void> {
  const micromamba = await findMicromamba(cache, env, progress);
  progress.say(`Installing ${packages.join(' and ')} from conda-forge into ${cache} (only this once)`);
  await rm(prefix, { recursive: true, force: true });
  const args = [
    'create',
    '--yes',
    '--root-prefix',
    join(cache, 'mamba'),
    '--prefix',
    prefix,
    '--override-channels',
    '--channel',
    'conda-forge',
  ];
  // Hide micromamba's output: it is pages long, and ends in advice to activate the environment.
  const installing = execa(micromamba, [...args, ...packages], {
    env,
    stdin: 'ignore',
    all: true,
    cancelSignal: progress.interrupted,
    reject: false,
  });
  const started = Date.now();
  let stage = 'choosing packages';
  installing.all.on('data', (chunk) => {
    const size = /Total download: (\S+)/.exec(String(chunk))?.[1];
    if (size) stage = `downloading and unpacking ${size}`;
  });
  const ticker = setInterval(
    () => progress.say(`  ${stage} (${Math.round((Date.now() - started) / 1000)} s)`),
    PROGRESS_EVERY_MS,
  );
  const { failed, all, shortMessage } = await installing;
  clearInterval(ticker);
  if (failed) refuse('unavailable', `The installation failed: ${all?.slice(-1500) || shortMessage}`);
}

async function waitForLock(file: string, progress: Progress): Promise<{ release(): void }> {
  let lock = tryLock(file);
  if ('heldBy' in lock) progress.say(`Waiting for process ${lock.heldBy}, which is installing into the same cache`);
  while ('heldBy' in lock) {
    await sleep(250, undefined, { signal: progress.interrupted });
    lock = tryLock(file);
  }
  return lock;
}
