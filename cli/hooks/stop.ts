import type { Check, DryRun, Feedback, Task } from '../../client/index.ts';
import { briefing, dryRunReport, isWorkable, statusMessage, takesLateResult } from '../../core/task/briefing.ts';
import { sawUncommitted } from '../../core/task/commit-text.ts';
import { checksText, FRONTS } from '../../core/task/feedback.ts';
import { feedbackFrom } from '../../core/task/verdict.ts';
import { submit } from '../agents/claims.ts';
import { digest, type SavedState, treeDigest } from '../agents/state.ts';
import { callOptions } from '../connection/connect.ts';
import { changedFiles, gitRevParse } from '../git.ts';
import { findOtherFolder, isForOtherCheckout } from './folders.ts';
import { type LastMessage, lastMessage } from './last-message.ts';
import { findTask, holdTask, recordOwner } from './ownership.ts';
import { markQuestionsSeen, tellOfQuestions } from './questions.ts';
import {
  type Hook,
  type HookOutput,
  isOpenTo,
  type Session,
  sessionFor,
  shownFeedback,
  skipTask,
  taskState,
  userMessage,
} from './session.ts';
import { type BackgroundWork, backgroundWork, createStopDecider } from './stop-limits.ts';

const UNCLEAR_MESSAGE: Feedback = {
  name: 'the last message',
  expected: 'an account of the work',
  observed:
    'Only the last message counts, and it could not be told apart from the earlier ones. Say how the work ended, in one line or as one JSON value.',
};

export async function stop(hook: Hook): Promise<HookOutput> {
  // A subagent's last message does not describe the whole task.
  if (hook.input.hook_event_name === 'SubagentStop') return {};
  const { task, remark } = await findTask(hook);
  if (!task) return remark ? userMessage(remark) : {};
  const session = await sessionFor(hook, task);
  const { me, input } = session;
  if (task.state === 'verified') return reportChangesSinceVerdict(session, task);
  if (!takesLateResult(task, me) && (!isWorkable(task) || !isOpenTo(task, me))) return skipTask(task, me);

  const turn = taskState<string>('turn', session, task);
  const message = lastMessage(input, turn.last);
  const output = await (task.redo === 'manual' ? submitOnce : submitOrTurnBack)(session, task, message);
  turn.save('decision' in output ? (input.prompt_response ?? null) : null);
  return output;
}

async function submitOrTurnBack(session: Session, found: Task, message: LastMessage): Promise<HookOutput> {
  const { client } = session;
  const task = await holdTask(session, found);
  const decider = createStopDecider(session, task, message.text);
  const elsewhere = await otherFolder(session, task);
  if (elsewhere) return decider.blockStop(task, [elsewhere], `Task ${task.id} is not verified. ${elsewhere.observed}`);

  const shown = shownFeedback(session, task);
  const dryRun = await client.check(task.id, { result: message.text });
  if (hasFeedbackBeyondDryRun(task, dryRun.checks) && shown.last !== digest(task.feedback)) {
    shown.save(digest(task.feedback));
    return decider.blockStop(task, task.feedback, briefing(task, FRONTS.hook));
  }

  const failed = feedbackFrom(dryRun.checks);
  const background = backgroundWork(session, task);
  // If only a dev server runs, no later turn comes. So the agent hears of the failure before it may wait.
  const mustHearFirst = background?.mayNeverEnd && !background.wasSeen;
  const waiting = !mustHearFirst && waitForBackground(background, task, dryRun);
  if (waiting) return waiting;
  if (failed.length > 0) {
    background?.markSeen();
    markQuestionsSeen(session, task, dryRun.checks);
    const isLate = found.started_at === null && task.expectations.some(({ needs_baseline }) => needs_baseline);
    const reason = [
      `Task ${task.id} is not done.`,
      isLate && 'It was claimed only now, so what you did before does not count as a change.',
      dryRunReport(dryRun, FRONTS.hook),
      mustHearFirst ? 'Fix that or, if you are waiting for a background command, say so.' : 'Fix that.',
    ];
    return decider.turnBack(task, failed, reason.filter(Boolean).join('\n\n'));
  }
  const questions = await tellOfQuestions(session, task, dryRun.checks);
  if (questions) return questions;
  if (await passesOnEarlierMessages(session, task, message))
    return decider.blockStop(task, [UNCLEAR_MESSAGE], `Task ${task.id} is not verified. ${UNCLEAR_MESSAGE.observed}`);

  const judged = await submitWork(session, task, message);
  const open = judged.correction_task_id ? await client.get(judged.correction_task_id) : judged;
  shown.save(digest(open.feedback));
  return isWorkable(open)
    ? decider.blockStop(open, judged.feedback, statusMessage(judged, FRONTS.hook))
    : decider.allowStop(statusMessage(judged, FRONTS.hook));
}

/** With `redo: manual` the agent is never sent back, since it would do the work again. A failure goes to an operator. */
async function submitOnce(session: Session, found: Task, message: LastMessage): Promise<HookOutput> {
  const check = (): Promise<DryRun> => session.client.check(found.id, { result: message.text });
  const isHeld = found.holder !== null || found.redo_cause !== null;
  // After an operator's retry, this stop may only end an unrelated turn. That must not use up the retry.
  if (!isHeld && found.started_at !== null) {
    const failed = feedbackFrom((await check()).checks);
    if (failed.length > 0)
      return userMessage(`${found.id} is open again, and not done.\n${checksText(failed, FRONTS.hook)}`);
  }
  const task = found.redo_cause ? found : await holdTask(session, found);
  const elsewhere = await otherFolder(session, task);
  if (elsewhere) return userMessage(`${task.id} was not submitted. ${elsewhere.observed}`);
  if (found.redo_cause) await recordOwner(session, task);

  const background = backgroundWork(session, task);
  const waiting = background && waitForBackground(background, task, await check());
  if (waiting) return waiting;
  if (await passesOnEarlierMessages(session, task, message))
    return userMessage(`${task.id} was not submitted. ${UNCLEAR_MESSAGE.observed}`);
  return userMessage(statusMessage(await submitWork(session, task, message), FRONTS.hook));
}

async function submitWork(session: Session, task: Task, { text }: LastMessage): Promise<Task> {
  const options = { ...callOptions(session.command), keepWaiting: false };
  const judged = await submit(session.client, task.id, { result: text }, options);
  rememberCheckedFiles(session, judged);
  return judged;
}

function otherFolder({ client, folders, command }: Session, task: Task): Promise<Feedback | undefined> {
  return findOtherFolder(client, task, folders, command.opts().workspace !== undefined);
}

/** Work that passes does not wait. If the checks cannot tell yet, it waits only for background work that will end. */
function waitForBackground(background: BackgroundWork | undefined, task: Task, dryRun: DryRun): HookOutput | undefined {
  if (feedbackFrom(dryRun.checks).length > 0) return background?.wait();
  const isShownDone = dryRun.verdict === 'PASS' && !task.baseline?.passed_before_work;
  return isShownDone || background?.mayNeverEnd ? undefined : background?.wait();
}

/** Whether a check needs text that may be from an earlier message, such as "I will see that the rows are backfilled". */
async function passesOnEarlierMessages({ client }: Session, task: Task, message: LastMessage): Promise<boolean> {
  if (message.lastLine === undefined) return false;
  return feedbackFrom((await client.check(task.id, { result: message.lastLine })).checks).length > 0;
}

/**
 * Whether the feedback has an objection that a dry run cannot show, such as an operator's or a judge's. The agent must
 * see it, or it would submit the same work again.
 */
function hasFeedbackBeyondDryRun({ feedback }: Task, dryRun: Check[]): boolean {
  return feedback.some(({ name }) => !dryRun.some((check) => check.name === name && check.status !== 'skipped'));
}

/** Remembers the files as they were submitted, since a verdict on uncommitted work names no commit that has them. */
function rememberCheckedFiles(hook: Hook, task: Task): void {
  checkedFiles(hook, task).save(treeDigest());
}

/** After each change that follows the verdict, tells the user that the verdict does not cover it. */
function reportChangesSinceVerdict(hook: Hook, task: Task): HookOutput {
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
