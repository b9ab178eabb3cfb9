import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { cacheFolder } from '../../cli/dev/binaries.ts';
import { PROJECT } from './cli.ts';

/** Each release, with the version of the rules that it ran. The first rules had no number. */
export const RELEASES = [{ version: '0.2.0', commit: '14bf982', rules_version: undefined }];

/** Builds a release from this repository's history, once for each machine, and returns its `dist`. */
export async function buildRelease({ commit }) {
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
