// What `--new`, `--worktree` and `--land` add before and after `run`.
import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { Command } from 'commander';
import type { Countersign, Task } from '../../client/index.ts';
import type { VerifiedCommit } from '../../core/contract/git.ts';
import { openQuestions } from '../../core/task/questions.ts';
import { isFinal } from '../../core/task/states.ts';
import { needsRetry } from '../../core/task/task.ts';
import { listSome } from '../../core/text.ts';
import { resolveRevision } from '../../criteria/workspace/git.ts';
import { awaitReview, latestFix } from '../agents/claims.ts';
import { connect } from '../connection/connect.ts';
import { startDevUnlessServed } from '../dev/background.ts';
import { abort, EXIT } from '../exit.ts';
import { afterYes, exitCodeOf, landTask, requireMayLand } from '../land/land.ts';
import { printable, say, shellWord } from '../output.ts';
import { findProjectFolder, isProjectFile } from '../task-files/project-file.ts';
import { uncommittedFiles } from '../user-git.ts';
import { catchUp, openWorktree, requireRepository } from '../worktree.ts';
import { type Invocation, requireProgram } from './agent-process.ts';
import { create, type NewTaskOptions, specFromDefaults } from './new-task.ts';
import { readDurations, runAgent, waitForDependencies } from './run.ts';
import { chooseTester } from './tester-command.ts';

/** A landing fails again only if the branch has moved again. On a busy branch that could go on for ever. */
const MAX_LANDINGS = 3;

/** Returns the exit code. */
export async function runOnBranch(
  command: Command,
  given: string | undefined,
  argv: Invocation['argv'],
): Promise<number> {
  const options = command.optsWithGlobals<
    Partial<NewTaskOptions> & { json?: boolean; land?: boolean; tester?: string | false }
  >();
  const { new: title, worktree, land, json, tester } = options;
  if (title === undefined && (options.use || options.without)) abort('invalid', '--use and --without go with --new.');
  // Bad options must be refused before a task is created.
  readDurations(command);
  await requireProgram(argv[0]);
  await chooseTester(command, argv);
  const top = worktree || land ? requireRepository(worktree ? '--worktree' : '--land') : undefined;
  if (title === undefined && given === undefined)
    abort('invalid', `${worktree ? '--worktree' : '--land'} needs the id of a task, or --new with a title.`);
  const spec = title === undefined ? undefined : await specFromDefaults(command, given, { ...options, new: title });

  await startDevUnlessServed(command);
  // Before `run` marks this process as an agent's, so that the client stays the user's.
  const client = connect(command);
  if (land) await requireMayLand(client);
  if (land && !(spec ?? (await client.get(given as string))).commit)
    abort('invalid', '--land needs a task with "commit: true".');
  const created = spec && (await create(client, spec));
  const id = created?.id ?? (given as string);
  if (created) for (const line of [`Created ${id}.`, ...created.warnings]) say(line);

  const tell = json ? console.error : console.log;
  let [needsAgent, retry] = [true, ''];
  try {
    for (let landings = 1; ; landings++) {
      // A run that was interrupted may have got this far.
      let last = land ? await awaitReview(client, (await latestFix(client, id)).id, { keepWaiting: true }) : undefined;
      if (last?.state !== 'verified' && last?.state !== 'pending_review') {
        const folder = top && worktree ? await prepareWorktree(client, top, id) : undefined;
        const exitCode = await runAgent(command, id, argv, top && folder && projectFolderIn(folder, top));
        last = await latestFix(client, id);
        needsAgent = exitCode !== EXIT.done && openQuestions(last).length === 0;
        retry = needsRetry(last) ? `countersign task retry ${shellWord(last.id)} --reason "Try again" && ` : '';
        const advice =
          exitCode === EXIT.done ? !land && mergeAdvice(last, folder) : land && !needsAgent && afterYes(id);
        if (advice) tell(advice);
        if (!land || exitCode !== EXIT.done) return exitCode;
      }
      const landed = await landTask(client, id);
      tell(landed.message);
      if (landed.status !== 'sent_back' || last.redo === 'manual' || landings === MAX_LANDINGS)
        return exitCodeOf(landed);
    }
  } finally {
    if (created && needsAgent) {
      const flags = [...(worktree ? ['--worktree'] : []), ...(land ? ['--land'] : [])];
      if (tester !== undefined) flags.push(...(tester === false ? ['--no-tester'] : ['--tester', tester]));
      const words = ['countersign', 'run', id, ...flags, '--', ...argv];
      say(`--new would make another task. To go on with this one: ${retry}${words.map(shellWord).join(' ')}`);
    }
  }
}

async function prepareWorktree(client: Countersign, top: string, id: string): Promise<string> {
  const task = await waitForDependencies(client, id, { keepWaiting: true });
  if (isFinal(task.state)) abort('wrong_state', `${task.id} is ${task.state}, so it needs no worktree.`);
  const folder = await openWorktree(top, task, await verifiedCommits(client, top, task.depends_on));
  await catchUp(task);
  say(`Working in ${folder}.`);
  // The task has its own copy of the checks.
  const left = (await uncommittedFiles(top)).filter((path) => !isProjectFile(path));
  if (left.length > 0 && task.started_at === null)
    say(`The worktree lacks what is uncommitted here: ${listSome(left)}.`);
  return folder;
}

/** The project may be a folder of its repository. */
function projectFolderIn(worktree: string, top: string): string {
  const folder = join(worktree, relative(top, findProjectFolder() ?? top));
  return existsSync(folder) ? folder : worktree;
}

/** Leaves out a task that was verified without a commit, or in another repository. */
async function verifiedCommits(client: Countersign, top: string, ids: string[]): Promise<VerifiedCommit[]> {
  const found: VerifiedCommit[] = [];
  for (const task_id of ids) {
    const { state, verification } = await latestFix(client, task_id);
    const { head, fresh_checkout } = verification?.git ?? {};
    if (state === 'verified' && fresh_checkout && head && (await resolveRevision(top, head, 'commit'))) {
      found.push({ task_id, commit: head });
    }
  }
  return found;
}

function mergeAdvice({ verification, commit, root_id }: Task, folder: string | undefined): string | undefined {
  const { branch, head, diff, dirty, fresh_checkout } = verification?.git ?? {};
  if (!head) return undefined;
  const revision = shellWord(printable(branch ?? head));
  if (diff?.total === 0) return `No file changed on ${revision}, so there is nothing to merge.`;
  if (dirty && !fresh_checkout) return `The work on ${revision} is not all committed. Commit it before you merge.`;
  if (!folder) return `The verified work is on ${revision}.`;
  const command = commit ? `countersign land ${shellWord(root_id)}` : `git merge ${revision}`;
  return `The verified work is on ${revision}. To take it: ${command}`;
}
