import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { cached } from './cache.ts';

const PROJECT = fileURLToPath(new URL('..', import.meta.url));

/** Each release, with the version of the rules that it ran. The first rules had no number. */
export const RELEASES = [
  { version: '0.2.0', commit: '14bf982', rules_version: undefined },
  { version: '0.3.0', commit: 'd77c32e', rules_version: 6 },
] as const;

/** Builds a release from this repository's history, once for each machine, and returns its `dist`. */
export async function buildRelease({ commit }: { commit: string }): Promise<string> {
  const folder = await cached(`release-${commit}`, async (cwd) => {
    await execa('git', ['archive', '--output', join(cwd, 'source.tar'), commit], { cwd: PROJECT });
    await execa('tar', ['-xf', 'source.tar'], { cwd });
    await execa('npm', ['ci', '--include=dev'], { cwd });
  });
  return join(folder, 'dist');
}
