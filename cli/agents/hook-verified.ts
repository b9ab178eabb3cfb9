import type { Task } from '../../client/index.ts';
import { sawUncommitted } from '../../core/task/commit-text.ts';
import { changedFiles, gitRevParse } from '../git.ts';
import { isForOtherCheckout } from './hook-folder.ts';
import { type Hook, type HookOutput, taskState, userMessage } from './hook-session.ts';
import { type SavedState, treeDigest } from './state.ts';

/** Remembers the files as they were submitted, since a verdict on uncommitted work names no commit that has them. */
export function rememberCheckedFiles(hook: Hook, task: Task): void {
  checkedFiles(hook, task).save(treeDigest());
}

/** After each change that follows the verdict, tells the user that the verdict does not cover it. */
export function reportChangesSinceVerdict(hook: Hook, task: Task): HookOutput {
  const { git, folder } = task.verification ?? {};
  const seen = checkedFiles(hook, task);
  const now = treeDigest();
  if (!git || !folder || now === '' || isForOtherCheckout(task, hook.folders.current)) return {};
  seen.save(now);

  const head = gitRevParse('--verify', 'HEAD') ?? null;
  // Untracked files are left out here: the checks may have written them.
  const differsFromVerdict = head !== git.head || (!git.dirty && changedFiles('no').length > 0);
  if (seen.last === null ? !differsFromVerdict : seen.last === now) return {};
  const commit = git.head === null ? 'before the first commit' : `at commit ${git.head.slice(0, 7)}`;
  const since = head === git.head ? 'Files have changed since' : `HEAD is now ${head?.slice(0, 7)}`;
  return userMessage(
    `The verdict on ${task.id} is about an earlier ${head === git.head ? 'state' : 'commit'}: it was verified ${commit}${sawUncommitted(git) ? ', with uncommitted changes' : ''}. ${since}, and that work is not verified. "countersign task check ${task.id}" runs the checks on it.`,
  );
}

/** Saved for each attempt, since the agent may make a later attempt over MCP. */
function checkedFiles(hook: Hook, task: Task): SavedState<string> {
  return taskState(`checked ${task.id} ${task.attempts}`, hook, task);
}
