import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterAll } from 'vitest';
import { unique } from './product.ts';

/** A web site on loopback. Each page answers with its `status`, which a test may change, and counts its `visits`. */
export async function startChangingSite() {
  const pages = new Map();
  const server = createServer(({ url }, response) => {
    const page = pages.get(url);
    page.visits += 1;
    response.writeHead(page.status).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  afterAll(() => server.close().closeAllConnections());
  const host = `127.0.0.1:${server.address().port}`;
  return {
    host,
    page(status) {
      const path = `/${unique('page')}`;
      const page = { status, visits: 0, check: (rest) => ({ type: 'http', url: `http://${host}${path}`, ...rest }) };
      pages.set(path, page);
      return page;
    },
  };
}
