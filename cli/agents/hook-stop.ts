import type { Check, Feedback, Task } from '../../client/index.ts';
import { briefing, dryRunReport, feedbackList, isWorkable, statusMessage } from '../../core/task/briefing.ts';
import { failureOf } from '../../core/task/verdict.ts';
import { excerpt } from '../../core/text.ts';
import { callOptions } from '../connect.ts';
import { elsewhere, workspaceOf } from '../workspace.ts';
import { hold } from './claims.ts';
import {
  findTask,
  type HookOutput,
  isOpenTo,
  leave,
  MAX_TEXT,
  type Session,
  tell,
  toldFeedback,
} from './hook-session.ts';
import { digest, savedState, treeDigest } from './state.ts';
import { submit } from './submission.ts';

const MAX_BLOCKS = 5;
const FINISHED = ['completed', 'failed', 'killed', 'stopped', 'cancelled'];

/** Saved between runs of one session's stop hook. */
interface Blocks {
  count: number;
  failure: string;
  tree: string;
}

interface Gate {
  /** Sends the agent back to work or, if that has stopped helping, hands the task to an operator. */
  blockStop(open: Task, failed: Feedback[], reason: string): Promise<HookOutput>;
  letPass(remark: string): HookOutput;
}

export async function stop(session: Session): Promise<HookOutput> {
  const { client, me, input, command } = session;
  // A subagent's last message does not describe the whole task.
  const found = input.hook_event_name === 'SubagentStop' ? null : await findTask(session);
  if (!found) return {};
  if (!isWorkable(found) || !isOpenTo(found, me)) return leave(found, me);

  const workspace = workspaceOf(command);
  const task = await hold(client, found, workspace);
  if (input.background_tasks?.some(({ status = '' }) => !FINISHED.includes(status))) {
    return tell(`${task.id} is unverified while work runs in the background.`);
  }

  const result = input.last_assistant_message ?? input.prompt_response ?? '';
  const gate = openGate(session, task, result);
  const told = toldFeedback(session, task);
  const dryRun = await client.check(task.id, { result });
  const { checks } = dryRun;
  if (hasUnchangedFailure(task, checks) && told.last !== digest(task.feedback)) {
    told.save(digest(task.feedback));
    return gate.blockStop(task, task.feedback, briefing(task));
  }

  const failed = checks.filter(({ status }) => status === 'fail');
  if (failed.length > 0) {
    const isLate = found.started_at === null && task.expectations.some(({ needs_baseline }) => needs_baseline);
    const remark = isLate
      ? 'It was claimed only now, so what you did before does not count as a change.'
      : elsewhere(task, workspace);
    const reason = [`Task ${task.id} is not done.`, remark, dryRunReport(dryRun), 'Mend that.'];
    return gate.blockStop(task, failed, reason.filter(Boolean).join('\n\n'));
  }

  const judged = await submit(client, task.id, { result }, { ...callOptions(command), patient: false });
  const open = judged.correction_task_id ? await client.get(judged.correction_task_id) : judged;
  told.save(digest(open.feedback));
  return isWorkable(open)
    ? gate.blockStop(open, judged.feedback, statusMessage(judged))
    : gate.letPass(statusMessage(judged));
}

/**
 * Whether the feedback has an objection that a dry run cannot show, such as an operator's or a judge's. The agent must
 * see it, or it would submit the same work again.
 */
function hasUnchangedFailure({ feedback }: Task, dryRun: Check[]): boolean {
  return feedback.some(({ name }) => !dryRun.some((check) => check.name === name && check.status !== 'skipped'));
}

function openGate({ client, input, command }: Session, task: Task, result: string): Gate {
  const blocks = savedState<Blocks>('blocks', input.session_id, task.root_id, task.started_at);
  // The tree is read before the checks and saved after them, so files that they write do not count as changes.
  const treeIsSame = blocks.last?.tree === treeDigest();
  const letPass = (remark: string): HookOutput => {
    blocks.save(null);
    return tell(remark);
  };
  return {
    letPass,
    async blockStop(open, failed, reason) {
      const [count, failure] = [(blocks.last?.count ?? 0) + 1, digest(failureOf(failed))];
      const isStuck = treeIsSame && blocks.last?.failure === failure;
      if (!isStuck && count < MAX_BLOCKS) {
        blocks.save({ count, failure, tree: treeDigest() });
        const advice = 'If you cannot, or need the user, say why and stop again without changing anything.';
        return { decision: 'block', reason: `${excerpt(reason, MAX_TEXT)}\n${advice}` };
      }
      const why = isStuck
        ? 'The agent stopped again with nothing changed'
        : `The agent was turned back ${count - 1} times`;
      await hold(client, open, workspaceOf(command));
      await client.block(open.id, {
        reason: excerpt(`${why}. It said: ${excerpt(result, 1000)}\n${feedbackList(failed)}`, MAX_TEXT),
      });
      return letPass(`${why}. ${open.id} is unverified, and waits for an operator's retry.`);
    },
  };
}
