import type { Wait } from '../contract/responses.ts';
import { listSome } from '../text.ts';
import { isFinal } from './states.ts';
import { awaitsApproval, isBlocked, isExhausted, liveClaim, type Task } from './task.ts';
import { failedAsOldWork } from './verdict.ts';

/** Why nobody is working on an unfinished task. Null while an agent is, and once the task has ended. */
export function waitOf(task: Task): Wait | null {
  if (isFinal(task.state)) return null;
  if (isBlocked(task)) return { on: 'blocked', detail: task.stop_reason ?? '' };
  if (task.waiting_for.length > 0 && task.state !== 'pending_review')
    return { on: 'dependency', detail: listSome(task.waiting_for) };
  const decision = neededDecision(task);
  if (decision) return { on: 'person', detail: decision };
  if (task.review) return { on: 'checks', detail: task.review.waiting ? 'a check needs more time' : 'under way' };
  return liveClaim(task) ? null : { on: 'agent', detail: task.assignee ?? 'any' };
}

function neededDecision(task: Task): string | undefined {
  if (task.state === 'done') return 'imported unreviewed';
  if (awaitsApproval(task)) return 'approve or reject';
  if (task.review?.gave_up) return 'a check cannot run';
  if (task.review?.due_at === null && failedAsOldWork(task)) return 'old work fails a check';
  if (task.redo_cause) return 'redo is manual';
  return isExhausted(task) ? 'no attempt left' : undefined;
}
