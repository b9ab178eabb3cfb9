import { ApplicationFailure } from '@temporalio/activity';
import type { Policy } from '../core/task/policy.ts';
import { type CommitResult, type PendingDecision, STEP_NAMES, type StepName } from '../core/task/step.ts';
import type { Task } from '../core/task/task.ts';
import type { Timestamp } from '../core/time.ts';
import { commitDecision } from '../operations/commands/send.ts';
import type { Services } from '../runtime/services.ts';
import { isRefusedWrite } from '../store/database.ts';
import { unwatchedMsSince } from '../store/health.ts';
import { findTask } from '../store/tasks.ts';

/** Registered once under each of `STEP_NAMES`, so that the Web UI's timeline names the step. */
export type CommitActivity = (pending: PendingDecision) => Promise<CommitResult>;

export interface StepActivities extends Record<StepName, CommitActivity> {
  loadTask(taskId: string): Promise<{ task: Task; policy: Policy }>;
  measureOutages(since: Timestamp): Promise<number>;
}

export function stepActivities(services: Services, policy: Policy): StepActivities {
  const commit: CommitActivity = async (pending) => {
    try {
      return await commitDecision(services, pending);
    } catch (error) {
      // Fail a caller's step, since retrying would hold the workflow's mutex for ever. Internal steps keep retrying:
      // there is no caller to report to.
      if (pending.request && isRefusedWrite(error)) throw ApplicationFailure.fromError(error, { nonRetryable: true });
      throw error;
    }
  };
  return {
    ...(Object.fromEntries(STEP_NAMES.map((name) => [name, commit])) as Record<StepName, CommitActivity>),

    // The policy is returned by an activity, so that a history replays under the policy that it ran with.
    async loadTask(taskId) {
      const task = await findTask(services.db, taskId);
      if (!task) {
        throw ApplicationFailure.nonRetryable(`The ledger has no task ${taskId}. Create tasks through the API.`);
      }
      return { task, policy };
    },

    measureOutages: (since) => unwatchedMsSince(services.db, since),
  };
}
