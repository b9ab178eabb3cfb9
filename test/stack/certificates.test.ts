import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { startProduct } from '../support/product.ts';

const { workspace, look } = await startProduct({ configure: () => ({ COUNTERSIGN_HTTP_ALLOW: '127.0.0.1' }) });

test("a site's certificate from an authority that the worker does not know is not the agent's fault", async () => {
  await execa({ cwd: workspace })`openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key -out cert`;
  const [key, cert] = ['key', 'cert'].map((file) => readFileSync(join(workspace, file)));
  const site = createServer({ key, cert }, (_, response) => response.end());
  await once(site.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void site.close());
  expect(await look({ type: 'http', url: `https://127.0.0.1:${site.address().port}/` })).toMatchObject({
    status: 'error',
    observed: expect.stringContaining('NODE_EXTRA_CA_CERTS'),
  });
});
