import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterAll } from 'vitest';

/** A company's proxy, on loopback, with the variables that name it. It records what it is asked for, and passes nothing on. */
export async function startHttpProxy() {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request.url);
    response.writeHead(502).end();
  }).on('connect', (request, socket) => {
    requests.push(request.url);
    socket.on('error', () => {}).end('HTTP/1.1 502 Bad Gateway\r\n\r\n');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  afterAll(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  const names = { http_proxy: url, https_proxy: url, no_proxy: 'localhost' };
  const upperCase = Object.entries(names).map(([name, value]) => [name.toUpperCase(), value]);
  return { requests, env: { ...names, ...Object.fromEntries(upperCase), NODE_USE_ENV_PROXY: '1' } };
}
