import { workflowInfo } from '@temporalio/workflow';

const MAX_HISTORY_EVENTS = 500;
const MAX_HISTORY_BYTES = 4_000_000;

/** Whether the workflow should continue as new. */
export function historyIsLong(): boolean {
  const { historyLength, historySize, continueAsNewSuggested } = workflowInfo();
  return continueAsNewSuggested || historyLength > MAX_HISTORY_EVENTS || historySize > MAX_HISTORY_BYTES;
}
