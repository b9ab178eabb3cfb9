// Makes the commit that adds a task's acceptance tests to the project. It touches no branch and no file.
import { join } from 'node:path';
import type { Countersign, Task } from '../../client/index.ts';
import { oneLine } from '../../core/shortening.ts';
import { withoutTests } from '../../criteria/tests/test-code.ts';
import { withScratchFolder } from '../../criteria/workspace/scratch-folders.ts';
import { abort } from '../exit.ts';
import { tryUserGit, userGit } from '../user-git.ts';
import { commitTree, SUBJECT_LENGTH } from './branch.ts';

/** Undefined if the task has no tests that `parent` lacks. Those that an operator has dropped are left out. */
export async function commitWithTests(
  client: Countersign,
  top: string,
  task: Task,
  parent: string,
): Promise<{ commit: string; tree: string } | undefined> {
  const { acceptance, patch } = await client.evidence(task.id);
  const entries: string[] = [];
  for (const { path, text } of acceptance?.files ?? []) {
    const tests = acceptance?.tests.filter((test) => test.path === path) ?? [];
    const dropped = tests.flatMap(({ name, dropped }) => (dropped ? name : []));
    if (dropped.length === tests.length) continue;
    const place = join(patch?.workspace ?? '', path);
    const input = withoutTests(path, text, dropped);
    const blob = await userGit(top, ['hash-object', '-w', '--stdin', '--path', place], { input });
    const present = await tryUserGit(top, ['rev-parse', '--verify', '--quiet', `${parent}:${place}`]);
    if (present.exitCode !== 0) entries.push(`100644 ${blob}\t${place}\0`);
    else if (present.stdout !== blob)
      abort('wrong_state', `The tester's ${place} would replace a file of the project. Land it without --with-tests.`);
  }
  if (entries.length === 0) return undefined;

  const tree = await withScratchFolder(async (folder) => {
    const env = { GIT_INDEX_FILE: join(folder, 'index') };
    await userGit(top, ['read-tree', parent], { env });
    await userGit(top, ['update-index', '-z', '--index-info'], { env, input: entries.join('') });
    return userGit(top, ['write-tree'], { env });
  });
  const subject = oneLine(`Add acceptance tests: ${task.title}`, SUBJECT_LENGTH);
  const message = `${subject}\n\nThe tester ${acceptance?.tester} wrote them before the work.\n\nCountersign-Task: ${task.root_id}`;
  return { tree, commit: await commitTree(top, tree, [parent], message) };
}
