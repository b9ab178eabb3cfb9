// The words for a commit and its changes, which the command line, the dashboard and the briefing share.
import type { ChangedFile, FileDiff, GitState } from '../contract/git.ts';
import { count } from '../text.ts';

export function shortId(commit: string): string {
  return commit.slice(0, 12);
}

/** "fix-rounding 1a2b3c4d5e6f", and whether the checks saw anything else. */
export function describeCommit({ branch, head, dirty, fresh_checkout }: GitState): string {
  const commit = `${branch ?? 'HEAD'} ${head ? shortId(head) : '(no commit)'}`;
  return dirty && !fresh_checkout ? `${commit} with uncommitted changes` : commit;
}

/** "3 files, +20 -4" */
export function diffstat({ total, added, removed }: FileDiff): string {
  return total === 0 ? 'no file changed' : `${count(total, 'file')}, +${added} -${removed}`;
}

/** "+20 -4", or nothing for a binary file. */
export function describeLines({ added, removed }: ChangedFile): string {
  return added === null ? '' : `+${added} -${removed ?? 0}`;
}
