import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { Verification } from '../../core/contract/responses.ts';
import { messageOf } from '../../core/errors.ts';
import type { Task } from '../../core/task/task.ts';
import { caveats, describeChecks, feedbackFrom } from '../../core/task/verdict.ts';
import type { Database } from '../../store/database.ts';
import { stableId } from '../../store/requests.ts';
import { findOrigin, type Reviewed } from '../../store/submissions.ts';
import { withoutCredentials } from '../masking.ts';
import { post } from '../post.ts';
import type { TelemetrySettings } from './settings.ts';
import type { Traces } from './traces.ts';

const MAX_IN_FLIGHT = 1000;
const SHUTDOWN_GRACE_MS = 2000;

const PAUSES_MS = [1000, 5000, 30_000];
const MAX_PAUSE_MS = 60_000;

export interface Reporter {
  /** Returns at once. Telemetry is best effort and never delays a verdict. */
  report(task: Task, verification: Verification): void;
  close(): Promise<void>;
}

/** Creates spans from the ledger's record. Spans created in the workflow would be duplicated on every replay. */
export function openReporter({ protocol, langfuse }: TelemetrySettings, db: Database, log: Logger): Reporter {
  const inFlight = new Set<Promise<void>>();
  const lastOfTask = new Map<string, Promise<void>>();
  const stopping = new AbortController();
  let traces: Promise<Traces> | undefined;

  async function send(task: Task, verification: Verification, earlier?: Promise<void>): Promise<void> {
    traces ??= import('./traces.ts').then(({ openTraces }) => openTraces(protocol, log));
    const submission = await findOrigin(db, task.id, verification.attempt);
    const reviewed = { task, verification: withoutCredentials(verification), submission };
    const { traceId } = (await traces).record(reviewed);
    // Wait for the task's previous score, so that a late retry cannot overwrite this newer score.
    await earlier;
    if (langfuse && verification.verdict) await postScore(langfuse, reviewed, traceId, stopping.signal);
  }

  return {
    report(task, verification) {
      if (task.hidden || !(protocol || langfuse)) return;
      const warn = (error: unknown): void =>
        log.warn({ task: task.id, cause: messageOf(error) }, 'a verdict was not reported');
      if (inFlight.size >= MAX_IN_FLIGHT) return warn('too many are waiting');
      const sending: Promise<void> = send(task, verification, lastOfTask.get(task.id))
        .catch(warn)
        .finally(() => {
          inFlight.delete(sending);
          if (lastOfTask.get(task.id) === sending) lastOfTask.delete(task.id);
        });
      inFlight.add(sending);
      lastOfTask.set(task.id, sending);
    },
    async close() {
      await Promise.race([Promise.all(inFlight), sleep(SHUTDOWN_GRACE_MS, undefined, { ref: false })]);
      stopping.abort();
      await (await traces)?.close();
    },
  };
}

/** Langfuse ignores evaluation events, so a verdict is sent as a score on the trace. */
async function postScore(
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
