import { git, tryGit } from './git.ts';

const RAW = ['--raw', '-z', '--no-abbrev', '--no-renames', '--no-relative'];

/**
 * Whether `head` has the work of a commit that is not its ancestor, as after a squash or a rebase: each file that the
 * commit changed has had that very content in the history of `head`.
 */
export async function hasWorkOf(top: string, head: string, commit: string): Promise<boolean> {
  const fork = await tryGit(top, ['merge-base', head, commit]);
  if (!fork) return false;
  const [wanted, seen] = await Promise.all([
    git(top, ['diff', ...RAW, fork, commit, '--']),
    git(top, [
      'log',
      ...RAW,
      '--format=',
      '--diff-merges=first-parent',
      '--no-show-signature',
      `${fork}..${head}`,
      '--',
    ]),
  ]);
  const known = new Set(versionsIn(seen));
  return versionsIn(wanted).every((version) => known.has(version));
}

/** Each entry is ":mode mode old-id new-id status", and then its path. */
function versionsIn(raw: string): string[] {
  return [...raw.matchAll(/:\d+ \d+ \w+ (\w+) \w+\0([^\0]+)/g)].map(([, id, path]) => `${id} ${path}`);
}
