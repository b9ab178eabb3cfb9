import { existsSync } from 'node:fs';
import { chmod, mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { cacheFolder } from '../runtime/programs/packages.ts';

/** A folder of the cache that `fill` makes once. It appears whole or not at all, so test files can ask at the same time. */
export async function cached(name: string, fill: (folder: string) => Promise<unknown>): Promise<string> {
  const folder = join(cacheFolder(process.env), name);
  if (existsSync(folder)) return folder;
  await mkdir(cacheFolder(process.env), { recursive: true });
  const draft = await mkdtemp(`${folder}.part-`);
  try {
    await fill(draft);
    await chmod(draft, 0o755);
    await rename(draft, folder).catch((error) => existsSync(folder) || Promise.reject(error));
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
  return folder;
}
