import type { Command } from 'commander';
import type { Countersign, Feedback, Task } from '../../client/index.ts';
import { briefing, dryRunReport, feedbackList, isWorkable, standingOf } from '../../core/briefing.ts';
import { needsBaseline } from '../../core/criteria.ts';
import { messageOf } from '../../core/errors.ts';
import { excerpt } from '../../core/text.ts';
import { failureOf } from '../../core/verdict.ts';
import { callOptions, connectAsAgent } from '../connect.ts';
import { abort } from '../exit.ts';
import { readText } from '../input.ts';
import { elsewhere, workspaceOf } from '../workspace.ts';
import { hold, latestFix } from './holding.ts';
import { digest, remembered } from './state.ts';
import { submit } from './submission.ts';
import { treeDigest } from './tree.ts';

const MAX_BLOCKS = 5;
/** Claude Code takes 10,000 characters. */
const MAX_TEXT = 9500;
const FIRST_ANSWER_MS = 10_000;
const FINISHED = ['completed', 'failed', 'killed', 'stopped', 'cancelled'];

/** The three agents' fields together. */
interface HookInput {
  session_id?: string;
  cwd?: string;
  hook_event_name?: string;
  last_assistant_message?: string | null;
  prompt_response?: string;
  background_tasks?: { status?: string }[];
}

/** Codex refuses any key that it does not know. */
type HookOutput =
  | { systemMessage?: string }
  | { decision: 'block'; reason: string }
  | { hookSpecificOutput: { hookEventName: 'SessionStart'; additionalContext: string } };

/** What is kept between the stops of one session. */
interface Blocks {
  count: number;
  failure: string;
  tree: string;
}

interface Session {
  client: Countersign;
  me: string;
  input: HookInput;
  command: Command;
}

/** Always exits 0: to these agents, 2 means "block", and a hook that is broken must not trap one. */
export async function runHook(name: 'start' | 'stop', command: Command): Promise<void> {
  let output: HookOutput;
  try {
    const input: HookInput = process.stdin.isTTY ? {} : JSON.parse((await readText('-')).trim() || '{}');
    // The agent may have wandered into another repository since, where it would have another name and no task.
    const home = remembered<string>('folder', input.session_id);
    process.chdir((name === 'stop' && input.session_id && home.last) || input.cwd || '.');
    if (name === 'start') home.save(process.cwd());
    const signal = AbortSignal.timeout(FIRST_ANSWER_MS);
    const client = await connectAsAgent(command, { signal });
    const { name: me } = await client.whoami({ signal });
    output = await (name === 'start' ? start : stop)({ client, me, input, command });
  } catch (error) {
    output = tell(
      `Nothing was ${name === 'start' ? 'claimed' : 'checked, so the task is still unverified'}. ${messageOf(error)}`,
    );
    console.error(output.systemMessage);
  }
  console.log(JSON.stringify(output));
}

async function start(session: Session): Promise<HookOutput> {
  const { client, me, command } = session;
  const workspace = workspaceOf(command);
  const found = await findTask(session);
  const mine = found && isWorkable(found) && isOpenTo(found, me) ? found : null;
  if (!mine && found && process.env.COUNTERSIGN_TASK) return leave(found, me);
  const task = mine
    ? await hold(client, mine, workspace)
    : await client.next({ workspace, only_assigned: !command.opts().next });
  if (!task) return {};
  toldFeedback(session, task).save(digest(task.feedback));
  const rules = 'The checks run each time you stop, with your last message as your account of the work.';
  const context = [rules, elsewhere(task, workspace), briefing(task)].filter(Boolean).join('\n\n');
  return { hookSpecificOutput: { hookEventName: 'SessionStart', additionalContext: excerpt(context, MAX_TEXT) } };
}

async function stop(session: Session): Promise<HookOutput> {
  const { client, me, input, command } = session;
  // A subagent's last message is no account of the task.
  const found = input.hook_event_name === 'SubagentStop' ? null : await findTask(session);
  if (!found) return {};
  if (!isWorkable(found) || !isOpenTo(found, me)) return leave(found, me);

  const workspace = workspaceOf(command);
  const task = await hold(client, found, workspace);
  if (input.background_tasks?.some(({ status = '' }) => !FINISHED.includes(status))) {
    return tell(`${task.id} is unverified while work runs in the background.`);
  }

  const memory = remembered<Blocks>('blocks', input.session_id, task.root_id, task.started_at);
  const told = toldFeedback(session, task);
  // Read before the checks, and saved after them, so that the files they write are no change.
  const treeIsSame = memory.last?.tree === treeDigest();
  const blockOrGiveUp = async (open: Task, failed: Feedback[], reason: string): Promise<HookOutput> => {
    const [count, failure] = [(memory.last?.count ?? 0) + 1, digest(failureOf(failed))];
    const isStuck = treeIsSame && memory.last?.failure === failure;
    if (!isStuck && count < MAX_BLOCKS) {
      memory.save({ count, failure, tree: treeDigest() });
      const advice = 'If you cannot, or need the user, say why and stop again without changing anything.';
      return { decision: 'block', reason: `${excerpt(reason, MAX_TEXT)}\n${advice}` };
    }
    const why = isStuck
      ? 'The agent stopped again with nothing changed'
      : `The agent was turned back ${count - 1} times`;
    await hold(client, open, workspace);
    await client.block(open.id, {
      reason: excerpt(`${why}. It said: ${excerpt(result, 1000)}\n${feedbackList(failed)}`, MAX_TEXT),
    });
    memory.save(null);
    return tell(`${why}. ${open.id} is unverified, and waits for an operator's retry.`);
  };

  const result = input.last_assistant_message ?? input.prompt_response ?? '';
  const { checks } = await client.check(task.id, { result });
  const failed = checks.filter(({ status }) => status === 'fail');
  // An operator's or a judge's objection is in no dry run. Unheard, it would be answered with the same work.
  const isSettled = ({ name }: Feedback): boolean =>
    checks.some((check) => check.name === name && check.status !== 'skipped');
  if (!task.feedback.every(isSettled) && told.last !== digest(task.feedback)) {
    told.save(digest(task.feedback));
    return blockOrGiveUp(task, task.feedback, briefing(task));
  }
  if (failed.length > 0) {
    const isLate = found.started_at === null && task.criteria.some(needsBaseline);
    const remark = isLate
      ? 'It was claimed only now, so what you did before does not count as a change.'
      : elsewhere(task, workspace);
    const reason = [`Task ${task.id} is not done.`, remark, dryRunReport(checks), 'Mend that.'];
    return blockOrGiveUp(task, failed, reason.filter(Boolean).join('\n\n'));
  }

  const judged = await submit(client, task.id, { result }, { ...callOptions(command), patient: false });
  const open = judged.correction_task_id ? await client.get(judged.correction_task_id) : judged;
  told.save(digest(open.feedback));
  if (isWorkable(open)) return blockOrGiveUp(open, judged.feedback, standingOf(judged));
  memory.save(null);
  return tell(standingOf(judged));
}

function toldFeedback({ input }: Session, { root_id, started_at }: Task): ReturnType<typeof remembered<string>> {
  return remembered('told', input.session_id, root_id, started_at);
}

function findTask({ client }: Session): Promise<Task | null> {
  const named = process.env.COUNTERSIGN_TASK;
  if (!named) return client.currentTask();
  return latestFix(client, named).catch((error) => abort('invalid', `COUNTERSIGN_TASK: ${messageOf(error)}`));
}

function isOpenTo({ holder, assignee }: Task, me: string): boolean {
  return (holder ?? assignee ?? me) === me;
}

function leave(task: Task, me: string): HookOutput {
  if (task.state === 'verified' || task.state === 'cancelled') return {};
  return tell(
    isWorkable(task) ? `${task.id} belongs to ${task.holder ?? task.assignee}, and this is ${me}.` : standingOf(task),
  );
}

/** Lets the agent go on, with a line for its user. */
function tell(text: string): { systemMessage: string } {
  return { systemMessage: excerpt(`Countersign: ${text}`, MAX_TEXT) };
}
