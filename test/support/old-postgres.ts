import { existsSync } from 'node:fs';
import { copyFile, mkdtemp, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { afterAll } from 'vitest';
import { type Daemon, startDaemon } from '../../cli/dev/daemon.ts';
import { choosePort } from '../../cli/dev/ports.ts';
import { withClient } from '../../cli/dev/postgres.ts';
import { progressOnStderr } from '../../cli/exit.ts';
import { installPackages, isRoot } from '../../runtime/programs/packages.ts';
import { cached } from '../../scripts/cache.ts';
import { unpackDebianSource } from './debian.ts';

const NOBODY = 65_534;
const progress = progressOnStderr(new AbortController().signal);

/** Postgres and PgBouncer refuse to run as root. */
export const UNPRIVILEGED = isRoot() ? { uid: NOBODY, gid: NOBODY } : {};

/** A new folder that belongs to the user that the servers run as. */
export async function serverFolder() {
  const folder = await mkdtemp(join(tmpdir(), 'countersign-test-'));
  if (isRoot()) await execa('chown', [`${NOBODY}:${NOBODY}`, folder]);
  return folder;
}

/**
 * A real Postgres of that major version, stopped when the test file ends. `url` is the superuser's.
 *
 * - `pgvector`: true builds 0.8.0 for it, and a version takes conda-forge's build. No database has the extension yet.
 * - `postgis`: with conda-forge's PostGIS.
 * - `tls`: with a self-signed certificate for "localhost", whose file is `certificate`.
 * - `settings` are the server's, and `env` is added to its environment.
 */
export async function startOldPostgres(
  major,
  { pgvector = false, postgis = false, tls = false, settings = {}, env = {}, cleanUp = afterAll } = {},
) {
  const packages = [`postgresql=${major}`, ...(typeof pgvector === 'string' ? [`pgvector=${pgvector}`] : [])];
  if (postgis) packages.push('postgis');
  const bin = await installPackages(packages, process.env, progress);
  if (pgvector === true) await addPgvector(bin, major);

  const folder = await serverFolder();
  let daemon: Daemon | undefined;
  cleanUp(async () => {
    await daemon?.stop();
    await rm(folder, { recursive: true, force: true });
  });
  const options = { ...UNPRIVILEGED, cwd: folder, env: { PATH: process.env.PATH, LANG: 'C', ...env } };
  const run = (program, args) => execa(program, args, { ...options, extendEnv: false });

  await writeFile(join(folder, 'password'), 'secret', { mode: 0o644 });
  const login = ['--username=postgres', '--auth=scram-sha-256', '--pwfile=password'];
  await run(join(bin, 'initdb'), ['-D', 'data', ...login, '--encoding=UTF8', '--locale=C', '--no-sync']);
  if (tls) {
    const subject = ['-subj', '/CN=localhost', '-addext', 'subjectAltName=DNS:localhost'];
    const files = ['-keyout', 'data/server.key', '-out', 'data/server.crt'];
    await run(join(bin, 'openssl'), ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', ...subject, ...files]);
  }

  const port = await choosePort('postgres', {});
  const url = `postgres://postgres:secret@127.0.0.1:${port}/postgres`;
  const all = { listen_addresses: '127.0.0.1', port, unix_socket_directories: '', fsync: false, ssl: tls, ...settings };
  daemon = await startDaemon(
    {
      name: 'postgres',
      folder,
      program: join(bin, 'postgres'),
      args: ['-D', 'data', ...Object.entries(all).flatMap(([name, value]) => ['-c', `${name}=${value}`])],
      options,
      probe: () => withClient(url, (client) => client.query('select')),
    },
    progress.interrupted,
  );
  return { url, bin, certificate: join(folder, 'data/server.crt'), key: join(folder, 'data/server.key') };
}

/** conda-forge has pgvector 0.8 only for Postgres 17 and later, so this compiles the source that Debian 13 ships. */
async function addPgvector(bin, major) {
  const pgConfig = join(bin, 'pg_config');
  const [libraries, shared] = (await execa(pgConfig, ['--pkglibdir', '--sharedir'], { lines: true })).stdout;
  const control = join(shared, 'extension/vector.control');
  if (existsSync(control)) return;

  const built = await cached(`pgvector-source-for-${major}`, async (folder) => {
    progress.say(`Building pgvector for Postgres ${major} (only this once)`);
    await unpackDebianSource(folder, 'pgvector', 'trixie');
    await execa('make', ['-j2', `PG_CONFIG=${pgConfig}`, 'CC=cc', 'OPTFLAGS=', 'with_llvm=no'], { cwd: folder });
  });
  const version = /default_version = '(.+)'/.exec(await readFile(join(built, 'vector.control'), 'utf8'))[1];
  // Each by a rename, since another test file's server may be reading it. The control file marks the end.
  for (const [from, to] of [
    ['vector.so', join(libraries, 'vector.so')],
    ['sql/vector.sql', join(shared, `extension/vector--${version}.sql`)],
    ['vector.control', control],
  ]) {
    await copyFile(join(built, from), `${to}.${process.pid}`);
    await rename(`${to}.${process.pid}`, to);
  }
}
