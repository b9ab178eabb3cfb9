import type { Task } from '../../client/index.ts';
import { type Hook, type HookOutput, taskState, userMessage } from './hook-session.ts';
import { digest } from './state.ts';

const FINISHED = ['completed', 'failed', 'killed', 'stopped', 'cancelled'];
/** Work of these types may be a dev server or a watcher. Other background work ends, and the agent then gets another turn. */
const MAY_NEVER_END = ['shell', 'monitor'];
const MAX_WAITS_FOR_SAME_WORK = 2;
const MAX_WAITS = 20;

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

export function backgroundWork(hook: Hook, task: Task): BackgroundWork | undefined {
  const running = (hook.input.background_tasks ?? []).filter(({ status = '' }) => !FINISHED.includes(status));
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
