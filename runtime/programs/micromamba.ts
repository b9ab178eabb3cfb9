import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { rename, writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { messageOf, refuse } from '../../core/errors.ts';

const VERSION = '2.3.3-0';
const RELEASES = 'https://github.com/mamba-org/micromamba-releases/releases/download';
const DOWNLOAD_TIMEOUT_MS = 600_000;

const PLATFORMS: Record<string, string> = {
  'linux x64': 'linux-64',
  'linux arm64': 'linux-aarch64',
  'darwin x64': 'osx-64',
  'darwin arm64': 'osx-arm64',
};

/** Lets a slow startup print progress, and notice that the user has interrupted it. */
export interface Progress {
  say(line: string): void;
  interrupted: AbortSignal;
}

/** Returns the micromamba on PATH, or else a pinned release, which is downloaded into the cache once. */
export async function findMicromamba(cache: string, env: NodeJS.ProcessEnv, progress: Progress): Promise<string> {
  const cached = join(cache, `micromamba-${VERSION}`);
  const onPath = (env.PATH ?? '')
    .split(delimiter)
    .filter(Boolean)
    .map((folder) => join(folder, 'micromamba'));
  const present = [...onPath, cached].find((file) => existsSync(file));
  if (present) return present;

  const platform = PLATFORMS[`${process.platform} ${process.arch}`];
  if (!platform)
    refuse(
      'invalid',
      `There are no binaries for ${process.platform} ${process.arch}. Set DATABASE_URL and TEMPORAL_ADDRESS.`,
    );
  const url = `${env.COUNTERSIGN_MICROMAMBA_MIRROR || RELEASES}/${VERSION}/micromamba-${platform}`;
  progress.say(`Downloading micromamba ${VERSION} from ${url}`);
  const [binary, checksum] = await Promise.all([download(url, progress), download(`${url}.sha256`, progress)]);

  const expected = checksum.toString().trim().split(/\s/)[0]?.toLowerCase();
  const actual = createHash('sha256').update(binary).digest('hex');
  if (actual !== expected) {
    refuse(
      'unavailable',
      `${url} does not match its published checksum (its SHA-256 is ${actual}), so it was discarded.`,
    );
  }
  await writeFile(`${cached}.part`, binary, { mode: 0o755 });
  await rename(`${cached}.part`, cached);
  return cached;
}

async function download(url: string, { interrupted }: Progress): Promise<Buffer> {
  try {
    const response = await fetch(url, {
      signal: AbortSignal.any([interrupted, AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS)]),
    });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return Buffer.from(await response.arrayBuffer());
  } catch (error) {
    const cause = messageOf((error as Error).cause ?? error);
    refuse('unavailable', `Cannot download ${url} (${cause}). Put micromamba on your PATH, and start again.`);
  }
}
