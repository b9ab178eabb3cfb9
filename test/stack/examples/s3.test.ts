import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { AwsClient } from 'aws4fetch';
import { execa } from 'execa';
import { afterAll, expect, test } from 'vitest';
import { choosePort } from '../../../cli/dev/ports.ts';
import { progressOnStderr } from '../../../cli/exit.ts';
import { installPackages } from '../../../runtime/programs/packages.ts';
import { countersign, node, PROJECT } from '../../support/cli.ts';
import { scratchFolder } from '../../support/product.ts';

const folder = await scratchFolder();
const KEYS = { accessKeyId: 'example', secretAccessKey: 'example-secret' };
const s3 = new AwsClient({ ...KEYS, service: 's3', region: 'us-east-1', retries: 0 });

/** SeaweedFS on loopback. Each of its parts would take a fixed port for gRPC unless it is given one. */
async function startS3() {
  const bin = await installPackages(['seaweedfs=4.18'], process.env, progressOnStderr(new AbortController().signal));
  const credentials = [{ accessKey: KEYS.accessKeyId, secretKey: KEYS.secretAccessKey }];
  writeFileSync(
    join(folder, 's3.json'),
    JSON.stringify({ identities: [{ name: 'a', credentials, actions: ['Admin'] }] }),
  );
  const ports = {};
  for (const part of ['master', 'volume', 'filer', 's3']) {
    for (const kind of ['port', 'port.grpc']) ports[`${part}.${kind}`] = await choosePort('api', {});
  }
  const options = { ...ports, dir: folder, ip: '127.0.0.1', 'ip.bind': '127.0.0.1', 's3.config': 's3.json' };
  const quiet = [
    '-s3.port.iceberg=0',
    '-master.telemetry=false',
    '-master.volumeSizeLimitMB=8',
    '-volume.minFreeSpace=0',
  ];
  const flags = Object.entries(options).map(([name, value]) => `-${name}=${value}`);
  const server = execa(join(bin, 'weed'), ['server', '-s3', ...flags, ...quiet], { cwd: folder, reject: false });
  const stop = async () => server.kill('SIGKILL') && (await server);
  afterAll(stop);
  return { endpoint: `http://127.0.0.1:${ports['s3.port']}`, stop };
}

const { endpoint, stop } = await startS3();
const put = async (path, body?) => (await s3.fetch(`${endpoint}/${path}`, { method: 'PUT', body })).status;

test("under dev, the example plug-in rejects yesterday's object, verifies a new one, and gives an error without S3", async () => {
  await expect.poll(() => put('exports').catch(() => 0)).toBe(200);
  await expect.poll(() => put('exports/prices/latest.csv', 'apple,1.00\n')).toBe(200);

  const env = {
    S3_ENDPOINT: endpoint,
    AWS_ACCESS_KEY_ID: KEYS.accessKeyId,
    AWS_SECRET_ACCESS_KEY: KEYS.secretAccessKey,
  };
  const plugin = join(PROJECT, 'examples/s3/plugin.js');
  const dev = node([join(PROJECT, 'dist/cli/main.js'), 'dev', '--random-ports', '--plugin', plugin], {
    cwd: folder,
    env,
  });
  try {
    await Promise.race([once(dev.stdout, 'data'), dev]);
    const task = (args, input?) => countersign(['task', ...args], { cwd: folder, input });
    const file = readFileSync(join(PROJECT, 'examples/s3/task.yaml'), 'utf8');
    const complete = (id) => task(['complete', id, '--result', 'Published.', '--wait', '5']);

    expect((await task(['create', '-'], file.replace('exports', 'Exports'))).stderr).toContain("needs a bucket's name");
    expect(await task(['create', '-'], file)).toMatchObject({ exitCode: 0 });
    await task(['claim', 'publish-prices']);
    expect(await complete('publish-prices')).toMatchObject({
      exitCode: 1,
      stdout: expect.stringContaining('the same content as at the first claim'),
    });
    await put('exports/prices/latest.csv', 'apple,1.10\n');
    expect(await complete('publish-prices.fix-1')).toMatchObject({ exitCode: 0 });

    await task(['create', '-'], file.replace('publish-prices', 'outage').replace('changed: true', 'changed: false'));
    await stop();
    expect((await complete('outage')).stdout).toMatch(/error +s3_object #1.*the plug-in for s3_object failed/);
    expect(JSON.parse((await task(['show', 'outage', '--json'])).stdout).attempts_left).toBe(3);
  } finally {
    dev.kill('SIGINT');
    await dev;
  }
});
