// What `land` does to the user's repository. No step loses uncommitted work, or is left half done if `land` is killed.
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { splitAtNul, worktreesOf } from '../../criteria/workspace/git.ts';
import { tryLock } from '../../runtime/programs/pid-file.ts';
import { abort } from '../exit.ts';
import { gitRevParseIn } from '../git.ts';
import { identityIn, tryUserGit, userGit } from '../user-git.ts';

export const SUBJECT_LENGTH = 100;
const POLL_MS = 200;
const BUSY_TRIES = 25;
const GIT_USAGE_ERROR = 129;

export type Merge = { commit: string; tree: string } | { conflicts: string[] };

/** Landings take turns. Side by side, each would have to be checked again whenever another had moved the branch. */
export async function inTurn<Result>(top: string, onWait: () => void, land: () => Promise<Result>): Promise<Result> {
  const file = join(resolve(top, await userGit(top, ['rev-parse', '--git-common-dir'])), 'countersign-land.pid');
  for (let hasWaited = false; ; hasWaited = true) {
    const lock = tryLock(file);
    if ('release' in lock) return land().finally(lock.release);
    if (!hasWaited) onWait();
    await sleep(POLL_MS);
  }
}

export async function tipOf(top: string, branch: string): Promise<string> {
  const { exitCode, stdout } = await tryUserGit(top, ['show-ref', '--verify', '--hash', `refs/heads/${branch}`]);
  return exitCode === 0 ? stdout : abort('invalid', `There is no branch ${branch} in the repository here.`);
}

/** Makes the merge commit among git's objects, and touches no branch and no file. */
export async function merge(top: string, tip: string, head: string, message: string): Promise<Merge> {
  const args = ['merge-tree', '--write-tree', '--name-only', '--no-messages', '-z', tip, head];
  const { exitCode, stdout, stderr } = await tryUserGit(top, args);
  const [tree, ...conflicts] = splitAtNul(stdout);
  if (exitCode === GIT_USAGE_ERROR) abort('invalid', 'Merging needs git 2.38 or later.');
  if (!tree) abort('wrong_state', `Git cannot merge the work: ${stderr}`);
  if (exitCode !== 0) return { conflicts };
  return { tree, commit: await commitTree(top, tree, [tip, head], message) };
}

export async function commitTree(top: string, tree: string, parents: string[], message: string): Promise<string> {
  // Unlike `git commit`, this command does not read the setting itself.
  const signs = (await tryUserGit(top, ['config', '--type=bool', 'commit.gpgSign'])).stdout === 'true';
  const commit = [
    'commit-tree',
    ...(signs ? ['--gpg-sign'] : []),
    ...parents.flatMap((parent) => ['-p', parent]),
    tree,
  ];
  return userGit(top, [...(await identityIn(top)), ...commit], { input: `${message}\n` });
}

/** Moves the branch forward, with the files of its checkout. False if the branch is no longer at `tip`. */
export async function moveBranch(top: string, branch: string, tip: string, commit: string): Promise<boolean> {
  const ref = `refs/heads/${branch}`;
  for (let tries = 1; ; tries++) {
    const checkout = await checkoutOf(top, ref);
    if ((await tipOf(top, branch)) !== tip) return false;
    // Both commands compare and swap. An autostash could end in a conflict, and an ignored file may be the only copy.
    const args = checkout
      ? ['merge', '--quiet', '--ff-only', '--no-squash', '--no-autostash', '--no-overwrite-ignore', commit]
      : ['update-ref', '-m', 'countersign land', ref, commit, tip];
    const { stderr } = await tryUserGit(checkout ?? top, args, { detached: true });
    const now = await tipOf(top, branch);
    if (now !== tip) return now === commit;
    if (!/\.lock\b/.test(stderr) || tries === BUSY_TRIES) {
      const advice = 'Nothing was changed. Clear that up, and land it again: its checks need not run again';
      abort('wrong_state', `${branch} cannot be moved in ${checkout ?? top}. ${advice}. Git says: ${stderr}`);
    }
    // Another git, such as an editor's, has the index for a moment.
    await sleep(POLL_MS);
  }
}

/** A branch that is being rebased has no checkout, but the end of the rebase would put it back. */
async function checkoutOf(top: string, ref: string): Promise<string | undefined> {
  const checkout = await userGit(top, ['for-each-ref', '--format=%(worktreepath)', ref]);
  if (existsSync(checkout)) return checkout;
  for (const folder of (await worktreesOf(top)).tops) {
    for (const kind of ['rebase-merge', 'rebase-apply']) {
      const file = resolve(folder, gitRevParseIn(folder, '--git-path', `${kind}/head-name`) ?? '');
      const rebased = await readFile(file, 'utf8').catch(() => '');
      if (rebased.trim() === ref) abort('wrong_state', `The branch is being rebased in ${folder}. Finish that first.`);
    }
  }
  return undefined;
}
