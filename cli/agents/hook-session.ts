import type { Command } from 'commander';
import type { Countersign, Task } from '../../client/index.ts';
import { messageOf } from '../../core/errors.ts';
import { isWorkable, statusMessage } from '../../core/task/briefing.ts';
import { excerpt } from '../../core/text.ts';
import { abort } from '../exit.ts';
import { latestFix } from './claims.ts';
import { type SavedState, savedState } from './state.ts';

/** Claude Code accepts at most 10,000 characters from a hook. */
export const MAX_TEXT = 9500;

/** The union of the fields that Claude Code, Codex and Gemini send to a hook. */
export interface HookInput {
  session_id?: string;
  cwd?: string;
  hook_event_name?: string;
  last_assistant_message?: string | null;
  prompt_response?: string;
  background_tasks?: { status?: string }[];
}

/** Codex refuses any key that it does not know. */
export type HookOutput =
  | { systemMessage?: string }
  | { decision: 'block'; reason: string }
  | { hookSpecificOutput: { hookEventName: 'SessionStart'; additionalContext: string } };

export interface Session {
  client: Countersign;
  me: string;
  input: HookInput;
  command: Command;
}

/** The digest of the feedback that this session was last shown. */
export function shownFeedback({ input }: Session, { root_id, started_at }: Task): SavedState<string> {
  return savedState('told', input.session_id, root_id, started_at);
}

export function findTask({ client }: Session): Promise<Task | null> {
  const named = process.env.COUNTERSIGN_TASK;
  if (!named) return client.currentTask();
  return latestFix(client, named).catch((error) => abort('invalid', `COUNTERSIGN_TASK: ${messageOf(error)}`));
}

export function isOpenTo({ holder, assignee }: Task, me: string): boolean {
  return (holder ?? assignee ?? me) === me;
}

export function skipTask(task: Task, me: string): HookOutput {
  if (task.state === 'verified' || task.state === 'cancelled') return {};
  return userMessage(
    isWorkable(task)
      ? `${task.id} belongs to ${task.holder ?? task.assignee}, and this is ${me}.`
      : statusMessage(task),
  );
}

/** Hook output that shows the user a message and does not block the agent. */
export function userMessage(text: string): { systemMessage: string } {
  return { systemMessage: excerpt(`Countersign: ${text}`, MAX_TEXT) };
}
