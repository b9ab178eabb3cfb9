// A `complete` signal is acknowledged once it is in a run's history, which may be long before a worker records it.
// So a run that is replaced passes on the signals that the ledger does not have.
import { defaultPayloadConverter, type Payload } from '@temporalio/common';
import type { History } from '@temporalio/common/proto-utils';
import { workflowId } from '../../core/names.ts';
import {
  COMPLETE_SIGNAL,
  type CompletionSignal,
  parseCompletionSignal,
  signalRequest,
} from '../../core/task/messages.ts';
import type { Services } from '../../runtime/services.ts';
import { countRequests, stableId } from '../../store/requests.ts';

type HistoryEvent = NonNullable<History['events']>[number];

interface Signal {
  /** Names the signal among those of all runs. */
  id: string;
  payload: Payload | undefined;
  /** Undefined if the payload is malformed, which the workflow records as a refusal. */
  completion: CompletionSignal | undefined;
  isHandled: boolean;
}

export async function passOnSignals(services: Services, taskId: string, oldRunId: string): Promise<void> {
  const { temporal, db } = services;
  const events = (await temporal.workflow.getHandle(workflowId(taskId), oldRunId).fetchHistory()).events ?? [];
  const signals = signalsIn(events, oldRunId);
  for (const [index, { id, payload, completion, isHandled }] of signals.entries()) {
    if (isHandled) continue;
    // A worker may have recorded the signal and died before Temporal heard of it. The ledger recognises a request id by
    // itself. Signals without one are recognised by counting the equal ones.
    const lacksId = completion && !completion.request_id;
    if (lacksId) {
      const recorded = await countRequests(db, signalRequest(taskId, completion, ''), new Date(timeOf(events[0])));
      if (recorded > countEqual(completion, signals.slice(0, index))) continue;
    }
    const sent = lacksId ? defaultPayloadConverter.toPayload({ ...completion, request_id: id }) : payload;
    await temporal.workflowService.signalWorkflowExecution({
      namespace: temporal.options.namespace,
      workflowExecution: { workflowId: workflowId(taskId) },
      requestId: id,
      signalName: COMPLETE_SIGNAL,
      input: { payloads: sent ? [sent] : [] },
    });
  }
}

function signalsIn(events: HistoryEvent[], runId: string): Signal[] {
  const restedAt = lastRest(events);
  return events.flatMap(({ workflowExecutionSignaledEventAttributes: signal }, index) => {
    if (signal?.signalName !== COMPLETE_SIGNAL) return [];
    const payload = signal.input?.payloads?.[0];
    return { id: stableId(runId, index), payload, completion: read(payload), isHandled: index < restedAt };
  });
}

function read(payload: Payload | undefined): CompletionSignal | undefined {
  try {
    return payload && parseCompletionSignal(defaultPayloadConverter.fromPayload(payload));
  } catch {
    return undefined;
  }
}

/**
 * The index of the last workflow task that left nothing to record, or -1. While a step is being recorded, Temporal
 * follows each workflow task with the next by itself. After any other, the run rests until something new wakes it.
 */
function lastRest(events: HistoryEvent[]): number {
  return events.findLastIndex((ended, index) => {
    if (!ended.workflowTaskCompletedEventAttributes) return false;
    const next = events.findIndex((event, at) => at > index && event.workflowTaskScheduledEventAttributes);
    // What arrives during a workflow task is written after its end, but keeps its own time.
    return next === -1 || events.slice(index, next).some((event) => wakesRun(event) && timeOf(event) > timeOf(ended));
  });
}

function wakesRun(event: HistoryEvent): boolean {
  return Boolean(
    event.workflowExecutionSignaledEventAttributes ??
      event.timerFiredEventAttributes ??
      event.activityTaskCompletedEventAttributes,
  );
}

/** Signals that share a request id count as one. */
function countEqual({ agent, result }: CompletionSignal, signals: Signal[]): number {
  const equal = signals.filter(({ completion }) => completion?.agent === agent && completion.result === result);
  return new Set(equal.map(({ id, completion }) => completion?.request_id ?? id)).size;
}

function timeOf(event: HistoryEvent | undefined): number {
  return Number(event?.eventTime?.seconds) * 1000 + (event?.eventTime?.nanos ?? 0) / 1e6;
}
