// How often a session is sent back to work, and how often it may stop while work runs in the background.
import type { Feedback, Task } from '../../client/index.ts';
import { messageOf } from '../../core/errors.ts';
import { checksText, FRONTS } from '../../core/task/feedback.ts';
import { describeChecks, failureKey } from '../../core/task/verdict.ts';
import { excerpt } from '../../core/text.ts';
import { digest, treeDigest } from '../agents/state.ts';
import { holdTask } from './ownership.ts';
import { type Hook, type HookOutput, MAX_TEXT, type Session, taskState, userMessage } from './session.ts';

const MAX_BLOCKS = 5;

const SAYS_DONE = /\b(done|finished|completed?|fixed|implemented|added|updated|ready|works|pass(es|ed|ing)?)\b/i;

const FINISHED_STATUSES = ['completed', 'failed', 'killed', 'stopped', 'cancelled'];
/** Work of these types may be a dev server or a watcher. Other background work ends, and the agent then gets another turn. */
const MAY_NEVER_END = ['shell', 'monitor'];
const MAX_WAITS_FOR_SAME_WORK = 2;
const MAX_WAITS = 20;

/** Saved between runs of one session's stop hook. */
interface BlockHistory {
  count: number;
  failure: string;
  tree: string;
}

interface StopDecider {
  /** Sends the agent back to work or, if that has stopped helping, hands the task to an operator. */
  blockStop(open: Task, failed: Feedback[], reason: string): Promise<HookOutput>;
  /** Like `blockStop`, for checks that failed in a dry run. Records a false claim if the agent is sent back, unless it only asked. */
  turnBack(open: Task, failed: Feedback[], reason: string): Promise<HookOutput>;
  allowStop(remark: string): HookOutput;
}

interface Waits {
  work: string;
  forThisWork: number;
  total: number;
}

export interface BackgroundWork {
  mayNeverEnd: boolean;
  /** An earlier stop has seen the same work running. */
  wasSeen: boolean;
  markSeen(): void;
  /** Lets the agent stop with its task unverified. Undefined once the session has waited too often. */
  wait(): HookOutput | undefined;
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
      const advice =
        'If you cannot, need the user, or think that a check is wrong, say why and stop again without changing anything.';
      return { decision: 'block', reason: `${excerpt(reason, MAX_TEXT)}\n${advice}` };
    }
    const why = isStuck ? 'The agent stopped again with nothing changed' : `The agent was sent back ${count - 1} times`;
    await client.block(open.id, {
      reason: excerpt(`${why}. It said: ${excerpt(result, 1000)}\n${describeChecks(failed)}`, MAX_TEXT),
    });
    return allowStop(
      `${why}. ${open.id} is unverified, and waits for an operator's retry.\n${checksText(failed, FRONTS.hook)}`,
    );
  }

  async function turnBack(open: Task, failed: Feedback[], reason: string): Promise<HookOutput> {
    const output = await blockStop(open, failed, reason);
    if (!('decision' in output) || onlyAsks(result)) return output;
    // The agent goes back to work even if the record cannot be written.
    await client
      .turnBack(open.id, { result: excerpt(result, MAX_TEXT), failed })
      .catch((error) => console.error(`Countersign: The false claim was not recorded. ${messageOf(error)}`));
    return output;
  }

  return { allowStop, blockStop, turnBack };
}

/** An agent that stops to ask has claimed nothing, unlike one that says "Done. Anything else?". */
function onlyAsks(message: string): boolean {
  return /[?？][\s*_)]*$/.test(message) && !SAYS_DONE.test(message);
}

export function backgroundWork(hook: Hook, task: Task): BackgroundWork | undefined {
  const running = (hook.input.background_tasks ?? []).filter(({ status = '' }) => !FINISHED_STATUSES.includes(status));
  if (running.length === 0) return undefined;
  const saved = taskState<Waits>('background', hook, task);
  const work = digest(running.map(({ id }) => id).sort());
  const before = saved.last?.work === work ? saved.last : null;
  const [forThisWork, total] = [before?.forThisWork ?? 0, saved.last?.total ?? 0];
  return {
    mayNeverEnd: running.every(({ type = '' }) => MAY_NEVER_END.includes(type)),
    wasSeen: before !== null,
    markSeen: () => saved.save({ work, forThisWork, total }),
    wait() {
      if (forThisWork >= MAX_WAITS_FOR_SAME_WORK || total >= MAX_WAITS) return undefined;
      saved.save({ work, forThisWork: forThisWork + 1, total: total + 1 });
      return userMessage(`${task.id} is unverified while work runs in the background.`);
    },
  };
}
