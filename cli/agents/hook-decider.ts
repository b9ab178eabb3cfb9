import type { Feedback, Task } from '../../client/index.ts';
import { messageOf } from '../../core/errors.ts';
import { feedbackList } from '../../core/task/briefing.ts';
import { failureKey } from '../../core/task/verdict.ts';
import { excerpt } from '../../core/text.ts';
import { holdTask } from './hook-ownership.ts';
import { type HookOutput, MAX_TEXT, type Session, taskState, userMessage } from './hook-session.ts';
import { digest, treeDigest } from './state.ts';

const MAX_BLOCKS = 5;

/** Saved between runs of one session's stop hook. */
interface BlockHistory {
  count: number;
  failure: string;
  tree: string;
}

export interface StopDecider {
  /** Sends the agent back to work or, if that has stopped helping, hands the task to an operator. */
  blockStop(open: Task, failed: Feedback[], reason: string): Promise<HookOutput>;
  /** Like `blockStop`, for checks that failed in a dry run. Records a false claim if the agent is sent back. */
  turnBack(open: Task, failed: Feedback[], reason: string): Promise<HookOutput>;
  allowStop(remark: string): HookOutput;
}

export function createStopDecider(session: Session, task: Task, result: string): StopDecider {
  const { client } = session;
  const blocks = taskState<BlockHistory>('blocks', session, task);
  // The tree is read before the checks and saved after them, so files that they write do not count as changes.
  const treeIsSame = blocks.last?.tree === treeDigest();

  function allowStop(remark: string): HookOutput {
    blocks.save(null);
    return userMessage(remark);
  }

  async function blockStop(open: Task, failed: Feedback[], reason: string): Promise<HookOutput> {
    const [count, failure] = [(blocks.last?.count ?? 0) + 1, digest(failureKey(failed))];
    const isStuck = treeIsSame && blocks.last?.failure === failure;
    // The lease may have ended during the checks, and a correction task has to be held before another session takes it.
    await holdTask(session, open);
    if (!isStuck && count < MAX_BLOCKS) {
      blocks.save({ count, failure, tree: treeDigest() });
      const advice = 'If you cannot, or need the user, say why and stop again without changing anything.';
      return { decision: 'block', reason: `${excerpt(reason, MAX_TEXT)}\n${advice}` };
    }
    const why = isStuck ? 'The agent stopped again with nothing changed' : `The agent was sent back ${count - 1} times`;
    await client.block(open.id, {
      reason: excerpt(`${why}. It said: ${excerpt(result, 1000)}\n${feedbackList(failed)}`, MAX_TEXT),
    });
    return allowStop(`${why}. ${open.id} is unverified, and waits for an operator's retry.\n${feedbackList(failed)}`);
  }

  async function turnBack(open: Task, failed: Feedback[], reason: string): Promise<HookOutput> {
    const output = await blockStop(open, failed, reason);
    if (!('decision' in output)) return output;
    // The agent goes back to work even if the record cannot be written.
    await client
      .turnBack(open.id, { result: excerpt(result, MAX_TEXT), failed })
      .catch((error) => console.error(`Countersign: The false claim was not recorded. ${messageOf(error)}`));
    return output;
  }

  return { allowStop, blockStop, turnBack };
}
