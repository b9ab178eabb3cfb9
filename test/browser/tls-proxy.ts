import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { scratchFolder } from '../support/product.ts';

/** Ends TLS on loopback and forwards to `target`, as the manual asks of a proxy. Returns its URL. */
export async function startTlsProxy(target) {
  const cwd = await scratchFolder(onTestFinished);
  const selfSigned =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=proxy -keyout key -out cert';
  await execa('openssl', selfSigned.split(' '), { cwd });
  const [key, cert] = ['key', 'cert'].map((name) => readFileSync(join(cwd, name)));

  const proxy = createServer({ key, cert }, (incoming, outgoing) => {
    const headers = { ...incoming.headers, 'x-forwarded-proto': 'https' };
    const forwarded = request(target, { path: incoming.url, method: incoming.method, headers }, (answer) =>
      answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.pipe(forwarded.on('error', () => outgoing.destroy()));
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => proxy.close().closeAllConnections());
  return `https://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
}
