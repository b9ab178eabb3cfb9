import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterAll } from 'vitest';

/** A web site on loopback that records its requests. `pages` maps a path to a body, or to a function that answers. */
export async function startSite(pages = {}) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push({ url: request.url, headers: request.headers });
    const page = pages[request.url];
    if (typeof page === 'function') page(request, response);
    else response.writeHead(page === undefined ? 404 : 200).end(page);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  afterAll(() => server.close().closeAllConnections());
  const host = `127.0.0.1:${server.address().port}`;
  return { host, origin: `http://${host}`, pages, requests };
}

export const redirectTo = (location) => (_, response) => response.writeHead(302, { location }).end();
