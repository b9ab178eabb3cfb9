import { workflowInfo } from '@temporalio/workflow';

const MAX_HISTORY_EVENTS = 500;
const MAX_HISTORY_BYTES = 4_000_000;
/** Temporal ends a workflow at 50 MB, and accepts 2,000 updates in a run. An update takes at least three events. */
const [FULL_HISTORY_EVENTS, FULL_HISTORY_BYTES] = [5000, 25_000_000];

/** Whether the workflow should continue as new. */
export function historyIsLong(): boolean {
  const { historyLength, historySize, continueAsNewSuggested } = workflowInfo();
  return continueAsNewSuggested || historyLength > MAX_HISTORY_EVENTS || historySize > MAX_HISTORY_BYTES;
}

/** Whether the workflow has to continue as new without waiting for its checks, which the next run starts again. */
export function historyIsFull(): boolean {
  const { historyLength, historySize } = workflowInfo();
  return historyLength > FULL_HISTORY_EVENTS || historySize > FULL_HISTORY_BYTES;
}
