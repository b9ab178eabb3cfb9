import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { Verification } from '../../core/contract/responses.ts';
import { messageOf } from '../../core/errors.ts';
import type { Task } from '../../core/task/task.ts';
import type { Database } from '../../store/database.ts';
import { findOrigin } from '../../store/submissions.ts';
import { postScore } from './langfuse.ts';
import type { TelemetrySettings } from './settings.ts';
import type { Traces } from './traces.ts';

const MAX_UNDER_WAY = 1000;
const SHUTDOWN_GRACE_MS = 2000;

export interface Reporter {
  /** Returns at once. Telemetry may be lost, and never holds up a verdict. */
  report(task: Task, verification: Verification): void;
  close(): Promise<void>;
}

/** Spans are made here, from the ledger's record. Made in the workflow, they would be made again at each replay. */
export function openReporter({ protocol, langfuse }: TelemetrySettings, db: Database, log: Logger): Reporter {
  const underWay = new Set<Promise<void>>();
  const lastOfTask = new Map<string, Promise<void>>();
  const stopping = new AbortController();
  let traces: Promise<Traces> | undefined;

  async function send(task: Task, verification: Verification, earlier?: Promise<void>): Promise<void> {
    traces ??= import('./traces.ts').then(({ openTraces }) => openTraces(protocol, log));
    const reviewed = { task, verification, submission: await findOrigin(db, task.id, verification.attempt) };
    const { traceId } = (await traces).record(reviewed);
    // A score that is still being retried must not land on top of the decision that replaces it.
    await earlier;
    if (langfuse && verification.verdict) await postScore(langfuse, reviewed, traceId, stopping.signal);
  }

  return {
    report(task, verification) {
      if (task.hidden || !(protocol || langfuse)) return;
      const warn = (error: unknown): void =>
        log.warn({ task: task.id, cause: messageOf(error) }, 'a verdict was not reported');
      if (underWay.size >= MAX_UNDER_WAY) return warn('too many are waiting');
      const sending: Promise<void> = send(task, verification, lastOfTask.get(task.id))
        .catch(warn)
        .finally(() => {
          underWay.delete(sending);
          if (lastOfTask.get(task.id) === sending) lastOfTask.delete(task.id);
        });
      underWay.add(sending);
      lastOfTask.set(task.id, sending);
    },
    async close() {
      await Promise.race([Promise.all(underWay), sleep(SHUTDOWN_GRACE_MS, undefined, { ref: false })]);
      stopping.abort();
      await (await traces)?.close();
    },
  };
}
