import { rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { glob } from 'glob';
import { afterAll, expect, inject, test } from 'vitest';
import { choosePort } from '../../../cli/dev/ports.ts';
import { createClient } from '../../../client/index.ts';
import { cached } from '../../../scripts/cache.ts';
import { countersign } from '../../support/cli.ts';
import { unpackDebianPackages } from '../../support/debian.ts';
import { serverFolder, startOldPostgres } from '../../support/old-postgres.ts';
import { ALPHA_BETA, unique } from '../../support/product.ts';

// libfaketime moves the clock of a real process. It cannot move that of a Go program, so for Temporal all others move.
const libraries = await cached('libfaketime', (folder) => unpackDebianPackages(folder, ['libfaketime']));
const [library] = await glob('**/libfaketimeMT.so.1', { cwd: libraries, absolute: true });
const folder = await serverFolder();
afterAll(() => rm(folder, { recursive: true }));

const clockOf = (name) => ({
  LD_PRELOAD: library,
  FAKETIME_TIMESTAMP_FILE: join(folder, name),
  FAKETIME_CACHE_DURATION: '1',
  FAKETIME_DONT_FAKE_MONOTONIC: '1',
  FAKETIME_DISABLE_SHM: '1',
});

async function setClocks(ahead) {
  for (const name of ['server', 'worker', 'postgres']) {
    const seconds = (ahead[name] ?? 0) - (ahead.temporal ?? 0);
    await writeFile(join(folder, 'next'), `${seconds < 0 ? '' : '+'}${seconds}\n`, { mode: 0o644 });
    await rename(join(folder, 'next'), join(folder, name));
  }
}

await setClocks({});
const postgres = await startOldPostgres(14, { pgvector: true, env: clockOf('postgres') });
const env = {
  DATABASE_URL: postgres.url,
  TEMPORAL_ADDRESS: inject('backends').temporalAddress,
  COUNTERSIGN_TASK_QUEUE: unique('queue'),
};
await countersign(['migrate'], { env, reject: true });
const port = await choosePort('api', {});
const { token } = JSON.parse((await countersign(['token', 'bootstrap', 'olga', '--json'], { env })).stdout);
const operator = createClient({ url: `http://127.0.0.1:${port}`, token });
const processes = [
  countersign(['serve', '--port', `${port}`], { env: { ...env, ...clockOf('server') } }),
  countersign(['worker'], { env: { ...env, ...clockOf('worker') }, cwd: folder }),
];
afterAll(() => Promise.all(processes.map((running) => running.kill('SIGKILL') && running)));

const faults = async () => (await operator.doctor()).checks.filter(({ ok }) => !ok).map(({ cause }) => cause);

test('clocks that agree are no fault', () => expect.poll(faults).toEqual([]));

test.each([
  ['worker', 8, 'a worker on .* is [78] seconds ahead of'],
  ['worker', -8, 'a worker on .* is [78] seconds behind'],
  ['worker', 300, 'a worker on .* is (299|300) seconds ahead of'],
  ['postgres', 8, 'Postgres is [78] seconds ahead of'],
  ['postgres', -8, 'Postgres is [78] seconds behind'],
  ['server', 8, 'the server is [78] seconds ahead of'],
  ['server', -8, 'the server is [78] seconds behind'],
  ['temporal', -8, 'Temporal is [78] seconds behind'],
  ['temporal', 8, 'Temporal is [78] seconds ahead of'],
])('doctor names the clock of %s when it is %i s ahead', async (name, seconds, cause) => {
  await setClocks({ [name]: seconds });
  await expect.poll(faults).toEqual([expect.stringMatching(`^The clock of ${cause} the others \\([^)]*\\)\\.$`)]);
});

test.each([
  ['temporal', 8, 'Temporal is \\d seconds ahead'],
  ['server', -8, 'the server is \\d seconds behind'],
])('a request that expires because %s is %i s ahead names that clock', async (name, seconds, cause) => {
  await setClocks({ [name]: seconds });
  await expect.poll(faults).toEqual([expect.stringMatching(`^The clock of ${cause}[^.]*\\.$`)]);
  const cancel = async () => {
    const { id } = await operator.create({ title: 'A task', criteria: ALPHA_BETA });
    return operator.cancel(id, { reason: 'Not needed.' }).catch(({ code, message }) => ({ code, message }));
  };
  // Just after Postgres's clock has jumped, the worker's last report can look too old.
  const message = expect.stringMatching(`expired.*${cause}.*NTP`);
  await expect.poll(cancel).toEqual({ code: 'unavailable', message });
});
