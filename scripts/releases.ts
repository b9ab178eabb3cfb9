import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { cacheFolder } from '../cli/dev/binaries.ts';

const PROJECT = fileURLToPath(new URL('..', import.meta.url));

/** Each release, with the version of the rules that it ran. The first rules had no number. */
export const RELEASES = [{ version: '0.2.0', commit: '14bf982', rules_version: undefined }] as const;

/** Builds a release from this repository's history, once for each machine, and returns its `dist`. */
export async function buildRelease({ commit }: { commit: string }): Promise<string> {
  const folder = join(cacheFolder(process.env), `release-${commit}`);
  const mark = join(folder, '.complete');
  if (!existsSync(mark)) {
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true });
    await execa('git', ['archive', '--output', join(folder, 'source.tar'), commit], { cwd: PROJECT });
    await execa('tar', ['-xf', 'source.tar'], { cwd: folder });
    await execa('npm', ['ci', '--include=dev'], { cwd: folder });
    writeFileSync(mark, '');
  }
  return join(folder, 'dist');
}
