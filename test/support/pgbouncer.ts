import { readdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll } from 'vitest';
import { type Daemon, startDaemon } from '../../cli/dev/daemon.ts';
import { choosePort } from '../../cli/dev/ports.ts';
import { withClient } from '../../cli/dev/postgres.ts';
import { cached } from '../../scripts/cache.ts';
import { unpackDebianPackages } from './debian.ts';
import { serverFolder, UNPRIVILEGED } from './old-postgres.ts';

/** Debian 12's PgBouncer, and those of its libraries that a base system lacks. conda-forge has no PgBouncer. */
const PACKAGES = ['pgbouncer', 'libc-ares2', 'libevent-2.1-7'];

/**
 * A real PgBouncer in transaction mode, stopped when the test file ends. It lets in the user of `target`, to any database
 * of that server. `url` is `target` by way of PgBouncer.
 *
 * - `tls`: `{ certificate, key }`, as `startOldPostgres` returns them. Clients then have to use TLS.
 * - `settings` are added to its [pgbouncer] section.
 */
export async function startPgBouncer(target, { tls = undefined, settings = {}, cleanUp = afterAll } = {}) {
  const root = await cached('pgbouncer', (folder) => unpackDebianPackages(folder, PACKAGES));
  const folder = await serverFolder();
  let daemon: Daemon | undefined;
  cleanUp(async () => {
    await daemon?.stop();
    await rm(folder, { recursive: true, force: true });
  });

  const url = new URL(target);
  const port = await choosePort('postgres', {});
  const all = {
    listen_addr: '127.0.0.1',
    listen_port: port,
    unix_socket_dir: '',
    pool_mode: 'transaction',
    // So that one client's transactions land on different connections, as they do under load.
    server_round_robin: 1,
    max_client_conn: 300,
    auth_type: 'scram-sha-256',
    auth_file: 'users',
    ...(tls && { client_tls_sslmode: 'require', client_tls_cert_file: tls.certificate, client_tls_key_file: tls.key }),
    ...settings,
  };
  const lines = Object.entries(all).map(([name, value]) => `${name} = ${value}`);
  const config = ['[databases]', `* = host=${url.hostname} port=${url.port}`, '[pgbouncer]', ...lines, ''];
  await writeFile(join(folder, 'pgbouncer.ini'), config.join('\n'), { mode: 0o644 });
  await writeFile(join(folder, 'users'), `"${url.username}" "${url.password}"\n`, { mode: 0o644 });

  url.port = String(port);
  const probeUrl = Object.assign(new URL(url), { search: tls ? 'sslmode=no-verify' : '' }).href;
  const program = join(root, 'usr/sbin/pgbouncer');
  const libraries = (await readdir(join(root, 'usr/lib'))).map((name) => join(root, 'usr/lib', name));
  const env = { LD_LIBRARY_PATH: libraries.join(':') };
  daemon = await startDaemon(
    {
      name: 'postgres',
      folder,
      program,
      args: ['pgbouncer.ini'],
      options: { ...UNPRIVILEGED, cwd: folder, env },
      probe: () => withClient(probeUrl, (client) => client.query('select')),
    },
    new AbortController().signal,
  );
  return { url: url.href };
}
