// gRPC reads the proxy's variables on any Node. `fetch` and `node:http` do so on the Node of `npm run test:lts`.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http2';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createClient } from '../../client/index.ts';
import { countersign, node, PROJECT } from '../support/cli.ts';
import { startHttpProxy } from '../support/http-proxy.ts';
import { rules, startModelServer } from '../support/models.ts';
import { scratchFolder } from '../support/product.ts';
import { startReceiver, WEBHOOK_SECRET } from '../support/receiver.ts';
import { startSite } from '../support/site.ts';

const [proxy, models, receiver] = [await startHttpProxy(), await startModelServer(), await startReceiver()];
const site = await startSite({ '/page': 'Hello' });
models.answer = (request) =>
  request.body.input ? { vectors: request.body.input.map(() => [1, 0]) } : rules('pass')(request);

async function startCollector() {
  const collector = { exports: 0, url: '' };
  const server = createServer((_, response) => {
    collector.exports += 1;
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  return Object.assign(collector, { url: `http://127.0.0.1:${server.address().port}` });
}

test('dev, the command line and the typed client reach this machine without the proxy', {
  timeout: 200_000,
}, async () => {
  const [cwd, collector] = [await scratchFolder(onTestFinished), await startCollector()];
  const env = {
    ...proxy.env,
    COUNTERSIGN_HTTP_ALLOW: site.host,
    COUNTERSIGN_HTTP_CREDENTIALS_SITE: `${site.origin} Authorization: Bearer for-the-site`,
    COUNTERSIGN_WEBHOOK_URL: receiver.url,
    COUNTERSIGN_WEBHOOK_SECRET: WEBHOOK_SECRET,
    COUNTERSIGN_WEBHOOK_EVENTS: 'task.verified',
    COUNTERSIGN_JUDGE: 'openai',
    COUNTERSIGN_JUDGE_MODEL: 'a-model',
    COUNTERSIGN_JUDGE_URL: models.url,
    COUNTERSIGN_EMBEDDING_URL: models.url,
    COUNTERSIGN_EMBEDDING_MODEL: 'an-embedder',
    OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc',
    OTEL_EXPORTER_OTLP_ENDPOINT: collector.url,
  };
  const running = countersign(['dev', '--random-ports', '--json'], { cwd, env, forceKillAfterDelay: false });
  onTestFinished(async () => {
    running.kill();
    await running;
  });
  const [said] = await Promise.race([once(running.stdout, 'data'), running.then(({ stderr }) => [stderr])]);
  expect(String(said)).toContain('api_url');
  const dev = JSON.parse(readFileSync(join(cwd, '.countersign/dev.json'), 'utf8'));
  const access = { url: dev.api_url, token: dev.operator_token };
  const criteria = [
    { type: 'http', url: `${site.origin}/page`, body_contains: 'Hello', credentials: 'site' },
    { type: 'llm_eval', prompt: 'It is polite' },
  ];
  const { id } = await createClient(access).create({ title: 'Greet', criteria });

  const agent = `
    import { createClient } from '${PROJECT}dist/client/index.js';
    console.log((await createClient(${JSON.stringify(access)}).complete('${id}', { result: 'Thank you', wait: 60 })).state);`;
  expect(await node(['--input-type=module', '--eval', agent], { env })).toMatchObject({ stdout: 'verified' });
  expect(await countersign(['task', 'show', id], { cwd, env })).toMatchObject({ exitCode: 0 });
  await expect.poll(() => receiver.requests).toHaveLength(1);
  await expect.poll(() => models.requests.some(({ body }) => body.input)).toBe(true);
  await expect.poll(() => collector.exports).toBeGreaterThan(0);
  expect(proxy.requests).toEqual([]);
});
