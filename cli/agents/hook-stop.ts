import type { Check, Feedback, Task } from '../../client/index.ts';
import {
  briefing,
  dryRunReport,
  feedbackList,
  isWorkable,
  statusMessage,
  takesLateResult,
} from '../../core/task/briefing.ts';
import { failureKey } from '../../core/task/verdict.ts';
import { excerpt } from '../../core/text.ts';
import { callOptions } from '../connect.ts';
import { otherWorktreeWarning, requireTaskWorktree, workspaceOf } from '../workspace.ts';
import { claimOrRenew } from './claims.ts';
import {
  findTask,
  type HookInput,
  type HookOutput,
  isOpenTo,
  MAX_TEXT,
  type Session,
  shownFeedback,
  skipTask,
  userMessage,
} from './hook-session.ts';
import { digest, savedState, treeDigest } from './state.ts';
import { submit } from './submission.ts';

const MAX_BLOCKS = 5;
const FINISHED = ['completed', 'failed', 'killed', 'stopped', 'cancelled'];

/** Saved between runs of one session's stop hook. */
interface BlockHistory {
  count: number;
  failure: string;
  tree: string;
}

interface StopDecider {
  /** Sends the agent back to work or, if that has stopped helping, hands the task to an operator. */
  blockStop(open: Task, failed: Feedback[], reason: string): Promise<HookOutput>;
  allowStop(remark: string): HookOutput;
}

export async function stop(session: Session): Promise<HookOutput> {
  const { client, me, input, command } = session;
  // A subagent's last message does not describe the whole task.
  const found = input.hook_event_name === 'SubagentStop' ? null : await findTask(session);
  if (!found) return {};
  const isLateResult = takesLateResult(found, me);
  if (!isLateResult && (!isWorkable(found) || !isOpenTo(found, me))) return skipTask(found, me);
  if (found.redo === 'manual') return submitOnce(session, found);

  const workspace = workspaceOf(command);
  const task = await claimOrRenew(client, found, workspace);
  if (worksInBackground(input)) return backgroundMessage(task);

  const result = lastMessage(input);
  const decider = createStopDecider(session, task, result);
  const shown = shownFeedback(session, task);
  const dryRun = await client.check(task.id, { result });
  const { checks } = dryRun;
  if (hasFeedbackBeyondDryRun(task, checks) && shown.last !== digest(task.feedback)) {
    shown.save(digest(task.feedback));
    return decider.blockStop(task, task.feedback, briefing(task));
  }

  const failed = checks.filter(({ status }) => status === 'fail');
  if (failed.length > 0) {
    const isLate = found.started_at === null && task.expectations.some(({ needs_baseline }) => needs_baseline);
    const remark = isLate
      ? 'It was claimed only now, so what you did before does not count as a change.'
      : otherWorktreeWarning(task, workspace);
    const reason = [`Task ${task.id} is not done.`, remark, dryRunReport(dryRun), 'Fix that.'];
    return decider.blockStop(task, failed, reason.filter(Boolean).join('\n\n'));
  }

  const judged = await submit(client, task.id, { result }, { ...callOptions(command), keepWaiting: false });
  const open = judged.correction_task_id ? await client.get(judged.correction_task_id) : judged;
  shown.save(digest(open.feedback));
  return isWorkable(open)
    ? decider.blockStop(open, judged.feedback, statusMessage(judged))
    : decider.allowStop(statusMessage(judged));
}

/** With `redo: manual` the agent is never sent back, since it would do the work again. A failure goes to an operator. */
async function submitOnce({ client, input, command }: Session, task: Task): Promise<HookOutput> {
  const result = lastMessage(input);
  const isHeld = task.holder !== null || task.redo_cause !== null;
  // After an operator's retry, this stop may only end an unrelated turn. That must not use up the retry.
  if (!isHeld && task.started_at !== null) {
    const { checks } = await client.check(task.id, { result });
    const failed = checks.filter(({ status }) => status === 'fail');
    if (failed.length > 0) return userMessage(`${task.id} is open again, and not done.\n${feedbackList(failed)}`);
  }
  if (task.redo_cause) await requireTaskWorktree(() => task, workspaceOf(command));
  else await claimOrRenew(client, task, workspaceOf(command));
  if (worksInBackground(input)) return backgroundMessage(task);
  const judged = await submit(client, task.id, { result }, { ...callOptions(command), keepWaiting: false });
  return userMessage(statusMessage(judged));
}

function lastMessage(input: HookInput): string {
  return input.last_assistant_message ?? input.prompt_response ?? '';
}

function worksInBackground({ background_tasks }: HookInput): boolean {
  return (background_tasks ?? []).some(({ status = '' }) => !FINISHED.includes(status));
}

function backgroundMessage({ id }: Task): HookOutput {
  return userMessage(`${id} is unverified while work runs in the background.`);
}

/**
 * Whether the feedback has an objection that a dry run cannot show, such as an operator's or a judge's. The agent must
 * see it, or it would submit the same work again.
 */
function hasFeedbackBeyondDryRun({ feedback }: Task, dryRun: Check[]): boolean {
  return feedback.some(({ name }) => !dryRun.some((check) => check.name === name && check.status !== 'skipped'));
}

function createStopDecider({ client, input, command }: Session, task: Task, result: string): StopDecider {
  const blocks = savedState<BlockHistory>('blocks', input.session_id, task.root_id, task.started_at);
  // The tree is read before the checks and saved after them, so files that they write do not count as changes.
  const treeIsSame = blocks.last?.tree === treeDigest();
  const allowStop = (remark: string): HookOutput => {
    blocks.save(null);
    return userMessage(remark);
  };
  return {
    allowStop,
    async blockStop(open, failed, reason) {
      const [count, failure] = [(blocks.last?.count ?? 0) + 1, digest(failureKey(failed))];
      const isStuck = treeIsSame && blocks.last?.failure === failure;
      if (!isStuck && count < MAX_BLOCKS) {
        blocks.save({ count, failure, tree: treeDigest() });
        const advice = 'If you cannot, or need the user, say why and stop again without changing anything.';
        return { decision: 'block', reason: `${excerpt(reason, MAX_TEXT)}\n${advice}` };
      }
      const why = isStuck
        ? 'The agent stopped again with nothing changed'
        : `The agent was sent back ${count - 1} times`;
      await claimOrRenew(client, open, workspaceOf(command));
      await client.block(open.id, {
        reason: excerpt(`${why}. It said: ${excerpt(result, 1000)}\n${feedbackList(failed)}`, MAX_TEXT),
      });
      return allowStop(`${why}. ${open.id} is unverified, and waits for an operator's retry.`);
    },
  };
}
