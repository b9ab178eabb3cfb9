import { execa } from 'execa';
import type { GitState } from '../../core/contract/responses.ts';
import { excerpt } from '../../core/text.ts';

/** An agent can write to its repository's configuration, which can name programs for git to run. */
const RUN_NOTHING = { 'core.fsmonitor': 'false', 'core.hooksPath': '/dev/null', 'protocol.allow': 'never' };
/** Git refuses another user's repository because of such programs. In a container, the owner often differs. */
const ANY_OWNER = { 'safe.directory': '*' };

/** Null outside a repository, and where there is no git. */
async function git(folder: string, args: string[], config: Record<string, string> = {}): Promise<string | null> {
  const settings = Object.entries({ ...config, ...RUN_NOTHING, ...ANY_OWNER });
  const { stdout, failed, isMaxBuffer } = await execa('git', ['--no-optional-locks', ...args], {
    cwd: folder,
    extendEnv: false,
    env: {
      PATH: process.env.PATH,
      HOME: process.env.HOME,
      GIT_NO_LAZY_FETCH: '1',
      GIT_CONFIG_COUNT: `${settings.length}`,
      ...Object.fromEntries(
        settings.flatMap(([key, value], index) => [
          [`GIT_CONFIG_KEY_${index}`, key],
          [`GIT_CONFIG_VALUE_${index}`, value],
        ]),
      ),
    },
    stdin: 'ignore',
    maxBuffer: 1024 * 1024,
    timeout: 20_000,
    reject: false,
  });
  return failed && !isMaxBuffer ? null : stdout;
}

export async function gitStateOf(folder: string): Promise<GitState | null> {
  const keys = await git(folder, ['config', '--null', '--name-only', '--get-regexp', '^filter\\.']);
  const noFilters = Object.fromEntries((keys ?? '').split('\0').flatMap((key) => (key ? [[key, '']] : [])));
  const status = await git(
    folder,
    ['status', '--porcelain=v2', '--branch', '--untracked-files=normal', '--no-renames', '--ignore-submodules=dirty'],
    noFilters,
  );
  if (status === null) return null;
  const branch = /^# branch\.head (?!\(detached\))(.+)$/m.exec(status)?.[1];
  return {
    head: /^# branch\.oid ([\da-f]+)$/m.exec(status)?.[1] ?? null,
    branch: branch === undefined ? null : excerpt(branch, 200),
    dirty: /^[^#\n]/m.test(status),
  };
}

/** The top levels of all worktrees of the repository that holds `folder`, and the path of `folder` below the top. */
export async function worktreesOf(folder: string): Promise<{ tops: string[]; prefix: string }> {
  const [list, prefix] = await Promise.all([
    git(folder, ['worktree', 'list', '--porcelain']),
    git(folder, ['rev-parse', '--show-prefix']),
  ]);
  const tops = (list ?? '')
    .split('\n\n')
    .filter((entry) => !/^(bare|prunable)/m.test(entry))
    .flatMap((entry) => /^worktree (.+)$/m.exec(entry)?.[1] ?? []);
  return { tops, prefix: prefix ?? '' };
}

export async function hasCommittedFiles(folder: string, subfolder: string): Promise<boolean> {
  return Boolean(await git(folder, ['ls-tree', 'HEAD', '--', `./${subfolder}`]));
}
