import type { Command } from 'commander';
import { messageOf } from '../../core/errors.ts';
import { briefing, isWorkable } from '../../core/task/briefing.ts';
import { excerpt } from '../../core/text.ts';
import { connectAsAgent } from '../connect.ts';
import { readText } from '../input.ts';
import { otherWorktreeWarning, workspaceOf } from '../workspace.ts';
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
import { stop } from './hook-stop.ts';
import { digest, savedState } from './state.ts';

const FIRST_ANSWER_MS = 10_000;

/** Always exits 0: coding agents read exit code 2 as "block", and a broken hook must not keep them from stopping. */
export async function runHook(name: 'start' | 'stop', command: Command): Promise<void> {
  let output: HookOutput;
  try {
    const input: HookInput = process.stdin.isTTY ? {} : JSON.parse((await readText('-')).trim() || '{}');
    // Use the session's first folder: in another repository the agent would have another name and no task.
    const home = savedState<string>('folder', input.session_id);
    process.chdir((name === 'stop' && input.session_id && home.last) || input.cwd || '.');
    if (name === 'start') home.save(process.cwd());
    const signal = AbortSignal.timeout(FIRST_ANSWER_MS);
    const client = await connectAsAgent(command, { signal });
    const { name: me } = await client.whoami({ signal });
    output = await (name === 'start' ? start : stop)({ client, me, input, command });
  } catch (error) {
    output = userMessage(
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
  if (!mine && found && process.env.COUNTERSIGN_TASK) return skipTask(found, me);
  const task = mine
    ? await claimOrRenew(client, mine, workspace)
    : await client.next({ workspace, only_assigned: !command.opts().next });
  if (!task) return {};
  shownFeedback(session, task).save(digest(task.feedback));
  const rules = 'The checks run each time you stop, with your last message as your account of the work.';
  const context = [rules, otherWorktreeWarning(task, workspace), briefing(task)].filter(Boolean).join('\n\n');
  return { hookSpecificOutput: { hookEventName: 'SessionStart', additionalContext: excerpt(context, MAX_TEXT) } };
}
