import { ApplicationFailure, Context } from '@temporalio/activity';
import type { Finding } from '../core/task/criteria.ts';
import { JUDGE_TRIES, MAX_JUDGE_PAUSE_MS } from '../core/task/policy.ts';
import { JudgeUnavailable } from '../criteria/judge/judge.ts';
import { type JudgeRequest, judgeCaller } from '../operations/checks/judge.ts';
import type { JudgedRoots } from '../operations/checks/judge-background.ts';
import { timed } from '../operations/checks/timing.ts';
import type { JudgeSettings } from '../runtime/models.ts';
import type { Services } from '../runtime/services.ts';
import { withHeartbeats } from './heartbeats.ts';

export type { JudgeRequest };

export interface JudgeActivities {
  judge(request: JudgeRequest): Promise<Finding>;
}

export function judgeActivities(services: Services, settings: JudgeSettings, roots: JudgedRoots): JudgeActivities {
  const askJudge = judgeCaller(services, settings, roots);
  return {
    judge: (request) =>
      withHeartbeats(() => timed(() => askJudge(request, Context.current().cancellationSignal)).catch(retryOrReport)),
  };
}

async function retryOrReport(error: unknown): Promise<Finding> {
  if (!(error instanceof JudgeUnavailable)) throw error;
  const { message, isRetryable, retryAfterMs } = error;
  // A Retry-After this long means that the quota is used up, so do not retry.
  if (!isRetryable || retryAfterMs > MAX_JUDGE_PAUSE_MS) return { status: 'error', observed: message, lasting: true };
  const { info, sleep } = Context.current();
  if (info.attempt < JUDGE_TRIES) {
    throw ApplicationFailure.create({ message, type: 'JudgeUnavailable', nextRetryDelay: retryAfterMs || undefined });
  }
  // Wait here, so that the next round of checks also respects the Retry-After.
  await sleep(retryAfterMs);
  return { status: 'error', observed: message };
}
