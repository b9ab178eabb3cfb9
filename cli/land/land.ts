// Brings verified work onto its target branch. Each step reads where things stand, so a repeat finishes what was begun.
import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import type { Countersign, Task } from '../../client/index.ts';
import { authorize } from '../../core/roles.ts';
import { oneLine } from '../../core/shortening.ts';
import { shortId } from '../../core/task/commit-text.ts';
import { inDependencyOrder } from '../../core/task/dependency-order.ts';
import { checksText } from '../../core/task/feedback.ts';
import { openQuestions } from '../../core/task/questions.ts';
import { hasWorkOf } from '../../criteria/workspace/dependencies.ts';
import { contains, resolveRevision, worktreesOf } from '../../criteria/workspace/git.ts';
import { targetBranchOf } from '../../criteria/workspace/target.ts';
import { awaitReview, latestFix } from '../agents/claims.ts';
import { connect } from '../connection/connect.ts';
import { abort, codeOf, EXIT } from '../exit.ts';
import { gitRevParse } from '../git.ts';
import { print, printable, say, shellWord } from '../output.ts';
import { answerLines } from '../tasks/question-text.ts';
import { catchUp, removeWorktree } from '../worktree.ts';
import { commitWithTests } from './acceptance-tests.ts';
import { inTurn, type Merge, merge, moveBranch, SUBJECT_LENGTH, tipOf } from './branch.ts';

const CAUSES = { conflict: 'has a conflict', failure: 'fails its checks', question: 'raises a new question' };

export interface Landed {
  /** The task, or the correction task in which its work goes on. */
  task_id: string;
  status: 'landed' | 'sent_back' | 'asks' | 'refused' | 'error';
  /** The branch's tip, once it has the work. */
  commit: string | null;
  message: string;
}

interface LandOptions {
  into?: string | undefined;
  /** Add the tester's tests to the project. */
  withTests?: boolean | undefined;
}

interface Target extends Pick<LandOptions, 'withTests'> {
  client: Countersign;
  /** The main checkout, since a landing may remove the worktree here. */
  top: string;
  branch: string;
}

/** Returns the exit code. A task that does not land holds up no other. */
export async function landTasks(command: Command, ids: string[], options: LandOptions): Promise<number> {
  const { into } = options;
  const top = await mainCheckout();
  if (into !== undefined) await tipOf(top, into);
  const client = connect(command);
  await requireMayLand(client);
  const roots = new Map<string, Pick<Task, 'id' | 'depends_on'>>();
  for (const id of ids) {
    const { root_id, depends_on } = await latestFix(client, id);
    roots.set(root_id, { id: root_id, depends_on });
  }
  const items: Landed[] = [];
  for (const { id } of inDependencyOrder([...roots.values()])) {
    const landed = await landTask(client, id, options);
    if (!command.optsWithGlobals().json) console.log(landed.message);
    if (landed.status === 'sent_back') {
      const { worktree } = await client.get(landed.task_id);
      const flag = worktree && worktree !== top ? ' --worktree' : '';
      say(`To go on: countersign run ${shellWord(id)}${flag} --land -- COMMAND`);
    }
    items.push(landed);
  }
  if (command.optsWithGlobals().json) print(command, { items }, String);
  return Math.max(...items.map(exitCodeOf));
}

/** A landing can reopen its task, and its caller's word stands for what was merged. */
export async function requireMayLand(client: Countersign): Promise<void> {
  authorize(await client.whoami(), 'operate');
}

export function exitCodeOf({ status }: Landed): number {
  if (status === 'error') return EXIT.unreachable;
  return status === 'landed' ? EXIT.done : EXIT.notVerified;
}

export async function landTask(
  client: Countersign,
  id: string,
  { into, withTests }: LandOptions = {},
): Promise<Landed> {
  const top = await mainCheckout();
  const onWait = (): void => say(`${id} waits for another landing.`);
  try {
    return await inTurn(top, onWait, async () => {
      const task = await latestFix(client, id);
      if (task.state !== 'verified') return notVerified(client, task);
      const branch = into ?? task.baseline?.target ?? (await targetBranchOf(top));
      return land({ client, top, withTests, branch: branch ?? abort('invalid', 'Name the branch with --into.') }, task);
    });
  } catch (error) {
    const code = codeOf(error);
    if (code !== 'wrong_state' && code !== 'unavailable') throw error;
    const message = `${id} has not landed. ${printable((error as Error).message)}`;
    return { task_id: id, status: code === 'unavailable' ? 'error' : 'refused', commit: null, message };
  }
}

async function mainCheckout(): Promise<string> {
  const here = gitRevParse('--show-toplevel') ?? abort('invalid', 'Landing needs a git repository, and this is none.');
  return (await worktreesOf(here)).tops[0] ?? here;
}

async function land(target: Target, task: Task): Promise<Landed> {
  const { client, top, branch } = target;
  const head = (task.commit && task.verification?.git?.head) || abort('wrong_state', 'It lacks "commit: true".');
  if (!(await resolveRevision(top, head, 'commit')))
    abort('wrong_state', `Its commit ${shortId(head)} is not in the repository here.`);
  const landed = async (commit: string, how: string): Promise<Landed> => {
    const lines = [
      `${task.id} ${how} ${branch}, at ${shortId(commit)}.`,
      await removeWorktree(client, top, task, branch),
    ];
    return { task_id: task.id, status: 'landed', commit, message: printable(lines.filter(Boolean).join(' ')) };
  };

  // Only a commit from outside `land` makes this go round again.
  for (;;) {
    const tip = await tipOf(top, branch);
    const isOnBranch = await contains(top, tip, head);
    const isAhead = !isOnBranch && (await contains(top, head, tip));
    const work = isOnBranch ? undefined : await mergeWork(target, task, { tip, head, isAhead });
    const parent = work ? 'tree' in work && work.commit : tip;
    const tests = target.withTests && parent ? await commitWithTests(client, top, task, parent) : undefined;
    const merged = tests ?? work;
    if (!merged) return landed(tip, isOnBranch ? 'is already on' : 'has all its changes already on');

    if (!('tree' in merged && (await wasChecked(target, task, merged, { tip, isAhead })))) {
      if ('tree' in merged)
        say(`Checking the merge of ${task.id} with ${branch}${tests ? ", and the tester's tests" : ''}.`);
      const workspace = task.worktree && !existsSync(task.worktree) ? top : undefined;
      const result = 'tree' in merged ? { commit: merged.commit, adds_tests: tests && true } : merged;
      const { correction_task_id } = await client.checkMerge(task.id, { branch, tip, workspace, ...result });
      if (correction_task_id) return notVerified(client, await client.get(correction_task_id));
    }
    // An operator may have reopened the task during the checks.
    if ((await client.get(task.id)).correction_task_id) return notVerified(client, await latestFix(client, task.id));
    if ('tree' in merged && (await moveBranch(top, branch, tip, merged.commit)))
      return landed(merged.commit, tests ? 'has landed, with its acceptance tests, on' : 'has landed on');
  }
}

/** Undefined if the work adds nothing to the tip. */
async function mergeWork(
  target: Target,
  task: Task,
  { tip, head, isAhead }: { tip: string; head: string; isAhead: boolean },
): Promise<Merge | undefined> {
  const { top } = target;
  await requireDependencies(target, task, tip);
  const merged = isAhead
    ? { commit: head, tree: task.verification?.git?.tree as string }
    : await merge(top, tip, head, oneLine(`Merge ${task.root_id}: ${task.title}`, SUBJECT_LENGTH));
  return 'tree' in merged && merged.tree === (await resolveRevision(top, tip, 'tree')) ? undefined : merged;
}

/** A dependency's commits would come along, and only this task's checks would have seen them on the branch. */
async function requireDependencies({ client, top, branch }: Target, task: Task, tip: string): Promise<void> {
  for (const { task_id, commit } of task.baseline?.starts_from ?? []) {
    const needed = await latestFix(client, task_id);
    const latest = (needed.state === 'verified' && needed.verification?.git?.head) || commit;
    const isOnBranch = (await contains(top, tip, latest)) || (await hasWorkOf(top, tip, latest));
    if (!isOnBranch) abort('wrong_state', `It builds on ${task_id}, which is not on ${branch}. Land that first.`);
  }
}

/**
 * Whether the task's own verdict, or an earlier `land` that did not get to move the branch, covers this result. A verdict
 * is about the changes since its base, so it says nothing of earlier ones that the branch lacks.
 */
async function wasChecked(
  { client, top }: Target,
  { id }: Task,
  merged: { commit: string; tree: string },
  { tip, isAhead }: { tip: string; isAhead: boolean },
): Promise<boolean> {
  for (const { task_id, base } of (await client.gate(merged)).verified)
    if (task_id === id && (base === tip || (isAhead && (await contains(top, tip, base))))) return true;
  return false;
}

/** A correction task's worktree gets the tip merged in. If that only raises a question, no agent is needed. */
async function notVerified(client: Countersign, found: Task): Promise<Landed> {
  let task = found;
  const cause = task.state === 'pending' && task.attempts === 0 && task.baseline?.failed_landing?.cause;
  if (cause && (await catchUp(task)) && cause === 'question') {
    await client.retry(task.id, { reason: `Its merge ${CAUSES.question}.`, recheck: true });
    task = await awaitReview(client, task.id, { keepWaiting: true });
  }
  const { id, root_id, baseline, feedback } = task;
  const outcome = (status: Landed['status'], ...lines: string[]): Landed => ({
    task_id: id,
    status,
    commit: null,
    message: [`${root_id} has not landed. ${lines[0]}`, ...lines.slice(1)].join('\n'),
  });
  if (openQuestions(task).length > 0)
    return outcome('asks', 'It waits for an answer.', ...answerLines(task), afterYes(root_id));
  if (task.state === 'verified') return outcome('refused', 'Its merge passed a second check, so land it again.');
  if (!cause) return outcome('refused', `${id} is ${task.state}, and not verified.`);
  return outcome(
    'sent_back',
    `Its merge with ${printable(baseline?.target ?? '')} ${CAUSES[cause]}, so it goes back to its agent as ${id}.`,
    checksText(feedback),
  );
}

export function afterYes(id: string): string {
  return `After a yes, run: countersign land ${shellWord(id)}`;
}
