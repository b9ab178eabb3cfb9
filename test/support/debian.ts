import { mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';

const KEYRING = '/usr/share/keyrings/debian-archive-keyring.gpg';

/** Unpacks packages of this machine's Debian release into `folder`. Nothing is installed, and no service starts. */
export async function unpackDebianPackages(folder, names) {
  const apt = await aptIn(folder, ({ uri, release }) => `deb [signed-by=${KEYRING}] ${uri} ${release} main`);
  for (const file of await apt(['download', ...names], '.deb')) await execa('dpkg-deb', ['--extract', file, folder]);
  await rm(join(folder, 'apt'), { recursive: true });
}

/** Unpacks the upstream source of a package of that Debian release into `folder`. */
export async function unpackDebianSource(folder, name, release) {
  const apt = await aptIn(folder, ({ uri }) => `deb-src [signed-by=${KEYRING}] ${uri} ${release} main`);
  const [archive] = await apt(['source', '--download-only', name], '.orig.tar.gz');
  await execa('tar', ['--extract', '--strip-components=1', '--file', archive, '--directory', folder]);
  await rm(join(folder, 'apt'), { recursive: true });
}

/** apt-get on this machine's mirror, with lists of its own, so that it needs no root and changes nothing outside `folder`. */
async function aptIn(folder, sourceLine) {
  const cwd = join(folder, 'apt');
  await mkdir(join(cwd, 'lists/partial'), { recursive: true });
  const format = ['--no-release-info', '--format', '$(REPO_URI) $(RELEASE)'];
  const { stdout = '' } = await execa('apt-get', ['indextargets', ...format], { reject: false });
  const [, uri, release] = /^(\S+\/debian\/) ([a-z]+)$/m.exec(stdout) ?? [];
  if (!uri) throw new Error('This suite needs Debian: apt-get lists no Debian mirror on this machine.');
  await writeFile(join(cwd, 'sources.list'), `${sourceLine({ uri, release })}\n`);

  const options = [
    `-oDir::Etc::SourceList=${cwd}/sources.list`,
    '-oDir::Etc::SourceParts=-',
    `-oDir::State::Lists=${cwd}/lists`,
    `-oDir::Cache=${cwd}`,
  ];
  await execa('apt-get', [...options, '--error-on=any', 'update']);
  return async (args, ending) => {
    await execa('apt-get', [...options, ...args], { cwd });
    return (await readdir(cwd)).filter((file) => file.endsWith(ending)).map((file) => join(cwd, file));
  };
}
