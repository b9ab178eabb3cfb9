import { chmodSync, existsSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { isRoot } from '../../../runtime/programs/packages.ts';

const NOBODY = 65_534;
const POSTGRES = '/usr/lib/postgresql';

const postgresVersion = () =>
  (existsSync(POSTGRES) ? readdirSync(POSTGRES) : []).findLast((one) => existsSync(`${POSTGRES}/${one}/bin/initdb`));

/** conda-forge builds Postgres without translations, so these are Debian's. A slim image leaves out their catalogues. */
export async function installPrograms() {
  const install = async (packages) => {
    if (packages.length === 0) return;
    const args = ['install', '-y', '--reinstall', '--no-install-recommends', ...packages];
    args.push('-o', 'DPkg::Options::=--path-include=/usr/share/locale/*');
    if (!isRoot()) throw new Error(`These tests need Debian's packages. As root, run: apt-get ${args.join(' ')}`);
    await execa('apt-get', ['update']);
    await execa('apt-get', args, { env: { DEBIAN_FRONTEND: 'noninteractive' } });
  };
  if (!postgresVersion()) await install(['postgresql']);
  const version = postgresVersion();
  const catalogue = (name) => `/usr/share/locale/fr/LC_MESSAGES/${name}.mo`;
  const files = {
    locales: '/usr/share/i18n/locales/fr_FR',
    'libc-l10n': catalogue('libc'),
    bash: catalogue('bash'),
    coreutils: catalogue('coreutils'),
    git: catalogue('git'),
    [`postgresql-${version}`]: catalogue(`postgres-${version}`),
    [`postgresql-client-${version}`]: catalogue(`psql-${version}`),
  };
  await install(Object.keys(files).filter((name) => !existsSync(files[name])));
  return `${POSTGRES}/${version}/bin`;
}

/** A shell and a Postgres server that speak the language of `locale`. Everything of theirs is in `folder`. */
export async function speak(locale, folder, postgresBin) {
  // Under root Postgres runs as another user, who has to write here.
  chmodSync(folder, 0o777);
  const name = `${locale}.UTF-8`;
  mkdirSync(join(folder, 'locales'));
  await execa('localedef', ['-i', locale, '-f', 'UTF-8', join(folder, 'locales', name)]);
  const env = {
    ...{ PATH: `${postgresBin}:/usr/bin:/bin`, HOME: folder, LOCPATH: join(folder, 'locales'), LC_ALL: name },
    ...{ PGHOST: folder, PGUSER: 'postgres', PGDATA: join(folder, 'data'), GIT_CEILING_DIRECTORIES: folder },
  };
  const options = { cwd: folder, env, extendEnv: false, stdin: 'ignore' };
  const asServer = { ...options, ...(isRoot() && { uid: NOBODY, gid: NOBODY }) };
  await execa('initdb', ['--no-sync', '--auth=trust', '--username=postgres'], asServer);
  await execa('pg_ctl', ['start', '--log=server.log', '-o', `-c listen_addresses= -k ${folder}`], asServer);

  let runs = 0;
  return {
    stop: () => execa('pg_ctl', ['stop', '--mode=immediate'], asServer),
    async run(script) {
      const cwd = join(folder, `run-${runs++}`);
      mkdirSync(cwd);
      const { all, exitCode } = await execa('bash', ['-c', script], { ...options, cwd, all: true, reject: false });
      return { exitCode, output: all.replaceAll(folder, '/project') };
    },
  };
}
