import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { cached } from './cache.ts';

const PROJECT = fileURLToPath(new URL('..', import.meta.url));

/** The releases that can be built and run. 0.1.0 is only a saved database. */
export const RELEASES = [
  { version: '0.2.0', commit: '14bf982' },
  { version: '0.3.0', commit: 'd77c32e' },
] as const;

export type Release = (typeof RELEASES)[number];

/** Builds a release from this repository's history, once for each machine, and returns its `dist`. */
export async function buildRelease(version: Release['version']): Promise<string> {
  const { commit } = RELEASES.find((release) => release.version === version) as Release;
  const folder = await cached(`release-${commit}`, async (cwd) => {
    await execa('git', ['archive', '--output', join(cwd, 'source.tar'), commit], { cwd: PROJECT });
    await execa('tar', ['-xf', 'source.tar'], { cwd });
    await execa('npm', ['ci', '--include=dev'], { cwd });
  });
  return join(folder, 'dist');
}
