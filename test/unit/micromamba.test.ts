import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { findMicromamba } from '../../runtime/programs/micromamba.ts';
import { installPackages } from '../../runtime/programs/packages.ts';
import { refusal, scratchFolder } from '../support/product.ts';

// Stands in for the release: it makes the prefix that it is asked for, and notes its arguments there.
const PROGRAM = '#!/bin/sh\n[ $# = 0 ] && exec echo stand-in\n/bin/mkdir -p "$6/bin" && echo "$@" > "$6/arguments"\n';
const SHA256 = createHash('sha256').update(PROGRAM).digest('hex');
const progress = { say: () => {}, interrupted: new AbortController().signal };

/** A loopback server laid out like the makers' releases, and a machine without micromamba. */
async function withReleases({ program = PROGRAM, checksum = SHA256 }) {
  const requests = [];
  const server = createServer(({ url }, response) => {
    requests.push(url);
    const body = url.endsWith('.sha256') ? checksum : program;
    response.writeHead(body === null ? 404 : 200).end(body ?? '');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  const cache = await scratchFolder(onTestFinished);
  const env = {
    PATH: '',
    COUNTERSIGN_CACHE_DIR: cache,
    COUNTERSIGN_MICROMAMBA_MIRROR: `http://127.0.0.1:${server.address().port}`,
  };
  return { requests, cache, env };
}

test('without micromamba, a pinned release is downloaded, checked and kept', async () => {
  const { requests, cache, env } = await withReleases({});
  const program = await findMicromamba(cache, env, progress);
  expect(execFileSync(program, { encoding: 'utf8' })).toBe('stand-in\n');
  expect(await findMicromamba(cache, env, progress)).toBe(program);
  expect(requests.sort()).toEqual([
    expect.stringMatching(/^\/\d+\.\d+\.\d+-\d+\/micromamba-[\w-]+$/),
    `${requests[0]}.sha256`,
  ]);
});

test.each([
  ['does not match its checksum', { program: `${PROGRAM}# changed` }, 'does not match'],
  ['has no checksum', { checksum: null }, 'HTTP 404.*on your PATH'],
])('a download that %s is not kept', async (_, release, cause) => {
  const { cache, env } = await withReleases(release);
  await refusal(findMicromamba(cache, env, progress), 'unavailable', cause);
  expect(readdirSync(cache)).toEqual([]);
});

test('packages come from conda-forge alone, and a failed installation is not taken for a whole one', async () => {
  const { requests, cache, env } = await withReleases({});
  writeFileSync(join(cache, 'micromamba'), `${PROGRAM}exit 1\n`, { mode: 0o755 });
  await refusal(installPackages(['tool=1'], { ...env, PATH: cache }, progress), 'unavailable', 'installation failed');
  expect([requests, existsSync(join(cache, 'tool-1/bin'))]).toEqual([[], true]);

  const bin = await installPackages(['tool=1'], env, progress);
  expect(requests).toHaveLength(2);
  expect(readFileSync(join(bin, '../arguments'), 'utf8')).toContain('--override-channels --channel conda-forge tool=1');
});
