import { WorkflowNotFoundError } from '@temporalio/client';
import type { TaskView } from '../../core/contract/responses.ts';
import { workflowId } from '../../core/names.ts';
import type { Services } from '../../runtime/services.ts';
import { type ChainLink, listChain } from '../../store/corrections.ts';

export type { ChainLink };

const DEADLINE_MS = 1500;

/** The first task and its correction tasks, in order. */
export function showChain({ db }: Services, { root_id }: TaskView): Promise<ChainLink[]> {
  return listChain(db, root_id);
}

/**
 * False if Temporal has no history of the task: an imported one may never have had a workflow, and a closed workflow is
 * deleted in time. While Temporal does not answer, only a task that was not imported is taken to have one.
 */
export async function hasWorkflowHistory({ temporal }: Services, { id, imported }: TaskView): Promise<boolean> {
  try {
    await temporal.withDeadline(Date.now() + DEADLINE_MS, () => temporal.workflow.getHandle(workflowId(id)).describe());
    return true;
  } catch (error) {
    return !(error instanceof WorkflowNotFoundError || imported);
  }
}
