import type { Command } from 'commander';
import type { Task } from '../../client/index.ts';
import { messageOf } from '../../core/errors.ts';
import { briefing, isWorkable, statusMessage } from '../../core/task/briefing.ts';
import { FRONTS } from '../../core/task/feedback.ts';
import { excerpt } from '../../core/text.ts';
import { timeoutWhileAwake } from '../../runtime/pauses.ts';
import { markSession } from '../agents/marks.ts';
import { digest } from '../agents/state.ts';
import { claimNext, connectAgentNames } from '../connection/agent-names.ts';
import { devFolder } from '../connection/connect.ts';
import { otherWorktreeWarning, workspaceOf } from '../workspace.ts';
import { sessionFolders } from './folders.ts';
import { findTask, holdTask, recordOwner, wasBegunElsewhere } from './ownership.ts';
import {
  type Hook,
  type HookOutput,
  isOpenTo,
  MAX_TEXT,
  sessionFor,
  shownFeedback,
  skipTask,
  userMessage,
} from './session.ts';
import { openSessionRecord, readHookInput } from './session-records.ts';
import { stop } from './stop.ts';

const FIRST_ANSWER_MS = 10_000;
const BEGUN_ELSEWHERE =
  'An earlier session held this claim, so the work may have been done. With redo: manual no other session gets it.';

/** Always exits 0: coding agents read exit code 2 as "block", and a broken hook must not keep them from stopping. */
export async function runHook(event: Hook['event'], command: Command): Promise<void> {
  // A coding agent that runs as the tester or the judge must neither claim a task nor submit the worker's.
  if (['tester', 'judge'].includes(process.env.COUNTERSIGN_ROLE ?? '')) return console.log('{}');
  let output: HookOutput;
  try {
    const input = await readHookInput();
    const record = openSessionRecord(input);
    // Connect from the session's first folder: in another one the agent might have another name, or no server.
    process.chdir(record.folder);
    const mark = markSession(devFolder(command), input.session_id);
    const signal = timeoutWhileAwake(FIRST_ANSWER_MS);
    const names = await connectAgentNames(command, { tool: command.opts().tool, signal });
    await names.own.whoami({ signal });
    const folders = sessionFolders(record.folder, input.cwd);
    process.chdir(folders.runIn);
    output = await (event === 'start' ? start : stop)({ event, names, input, record, folders, command, mark });
  } catch (error) {
    output = userMessage(
      `Nothing was ${event === 'start' ? 'claimed' : 'checked, so the task is still unverified'}. ${messageOf(error)}`,
    );
    console.error(output.systemMessage);
  }
  console.log(JSON.stringify(output));
}

async function start(hook: Hook): Promise<HookOutput> {
  const { names, command } = hook;
  const isNamed = Boolean(process.env.COUNTERSIGN_TASK);
  const { task: found, remark } = await findTask(hook);
  if (found) {
    const session = await sessionFor(hook, found);
    if (isWorkable(found) && isOpenTo(found, session.me)) {
      if (found.redo === 'manual' && (await wasBegunElsewhere(session, found)))
        return userMessage(
          statusMessage(await session.client.block(found.id, { reason: BEGUN_ELSEWHERE }), FRONTS.hook),
        );
      return brief(hook, await holdTask(session, found));
    }
    if (isNamed) return skipTask(found, session.me);
  }
  const request = { workspace: workspaceOf(command), only_assigned: !command.opts().next };
  const task = isNamed ? null : await claimNext(names, request);
  if (!task) return remark ? userMessage(remark) : {};
  await recordOwner(await sessionFor(hook, task), task);
  return brief(hook, task);
}

function brief(hook: Hook, task: Task): HookOutput {
  shownFeedback(hook, task).save(digest(task.feedback));
  const rules = 'The checks run each time you stop, with your last message as your account of the work.';
  const context = [rules, otherWorktreeWarning(task, workspaceOf(hook.command)), briefing(task, FRONTS.hook)];
  const additionalContext = excerpt(context.filter(Boolean).join('\n\n'), MAX_TEXT);
  return { hookSpecificOutput: { hookEventName: 'SessionStart', additionalContext } };
}
