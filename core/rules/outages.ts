// Time in which no worker ran is not the agent's: it counts neither toward a lease nor toward a check's `within`.
import type { Command } from '../task/commands.ts';
import { liveClaim, type Task } from '../task/task.ts';
import { mayPassLater } from '../task/within.ts';
import { count } from '../text.ts';
import { durationMs, type Timestamp, timestamp } from '../time.ts';
import { note, type StepBuilder } from './step-builder.ts';
import { hasTimeLeft } from './within.ts';

/** If a lease or a `within` would run out with this command: the time from which its outages have yet to be added. */
export function countedSince(task: Task, command: Command, now: number): Timestamp | undefined {
  const { review, criteria, lease } = task;
  if (review) {
    const checks = command.type === 'checked' ? command.checks : [];
    const runsOut = criteria.some((criterion, index) => {
      const check = checks[index];
      return check && mayPassLater(criterion, check) && !hasTimeLeft(criterion, review);
    });
    return runsOut ? (review.extended_at ?? review.started_at) : undefined;
  }
  const { expires_at, extended_at } = liveClaim(task) ?? {};
  if (!expires_at || now < Date.parse(expires_at)) return undefined;
  return extended_at ?? timestamp(Date.parse(expires_at) - durationMs(lease));
}

export function extendDeadline(step: StepBuilder, unwatchedMs: number): void {
  if (unwatchedMs <= 0) return;
  const { task, now } = step;
  const { review, claim } = task;
  const later = (time: Timestamp): Timestamp => timestamp(Date.parse(time) + unwatchedMs);
  const extended_at = timestamp(now);
  if (review?.started_at) task.review = { ...review, started_at: later(review.started_at), extended_at };
  else if (claim?.expires_at) task.claim = { ...claim, expires_at: later(claim.expires_at), extended_at };
  const outage = count(Math.round(unwatchedMs / 1000), 'second');
  const summary = `No worker ran for ${outage}, so the ${review ? 'wait' : 'lease'} lasts that much longer`;
  note(step, 'time_extended', summary, { ms: unwatchedMs });
}
