import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/** Stands on loopback between the product and one of the test's own backends, so that a test can cut the line. */
export async function startProxy() {
  const sockets = new Set();
  let targetPort = 0;
  let open = true;
  const server = createServer((near) => {
    if (!open) return near.destroy();
    const far = connect(targetPort, '127.0.0.1');
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from);
      from.on('error', () => {}).on('close', () => sockets.delete(from) && to.destroy());
      from.pipe(to);
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  server.unref();

  return {
    /** The same URL or address, by way of the proxy. */
    before(target) {
      return target.replace(/127\.0\.0\.1:(\d+)/, (_, port) => {
        targetPort = Number(port);
        return `127.0.0.1:${server.address().port}`;
      });
    },
    async cutDuring(work) {
      open = false;
      for (const socket of sockets) socket.destroy();
      try {
        return await work();
      } finally {
        open = true;
      }
    },
  };
}
