import type { Countersign, Task, TaskDetail } from '../../client/index.ts';
import { codeOf } from '../exit.ts';
import { requireTaskWorktree } from '../workspace.ts';
import { stateFile } from './state.ts';

/** `claim_id` is set only after a new claim: a heartbeat does not return it. */
export type HeldTask = Task & { claim_id?: string | undefined };

/** Returns the task or, if it was rejected, its latest correction task. */
export async function latestFix(client: Countersign, id: string): Promise<TaskDetail> {
  const task = await client.get(id);
  return task.correction_task_id ? latestFix(client, task.correction_task_id) : task;
}

/** Renews the caller's claim, or takes one. */
export async function claimOrRenew(client: Countersign, task: Task, workspace: string | undefined): Promise<HeldTask> {
  await requireTaskWorktree(() => task, workspace);
  if (task.holder !== null) {
    try {
      return await client.heartbeat(task.id);
    } catch (error) {
      // The lease ran out a moment ago.
      if (codeOf(error) !== 'stale_claim') throw error;
    }
  }
  return client.claim(task.id, { workspace });
}

/** Two runs may share an agent name, so the server cannot tell them apart. An interrupted run leaves this file. */
export function runLockFile({ root_id, started_at }: Task): string {
  return stateFile('run', root_id, started_at);
}

/** Whether the error means that this agent may no longer work on the task. */
export function isClaimLost(error: unknown): boolean {
  return ['already_claimed', 'stale_claim', 'wrong_state', 'not_ready', 'forbidden'].includes(codeOf(error) ?? '');
}
