import type { Command } from 'commander';
import type { Countersign, Task } from '../../client/index.ts';
import { isWorkable, statusMessage } from '../../core/task/briefing.ts';
import { FRONTS } from '../../core/task/feedback.ts';
import { excerpt } from '../../core/text.ts';
import type { Marker } from '../agents/marks.ts';
import { type SavedState, savedState } from '../agents/state.ts';
import { type AgentNames, clientForTask } from '../connection/agent-names.ts';
import type { SessionFolders } from './folders.ts';
import type { HookInput, SessionRecord } from './session-records.ts';

/** Claude Code accepts at most 10,000 characters from a hook. */
export const MAX_TEXT = 9500;

/** Codex refuses any key that it does not know. */
export type HookOutput =
  | { systemMessage?: string }
  | { decision: 'block'; reason: string }
  | { hookSpecificOutput: { hookEventName: 'SessionStart'; additionalContext: string } };

/** One run of a hook. */
export interface Hook {
  event: 'start' | 'stop';
  names: AgentNames;
  input: HookInput;
  record: SessionRecord;
  folders: SessionFolders;
  command: Command;
  mark: Marker;
}

/** A hook that has found its task, and so knows the name to work under. */
export interface Session extends Hook {
  client: Countersign;
  me: string;
}

export async function sessionFor(hook: Hook, task: Task): Promise<Session> {
  const client = clientForTask(hook.names, task);
  const me = (await client.whoami()).name;
  hook.mark(me, task);
  return { ...hook, client, me };
}

/** State that belongs to this session's work on this task and its corrections. */
export function taskState<Value>(kind: string, { record }: Hook, { root_id, started_at }: Task): SavedState<Value> {
  return savedState(kind, record.id, root_id, started_at);
}

/** The digest of the feedback that this session was last shown. */
export function shownFeedback(hook: Hook, task: Task): SavedState<string> {
  return taskState('told', hook, task);
}

export function isOpenTo({ holder, assignee }: Task, me: string): boolean {
  return (holder ?? assignee ?? me) === me;
}

export function skipTask(task: Task, me: string): HookOutput {
  if (task.state === 'verified' || task.state === 'cancelled') return {};
  return userMessage(
    isWorkable(task)
      ? `${task.id} belongs to ${task.holder ?? task.assignee}, and this is ${me}.`
      : statusMessage(task, FRONTS.hook),
  );
}

/** Hook output that shows the user a message and does not block the agent. */
export function userMessage(text: string): { systemMessage: string } {
  return { systemMessage: excerpt(`Countersign: ${text}`, MAX_TEXT) };
}
