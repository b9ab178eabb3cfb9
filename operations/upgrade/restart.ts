// An upgrade replaces every open run by a new one, so that no code ever replays another version's history.
// Each call to Temporal has a fixed request id, so this can be killed and run again, or run twice at once.
import { type WorkflowExecutionDescription, WorkflowNotFoundError } from '@temporalio/client';
import { defaultPayloadConverter, encodeWorkflowIdConflictPolicy, mapToPayloads } from '@temporalio/common';
import pMap from 'p-map';
import { workflowId } from '../../core/names.ts';
import {
  RECHECKS_WORKFLOW,
  ROUTINE_WORKFLOW,
  SEARCH_ATTRIBUTE_NAMES,
  SWEEP_WORKFLOW,
  TASK_WORKFLOW,
} from '../../core/task/messages.ts';
import { VERSION } from '../../core/version.ts';
import type { Services } from '../../runtime/services.ts';
import { unfinishedTaskIds } from '../../store/tasks.ts';
import { passOnSignals } from './signals.ts';

const CONCURRENT_RUNS = 16;

/** Their inputs are ids, which every version has to accept. */
const RESTARTED_WITH_INPUT = [TASK_WORKFLOW, ROUTINE_WORKFLOW];
/** Any other workflow answers a server's request, and is ended: the servers have stopped, and their callers retry. */
const RESTARTED = [...RESTARTED_WITH_INPUT, SWEEP_WORKFLOW, RECHECKS_WORKFLOW];

/** Returns the number of workflows that go on in a new run. */
export async function restartWorkflows(services: Services): Promise<number> {
  const { db, temporal, settings } = services;
  // Temporal's list lags behind, so tasks are taken from the ledger too.
  const ids = new Set((await unfinishedTaskIds(db)).map(workflowId));
  const query = `TaskQueue = ${JSON.stringify(settings.taskQueue)} and ExecutionStatus = 'Running'`;
  for await (const run of temporal.workflow.list({ query })) ids.add(run.workflowId);
  const restarted = await pMap(ids, (id) => restart(services, id), { concurrency: CONCURRENT_RUNS });
  return restarted.filter(Boolean).length;
}

async function restart(services: Services, id: string): Promise<boolean> {
  const handle = services.temporal.workflow.getHandle(id);
  try {
    const run = await handle.describe();
    if (run.status.name !== 'RUNNING') return false;
    if (!RESTARTED.includes(run.type)) {
      await handle.terminate(`Countersign was upgraded to ${VERSION}.`);
      return false;
    }
    const isReplacement = run.memo?.version === VERSION;
    if (!isReplacement) await replace(services, run);
    // Only a closed run is sure to get no more signals.
    const oldRunId = isReplacement ? String(run.memo?.replaces) : run.runId;
    if (run.type === TASK_WORKFLOW) await passOnSignals(services, id.slice(workflowId('').length), oldRunId);
    return true;
  } catch (error) {
    // The workflow never started, or Temporal has lost it. The next command or sweep starts it.
    if (error instanceof WorkflowNotFoundError) return false;
    throw error;
  }
}

/** Ends the run and starts the next in one step, so that a signal always finds one of the two. */
async function replace({ temporal }: Services, run: WorkflowExecutionDescription): Promise<void> {
  const { namespace } = temporal.options;
  const { workflowId, runId } = run;
  const { history } = await temporal.workflowService.getWorkflowExecutionHistory({
    namespace,
    execution: { workflowId, runId },
    maximumPageSize: 1,
  });
  const [start] = history?.events ?? [];
  const { workflowType, taskQueue, input, workflowExecutionTimeout } =
    start?.workflowExecutionStartedEventAttributes ?? {};
  const searchable = Object.entries(run.raw.workflowExecutionInfo?.searchAttributes?.indexedFields ?? {});
  await temporal.workflowService.startWorkflowExecution({
    namespace,
    workflowId,
    requestId: runId,
    workflowIdConflictPolicy: encodeWorkflowIdConflictPolicy('TERMINATE_EXISTING'),
    identity: `countersign migrate ${VERSION}`,
    workflowType,
    taskQueue,
    workflowExecutionTimeout,
    input: RESTARTED_WITH_INPUT.includes(run.type) ? input : null,
    userMetadata: start?.userMetadata,
    searchAttributes: {
      indexedFields: Object.fromEntries(searchable.filter(([name]) => SEARCH_ATTRIBUTE_NAMES.includes(name))),
    },
    memo: { fields: mapToPayloads(defaultPayloadConverter, { version: VERSION, replaces: runId }) },
  });
}
