import { setTimeout as sleep } from 'node:timers/promises';
import { caveats, describeChecks, feedbackFrom } from '../../core/task/verdict.ts';
import { stableId } from '../../store/requests.ts';
import type { Reviewed } from '../../store/submissions.ts';
import { post } from '../post.ts';
import type { TelemetrySettings } from './settings.ts';

const PAUSES_MS = [1000, 5000, 30_000];
const MAX_PAUSE_MS = 60_000;

/** Langfuse ignores evaluation events, so a verdict is sent as a score on the trace. */
export async function postScore(
  { url, authorization }: NonNullable<TelemetrySettings['langfuse']>,
  { task, verification, submission }: Reviewed,
  traceId: string,
  stopping: AbortSignal,
): Promise<void> {
  const { verdict, attempt, checks } = verification;
  const body = JSON.stringify({
    // One score per attempt. Langfuse replaces a score only if its id, name and date all match, so an operator's later
    // decision also uses the submission's time.
    id: stableId(task.id, task.created_at, attempt),
    timestamp: submission.at,
    traceId,
    name: verification.heuristic ? 'countersign.verified.heuristic' : 'countersign.verified',
    dataType: 'BOOLEAN',
    value: Number(verdict === 'PASS'),
    comment:
      `${verdict}${caveats(verification)} on attempt ${attempt} of ${task.id}. ${describeChecks(feedbackFrom(checks))}`.trim(),
  });
  for (const pause of [...PAUSES_MS, null]) {
    const failure = await post({ url: `${url}/api/public/scores`, body, headers: { authorization } }, stopping);
    if (!failure) return;
    const { status = 500, retryAfterMs = 0, cause } = failure;
    if (pause === null || (status < 500 && status !== 429)) throw new Error(`Langfuse: ${cause}`);
    await sleep(Math.min(Math.max(pause, retryAfterMs), MAX_PAUSE_MS), undefined, { signal: stopping });
  }
}
